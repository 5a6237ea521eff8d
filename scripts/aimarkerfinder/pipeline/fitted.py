"""The fitted pipeline, which is stored as the model file and predicts new samples."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.membership import SharedNames
from aimarkerfinder.analysis.partial_dependence import PartialDependence
from aimarkerfinder.analysis.shift import UNKNOWN_GROUP, Shift, TrainingDistribution, measure_shift, recenter
from aimarkerfinder.analysis.usability import (
    LOGGED_TABLE_CAUSE,
    explain_other_scale,
    find_out_of_range_samples,
    find_unmeasured_samples,
)
from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.decisions import OpenQuestionsError, Question
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.absence import compute_absent_offsets
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.models.model import Model
from aimarkerfinder.preprocessing.inclusion import CovariateTerm, require_known_levels
from aimarkerfinder.preprocessing.normalization import SIZE_FACTOR_COLUMN, TOTAL_COLUMN
from aimarkerfinder.preprocessing.preprocessor import Preprocessor, find_absent_cells, merge_scalers, normalize_features
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names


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
    """`panel` is None if the user listed the markers, and the KAN's `partial_dependence` if there are none."""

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
        return self._predict_values(self.normalize_markers(dataset), is_absent, predictor_name)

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
        if unknown := [name for name in reference_ids if name not in dataset.sample_ids]:
            raise InputError(
                f"there is no sample {format_names(unknown)}. Name samples of this table ({mark_option('reference')})."
            )
        require_known_levels(dataset, self.covariate_levels)
        is_reference, groups = np.isin(dataset.sample_ids, list(reference_ids)), self._get_groups(dataset)
        is_absent = find_absent_cells(self.preprocessors, dataset, self.markers)
        values = measured = np.where(is_absent, np.nan, self.normalize_markers(dataset))
        if is_reference.any():
            expected = self.distribution.group_means[self._complete_reference_groups(groups[is_reference])]
            recentered = recenter(measured, self.scaler, measured[is_reference], expected)
            values = np.where(np.isin(self.markers, self.measured_markers), recentered, measured)
        self._require_same_scale(dataset, values)

        prediction = self._predict_values(values, is_absent, predictor_name)
        shift, members = (
            measure_shift(self.distribution, measured, is_absent, self.scaler, groups),
            self.distribution.members,
        )
        unmeasured = self._find_unmeasured(dataset, values, is_absent)
        is_measured = ~np.any([np.zeros_like(is_reference), *unmeasured.values()], axis=0)
        refusals = unmeasured | {
            "all markers are outside the training range": find_out_of_range_samples(values, self.scaler),
            "the result depends on a marker that this table often lacks": is_measured
            & self._find_fill_dependent(values, is_absent, shift, prediction, predictor_name),
        }
        is_training, is_training_subject, is_undecided = members.find_members(
            dataset, measured, self.scaler.transform(measured), shared_names
        )
        if dataset.outcome is not None:
            _require_decided_membership(dataset.sample_ids, is_undecided & dataset.outcome.is_known)
        sample_masks = {f"not predicted, as {reason}": mask for reason, mask in refusals.items()} | {
            "in the training set": is_training,
            "subject of the training set": is_training_subject & ~is_training,
            "reference sample": is_reference,
        }
        for layer in filter(lambda layer: layer.feature_ids, self.preprocessors):
            sample_masks[f"lacks the layer '{layer.layer}'"] = ~layer.find_present_samples(dataset)
        scaled = self.scaler.transform(self.scaler.fill_absent(values, is_absent))
        return PredictionResult(
            prediction=self._reset_unmeasured(prediction, is_measured),
            flags=self._format_flags(values, is_absent, sample_masks, shift, bool(reference_ids)),
            shift=shift,
            size_factors={
                layer.layer: layer.compute_size_factors(dataset) for layer in self.preprocessors if layer.normalizer
            },
            scaled=scaled,
            scaled_draws=scaled + compute_absent_offsets(is_absent, self.settings.augment.scaling),
            is_measured=is_measured,
            is_predicted=~np.any(list(refusals.values()), axis=0) & bool(self.markers),
            is_training_sample=is_training,
            is_training_subject=is_training_subject,
            is_reference=is_reference,
        )

    def _predict_values(self, values: Float64Array, is_absent: BoolArray, predictor_name: str) -> Prediction:
        offsets = compute_absent_offsets(is_absent, self.settings.augment.scaling)
        return self.model.predict(self.scaler.fill_absent(values, is_absent), self.scaler, predictor_name, offsets)

    def _get_marker_columns(self, layer: Preprocessor) -> IntArray:
        return np.array([self.markers.index(name) for name in layer.feature_ids], dtype=np.int64)

    def _get_groups(self, dataset: Dataset) -> IntArray:
        """Return the index of each sample's class among the model's classes, or `UNKNOWN_GROUP`."""
        outcome, indices = (
            dataset.outcome,
            {name: index for index, name in enumerate(self.model.link.get_class_names())},
        )
        if outcome is None or not outcome.has_classes:
            return np.full(len(dataset.sample_ids), UNKNOWN_GROUP)
        return np.array([indices.get(name, UNKNOWN_GROUP) for name in outcome.class_names])[outcome.levels]

    def _complete_reference_groups(self, groups: IntArray) -> IntArray:
        is_unknown = groups == UNKNOWN_GROUP
        return np.where(is_unknown, self.model.link.get_reference_group(), groups) if is_unknown.any() else groups

    def _require_same_scale(self, dataset: Dataset, values: Float64Array) -> None:
        for layer in filter(lambda layer: layer.feature_ids, self.preprocessors):
            columns = self._get_marker_columns(layer)
            # Each covariate has its own units.
            for part in columns[:, None] if layer.covariate_levels else [columns]:
                cause = explain_other_scale(values[:, part], self.scaler.take(part), self.distribution.take(part))
                if layer.normalizer and layer.scaler.is_logged.all() and layer.normalizer.has_logged_profiles(dataset):
                    cause = LOGGED_TABLE_CAUSE
                if cause:
                    raise InputError(
                        f"the values of {format_names([self.markers[column] for column in part], 3)} are on another "
                        f"scale than in training: {cause}. Give them as in the training table, or recentre them on "
                        f"samples of a known class ({mark_option('reference')})."
                    )

    def _find_unmeasured(self, dataset: Dataset, values: Float64Array, is_absent: BoolArray) -> dict[str, BoolArray]:
        """Return a mask of the samples for each reason why their values can't be used."""
        masks, rates = dict[str, BoolArray](), self.distribution.missing_rates
        for layer in self.preprocessors:
            if not layer.feature_ids or (layer.covariate_levels and self.measured_markers):
                continue
            columns, suffix = self._get_marker_columns(layer), f" in the layer '{layer.layer}'" if layer.layer else ""
            is_present = layer.find_present_samples(dataset)
            is_unmeasured = is_present & find_unmeasured_samples(np.isnan(values[:, columns]), rates[:, columns])
            masks[f"too few markers were measured{suffix}"] = is_unmeasured
            if layer.normalizer:
                is_incomplete = layer.normalizer.find_incomplete_profiles(dataset)
                is_incomplete |= np.isnan(layer.compute_size_factors(dataset))
                masks[f"the profile{suffix} is too empty to normalise"] = is_present & is_incomplete & ~is_unmeasured
        if self.measured_markers:
            is_feature = np.isin(self.markers, self.measured_markers)
            masks["no layer with markers was measured"] = np.asarray(is_absent[:, is_feature].all(axis=1))
        return masks

    def _find_fill_dependent(
        self, values: Float64Array, is_absent: BoolArray, shift: Shift, prediction: Prediction, predictor_name: str
    ) -> BoolArray:
        """Flag the samples whose label changes if an often missing marker has another group's mean, not its fill.

        Where a marker is missing far more often than in training, a missing value no longer means what it did there.
        """
        is_unknown = np.isnan(values) & ~is_absent & shift.is_missing_more
        is_dependent = np.zeros(len(values), dtype=bool)
        if prediction.labels is not None and is_unknown.any():
            for means in self.scaler.inverse_transform(self.distribution.group_means):
                alternative = self._predict_values(np.where(is_unknown, means, values), is_absent, predictor_name)
                is_dependent |= alternative.labels != prediction.labels
        return is_dependent

    def _reset_unmeasured(self, prediction: Prediction, is_measured: BoolArray) -> Prediction:
        """Give the samples that are not measured what a model without markers predicts."""
        default = self.model.link.predict_without_markers(len(is_measured))
        arrays = {
            name: np.where(is_measured, array.T, getattr(default, name).T).T
            for name, array in vars(prediction).items()
            if array is not None
        }
        return Prediction(**arrays)

    def _format_flags(
        self,
        values: Float64Array,
        is_absent: BoolArray,
        sample_masks: dict[str, BoolArray],
        shift: Shift,
        is_recentered: bool,
    ) -> list[str]:
        if not self.markers:
            return ["no markers were found"] * len(values)
        # Without the training missing rates, a shift can't be told from a change in the imputed values.
        is_shifted = shift.is_beyond_class_mix & ~np.isnan(shift.training_missing_rates) & (not is_recentered)
        marker_masks = {
            "outside the training range": self.scaler.find_extremes(values),
            "missing": np.isnan(values) & ~shift.is_missing_more,
            "missing, more often than in training": np.isnan(values) & shift.is_missing_more,
            "shifted cohort": np.broadcast_to(is_shifted, values.shape),
        }
        flags = [[text for text, mask in sample_masks.items() if mask[row]] for row in range(len(values))]
        for text, mask in marker_masks.items():
            mask = mask & ~is_absent
            for row in np.flatnonzero(mask.any(axis=1)):
                flags[row].append(f"{text}: {', '.join(itertools.compress(self.markers, mask[row]))}")
        return list(map("; ".join, flags))


def _require_decided_membership(sample_ids: list[str], is_undecided: BoolArray) -> None:
    if names := list(itertools.compress(sample_ids, is_undecided)):
        text = (
            f"{len(names)} sample(s), such as {format_names(names[:3])}, have the name of a sample or subject that the "
            "model was trained on. Are they the same people or specimens? If so, set "
            f"{mark_option('shared_names')} to 'same', and they are not scored. If this cohort only reuses the names, "
            "set it to 'different'."
        )
        raise OpenQuestionsError([Question("training samples", text, "shared_names")])
