"""The fitted pipeline, which is stored as the model file and predicts new samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from aimarkerfinder.analysis.membership import SharedNames
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.analysis.reference import TrainingReference
from aimarkerfinder.analysis.shift import Shift, TrainingDistribution
from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.models.absence import compute_absent_offsets
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.models.model import Model
from aimarkerfinder.preprocessing.inclusion import CovariateTerm
from aimarkerfinder.preprocessing.normalization import SIZE_FACTOR_COLUMN, TOTAL_COLUMN
from aimarkerfinder.preprocessing.preprocessor import Preprocessor, find_absent_cells, merge_scalers, normalize_features
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


@dataclass(frozen=True, eq=False)
class PredictionResult:
    """A prediction with what qualifies it. The masks have the shape (sample_count,).

    Attributes
    ----------
    flags
        A text per sample; empty if nothing qualifies its prediction.
    size_factors
        An array per normalized layer, by its name.
    scaled : (sample_count, marker_count)
        The z-scores; 0 in a layer that the sample lacks.
    scaled_draws : (draw_count, sample_count, marker_count)
        The formula's input: the z-scores, with the values over which an absent layer is averaged.
    is_measured
        The sample has enough values. If not, its `prediction` is that of a model without markers.
    is_predicted
        The sample is measured, and its class, value or risk group may be stated.
    is_training_subject
        The sample's subject was in the training set.
    """

    prediction: Prediction
    flags: list[str]
    shift: Shift
    size_factors: dict[str, Float64Array]
    scaled: Float64Array
    scaled_draws: Float64Array
    is_measured: BoolArray
    is_predicted: BoolArray
    is_training_sample: BoolArray
    is_training_subject: BoolArray
    is_reference: BoolArray


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """`panel` is None if the user listed the markers, and the KAN's `partial_dependence` if there are none.

    `reference` is None without markers, in a fold, and where the stored file has none.
    """

    settings: Settings
    fingerprint: str
    markers: list[str]
    panel: Panel | None
    provenance: Provenance
    adjusted_for: list[str]
    preprocessors: list[Preprocessor]
    model: Model
    partial_dependence: PartialDependence | None
    distribution: TrainingDistribution
    versions: dict[str, str]
    reference: TrainingReference | None = None

    def __post_init__(self) -> None:
        """Make a damaged file fail as it is opened, instead of giving a wrong prediction."""
        covered = sorted(name for layer in self.preprocessors for name in layer.feature_ids)
        if not self.preprocessors or covered != sorted(set(self.markers)) or len(covered) != len(self.markers):
            raise ValueError("the preprocessors' feature_ids differ from markers")
        for layer in self.preprocessors:
            layer.scaler.require_consistent(len(layer.feature_ids))
            if layer.covariate_levels and list(layer.covariate_terms) != layer.feature_ids:
                raise ValueError("covariate_levels differs from feature_ids")
        self.distribution.require_consistent(self.model.link.output_count, len(self.markers))
        self.model.require_consistent(len(self.markers))
        if self.reference:
            self.reference.require_consistent(len(self.markers), self.model.link.output_count)

    @cached_property
    def scaler(self) -> Scaler:
        """The scaler of `markers`."""
        return merge_scalers(self.preprocessors, self.markers)

    @cached_property
    def covariate_levels(self) -> dict[str, list[str]]:
        """The levels of each included covariate, by its name; none for a numeric one."""
        return {name: levels for layer in self.preprocessors for name, levels in layer.covariate_levels.items()}

    @cached_property
    def covariate_terms(self) -> dict[str, CovariateTerm]:
        """What each marker that stands for an included covariate encodes."""
        return {name: term for layer in self.preprocessors for name, term in layer.covariate_terms.items()}

    @property
    def measured_markers(self) -> list[str]:
        """The markers that are features, and not covariates."""
        return [name for name in self.markers if name not in self.covariate_terms]

    @property
    def profile_features(self) -> list[str]:
        """The further columns from which the size factors come, if a new table has them."""
        normalizers = (layer.normalizer for layer in self.preprocessors if layer.normalizer)
        profile = [name for item in normalizers if item.method != "ratios" for name in item.feature_ids]
        return [*profile, SIZE_FACTOR_COLUMN, TOTAL_COLUMN] if profile else []

    def with_threshold(self, threshold: float, positive_class: str = "") -> "FittedPipeline":
        """Return a pipeline that predicts `positive_class`, or its own, from the probability `threshold` on."""
        return replace(self, model=replace(self.model, link=self.model.link.with_threshold(threshold, positive_class)))

    def normalize_markers(self, dataset: Dataset) -> Float64Array:
        """Return the (sample_count, marker_count) normalized values of the markers."""
        return normalize_features(self.preprocessors, dataset, self.markers)

    def predict(self, dataset: Dataset, predictor_name: str = "formula") -> Prediction:
        """Predict every sample of `dataset`, without checks or flags."""
        is_absent = find_absent_cells(self.preprocessors, dataset, self.markers)
        return self.predict_values(self.normalize_markers(dataset), is_absent, predictor_name)

    def predict_values(self, values: Float64Array, is_absent: BoolArray, predictor_name: str) -> Prediction:
        """Predict from normalized `values` (sample_count, marker_count), averaging over the cells that are absent."""
        offsets = compute_absent_offsets(is_absent, self.settings.augment.scaling)
        return self.model.predict(self.scaler.fill_absent(values, is_absent), self.scaler, predictor_name, offsets)

    def predict_with_flags(
        self,
        dataset: Dataset,
        predictor_name: str = "formula",
        reference_ids: Sequence[str] = (),
        shared_names: SharedNames = "ask",
    ) -> PredictionResult:
        """Check the table, predict, flag each sample, and measure the shift.

        The markers are recentred on the samples `reference_ids`, if any. `shared_names` says whether a name that the
        training set has too is the same sample or subject; that is asked only if it decides whether a sample is scored.
        """
        from aimarkerfinder.pipeline.prediction import NewTable

        return NewTable(self, dataset, reference_ids).predict(predictor_name, shared_names)
