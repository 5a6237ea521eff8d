"""What the reader knows about a table beyond its values. A model keeps it, to read new tables in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Provenance:
    """How the training table was read. It holds nothing about any sample.

    Attributes
    ----------
    data_kinds
        The kind of data that each layer's layout implies, by layer name.
    logged_layers
        The layers whose layout implies that the values are logarithms.
    zero_missing_layers, zero_measured_layers
        The layers in which a zero was read as a missing value, and those in which it was read as a measurement.
        A layer is in neither list if it had no zeros and the user made no statement.
    sparse_layers
        The layers whose files list only the features that were detected.
    feature_columns
        The heading of the column with the feature names, by layer name, where the user chose it.
    feature_identities
        For each feature whose name doesn't identify it: the annotations that do, such as `mz` and `retention_time`.
        An empty mapping marks a repeated name that no annotation tells apart.
    feature_labels
        The gene, compound or taxon of each feature whose annotations name one.
    role_columns
        The heading of the column that had each role: `class`, `outcome`, `time`, `event`, `start`, `subject`, `batch`
        or `order`.
    subject_pattern
        The name of the rule that derived the subjects from the sample names; empty if none did.
    event_value
        The value of the event column that the user declared to be the event.
    time_unit, mean_time
        The unit of the survival times, or empty if it is unknown; and their mean to two digits, or 0.
    """

    data_kinds: dict[str, str] = field(default_factory=dict)
    logged_layers: list[str] = field(default_factory=list)
    zero_missing_layers: list[str] = field(default_factory=list)
    zero_measured_layers: list[str] = field(default_factory=list)
    sparse_layers: list[str] = field(default_factory=list)
    feature_columns: dict[str, str] = field(default_factory=dict)
    feature_identities: dict[str, dict[str, str]] = field(default_factory=dict)
    feature_labels: dict[str, str] = field(default_factory=dict)
    role_columns: dict[str, str] = field(default_factory=dict)
    subject_pattern: str = ""
    event_value: str = ""
    time_unit: str = ""
    mean_time: float = 0.0

    def take_features(self, feature_ids: Sequence[str]) -> "Provenance":
        """Return what a model on `feature_ids` needs."""
        identities, labels = self.feature_identities, self.feature_labels
        return replace(
            self,
            feature_identities={name: identities[name] for name in feature_ids if name in identities},
            feature_labels={name: labels[name] for name in feature_ids if name in labels},
        )
