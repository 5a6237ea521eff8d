"""Compare a layer's results with and without normalizing it by its common factor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.preprocessing.common_factor import MAX_LAGGING_Z, MAX_PANEL_FEATURES
from aimarkerfinder.preprocessing.data_kinds import detect_count_log_base, subsample_columns
from aimarkerfinder.preprocessing.fitting import is_targeted_panel
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import fit_scaler
from aimarkerfinder.stats.association import average_replicates, compute_f_test_p_values
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import Float64Array

MAX_MARKER_P_VALUE = 0.05
# A factor that explains this much of the variance at a given outcome shows that the samples differ in dilution.
MIN_EVIDENT_VARIANCE = 1 / 3


@dataclass(frozen=True)
class DilutionCheck:
    """The markers of a `layer` that was not normalized, although its features share a strong factor.

    Attributes
    ----------
    explained_variance
        The proportion of the median feature's variance, at a given outcome, that the factor explains.
    p_values
        For each marker that is associated with the outcome as measured: the p-value of its F test after PQN.
    """

    layer: str
    explained_variance: float
    p_values: dict[str, float]

    @property
    def robust_markers(self) -> list[str]:
        """The markers that are associated with the outcome both with and without PQN."""
        return [name for name, p_value in self.p_values.items() if p_value <= MAX_MARKER_P_VALUE]

    @property
    def dependent_markers(self) -> list[str]:
        """The markers that are associated with the outcome only without PQN."""
        return [name for name, p_value in self.p_values.items() if p_value > MAX_MARKER_P_VALUE]


def check_dilution(training_set: TrainingSet, markers: Sequence[str]) -> list[DilutionCheck]:
    """Test `markers` again after PQN, in each layer that has an uncorrected common factor."""
    checks, within_subjects = [], training_set.settings.augment.pairing == "within"
    for layer in training_set.preprocessors:
        uncorrected = training_set.uncorrected_factors.get(layer.layer)
        if uncorrected and (names := [name for name in markers if name in layer.feature_ids]):
            before, after = (
                _compute_p_values(data, within_subjects) for data in _scale_both_ways(training_set, layer, names)
            )
            p_values = {
                name: float(after[index]) for index, name in enumerate(names) if before[index] <= MAX_MARKER_P_VALUE
            }
            checks.append(DilutionCheck(layer.layer, uncorrected.factor.explained_variance, p_values))
    return checks


def is_dilution_certain(training_set: TrainingSet, layer: Preprocessor) -> bool:
    """Return whether the common factor by which `layer` was normalized can't be a true change of most features."""
    assert layer.common_factor is not None
    assert layer.normalizer is not None
    if layer.data_kind != "other":
        return True
    if layer.normalizer.is_additive:
        columns = subsample_columns(training_set.dataset.get_columns(layer.feature_ids))
        if detect_count_log_base(training_set.get_raw_values(columns)):
            return True
    feature_count = len(layer.feature_ids)
    if is_targeted_panel(feature_count, "other") or layer.common_factor.resembles_true_change(feature_count):
        return False
    # Beside a factor of this strength, unchanged features would have shown as lagging.
    is_evident = layer.common_factor.median_z >= -MAX_LAGGING_Z
    is_evident |= layer.common_factor.explained_variance >= MIN_EVIDENT_VARIANCE
    return is_evident or feature_count > MAX_PANEL_FEATURES or not _creates_markers(training_set, layer)


def depends_on_dilution(training_set: TrainingSet, layer: Preprocessor) -> bool:
    """Return whether a targeted `layer` that was not normalized has a signal only through its common factor."""
    factor = training_set.uncorrected_factors[layer.layer].factor
    if not factor.is_associated or not is_targeted_panel(len(layer.feature_ids), layer.data_kind):
        return False
    measured, normalized = _scale_both_ways(training_set, layer, layer.feature_ids)
    return _has_signal(training_set, measured) and not _has_signal(training_set, normalized)


def _creates_markers(training_set: TrainingSet, layer: Preprocessor) -> bool:
    """Return whether `layer` has a signal after PQN whose strongest feature is not significant as measured."""
    both = _scale_both_ways(training_set, layer, layer.feature_ids)
    before, after = (_compute_p_values(data, training_set.settings.augment.pairing == "within") for data in both)
    return bool(before[after.argmin()] > MAX_MARKER_P_VALUE / len(before)) and _has_signal(training_set, both[1])


def _has_signal(training_set: TrainingSet, data: ScaledData) -> bool:
    from aimarkerfinder.selection.signal import detect_signal

    return detect_signal(data, training_set.settings).allows_panel(training_set.settings.select.significance)


def _scale_both_ways(training_set: TrainingSet, layer: Preprocessor, feature_ids: list[str]) -> list[ScaledData]:
    """Scale `feature_ids` as measured and after PQN, for the samples that have `layer`."""
    settings, rows = training_set.settings.augment, np.flatnonzero(layer.find_present_samples(training_set.dataset))
    columns = (present := training_set.dataset.take_samples(rows)).get_columns(feature_ids)
    dataset, is_logged = present.take_features(columns), training_set.scaler.is_logged[columns]
    measured, normalized = training_set.get_raw_values(columns)[rows], dataset.values
    if uncorrected := training_set.uncorrected_factors.get(layer.layer):
        factors = uncorrected.size_factors[:, None]
        normalized = measured - factors if uncorrected.is_additive else measured / factors
    return [
        ScaledData.from_dataset(
            replace(dataset, values=values).share_structure(present),
            fit_scaler(values, is_logged, present.get_outcome().scores, settings),
            settings.fill == "auto",
            settings.clip,
        )
        for values in (measured, normalized)
    ]


def _compute_p_values(data: ScaledData, within_subjects: bool) -> Float64Array:
    """Return each feature's F test against the outcome, beyond the study design and with the subject as the unit."""
    residualizer = Residualizer.from_structure(data.structure, within_subjects, per_replicate_group=True)
    basis = residualizer.compute_basis(data.outcome.scores[data.structure.first_replicates])
    residuals = standardize(residualizer.compute_residuals(average_replicates(data.values, data.structure)))
    residual_df = len(residuals) - 1 - residualizer.rank - basis.shape[1]
    return compute_f_test_p_values(
        ((basis.T @ residuals) ** 2).sum(axis=0) / len(residuals), basis.shape[1], residual_df
    )
