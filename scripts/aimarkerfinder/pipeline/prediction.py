"""Check a table of new samples against a fitted pipeline, predict it, and flag each sample."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.membership import Membership, SharedNames
from aimarkerfinder.analysis.shift import UNKNOWN_GROUP, Shift, measure_shift, recenter
from aimarkerfinder.analysis.usability import (
    LOGGED_TABLE_CAUSE,
    explain_other_scale,
    find_out_of_range_samples,
    find_unmeasured_samples,
)
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import OpenQuestionsError, Question
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.absence import compute_absent_offsets
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.preprocessing.inclusion import require_known_levels
from aimarkerfinder.preprocessing.preprocessor import Preprocessor, find_absent_cells
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True, eq=False)
class NewTable:
    """The samples `dataset`, whose markers are recentred on the samples `reference_ids`, if there are any."""

    fitted: FittedPipeline
    dataset: Dataset
    reference_ids: Sequence[str]

    def predict(self, predictor_name: str, shared_names: SharedNames) -> PredictionResult:
        """Return the prediction with its flags; see `FittedPipeline.predict_with_flags`."""
        fitted, dataset, scaler = self.fitted, self.dataset, self.fitted.scaler
        if unknown := [name for name in self.reference_ids if name not in dataset.sample_ids]:
            raise InputError(
                f"there is no sample {format_names(unknown)}. Name samples of this table ({mark_option('reference')})."
            )
        require_known_levels(dataset, fitted.covariate_levels)
        self._require_same_scale()
        members = self._find_members(shared_names)

        prediction = fitted.predict_values(self._values, self._is_absent, predictor_name)
        unmeasured = self._find_unmeasured()
        is_measured = ~np.any([np.zeros_like(self._is_reference), *unmeasured.values()], axis=0)
        refusals = unmeasured | {
            "all markers are outside the training range": find_out_of_range_samples(self._values, scaler),
            "the result depends on a marker that this table often lacks": is_measured
            & self._find_fill_dependent(prediction, predictor_name),
        }
        sample_masks = {
            **{f"not predicted, as {reason}": mask for reason, mask in refusals.items()},
            "in the training set": members.is_sample,
            "subject of the training set": members.is_subject & ~members.is_sample,
            "reference sample": self._is_reference,
            **{f"lacks the layer '{layer.layer}'": ~layer.find_present_samples(dataset) for layer in self._layers},
        }
        scaled = scaler.transform(scaler.fill_absent(self._values, self._is_absent))
        return PredictionResult(
            prediction=self._reset_unmeasured(prediction, is_measured),
            flags=self._format_flags(sample_masks),
            shift=self._shift,
            size_factors={
                layer.layer: layer.compute_size_factors(dataset) for layer in fitted.preprocessors if layer.normalizer
            },
            scaled=scaled,
            scaled_draws=scaled + compute_absent_offsets(self._is_absent, fitted.settings.augment.scaling),
            is_measured=is_measured,
            is_predicted=~np.any(list(refusals.values()), axis=0) & bool(fitted.markers),
            is_training_sample=members.is_sample,
            is_training_subject=members.is_subject,
            is_reference=self._is_reference,
        )

    @cached_property
    def _layers(self) -> list[Preprocessor]:
        return [layer for layer in self.fitted.preprocessors if layer.feature_ids]

    @cached_property
    def _is_reference(self) -> BoolArray:
        return np.isin(self.dataset.sample_ids, list(self.reference_ids))

    @cached_property
    def _is_absent(self) -> BoolArray:
        return find_absent_cells(self.fitted.preprocessors, self.dataset, self.fitted.markers)

    @cached_property
    def _measured(self) -> Float64Array:
        """The (sample_count, marker_count) normalized values; NaN where they are missing or absent."""
        return np.where(self._is_absent, np.nan, self.fitted.normalize_markers(self.dataset))

    @cached_property
    def _values(self) -> Float64Array:
        """`_measured`, with the features recentred on the reference samples."""
        fitted, measured, groups = self.fitted, self._measured, self._groups[self._is_reference]
        if not len(groups):
            return measured
        if (groups == UNKNOWN_GROUP).any():
            groups[groups == UNKNOWN_GROUP] = fitted.model.link.get_reference_group()
        expected = fitted.distribution.group_means[groups]
        recentered = recenter(measured, fitted.scaler, measured[self._is_reference], expected)
        return np.where(np.isin(fitted.markers, fitted.measured_markers), recentered, measured)

    @cached_property
    def _groups(self) -> IntArray:
        """The index of each sample's class among the model's classes, or `UNKNOWN_GROUP`."""
        if (outcome := self.dataset.outcome) is None or not outcome.has_classes:
            return np.full(len(self.dataset.sample_ids), UNKNOWN_GROUP)
        indices = {name: index for index, name in enumerate(self.fitted.model.link.get_class_names())}
        return np.array([indices.get(name, UNKNOWN_GROUP) for name in outcome.class_names])[outcome.levels]

    @cached_property
    def _shift(self) -> Shift:
        fitted = self.fitted
        return measure_shift(fitted.distribution, self._measured, self._is_absent, fitted.scaler, self._groups)

    def _get_marker_columns(self, layer: Preprocessor) -> IntArray:
        return np.array([self.fitted.markers.index(name) for name in layer.feature_ids], dtype=np.int64)

    def _require_same_scale(self) -> None:
        fitted = self.fitted
        for layer in self._layers:
            columns, normalizer = self._get_marker_columns(layer), layer.normalizer
            # Each covariate has its own units.
            for part in columns[:, None] if layer.covariate_levels else [columns]:
                cause = explain_other_scale(
                    self._values[:, part], fitted.scaler.take(part), fitted.distribution.take(part)
                )
                if normalizer and layer.scaler.is_logged.all() and normalizer.has_logged_profiles(self.dataset):
                    cause = LOGGED_TABLE_CAUSE
                if cause:
                    raise InputError(
                        f"the values of {format_names([fitted.markers[column] for column in part], 3)} are on another "
                        f"scale than in training: {cause}. Give them as in the training table, or recentre them on "
                        f"samples of a known class ({mark_option('reference')})."
                    )

    def _find_members(self, shared_names: SharedNames) -> Membership:
        """Find the training samples, or ask if a name alone would decide whether a sample is scored."""
        dataset, scaled = self.dataset, self.fitted.scaler.transform(self._measured)
        members = self.fitted.distribution.members.find_members(dataset, self._measured, scaled, shared_names)
        is_open = members.is_undecided & (dataset.outcome.is_known if dataset.outcome else False)
        if names := list(itertools.compress(dataset.sample_ids, is_open)):
            text = (
                f"{len(names)} sample(s), such as {format_names(names[:3])}, have the name of a sample or subject that "
                "the model was trained on. Are they the same people or specimens? If so, set "
                f"{mark_option('shared_names')} to 'same', and they are not scored. If this cohort only reuses the "
                "names, set it to 'different'."
            )
            raise OpenQuestionsError([Question("training samples", text, "shared_names")])
        return members

    def _find_unmeasured(self) -> dict[str, BoolArray]:
        """Return a mask of the samples for each reason why their values can't be used."""
        fitted, dataset, masks = self.fitted, self.dataset, dict[str, BoolArray]()
        for layer in self._layers:
            if layer.covariate_levels and fitted.measured_markers:
                continue
            columns, suffix = self._get_marker_columns(layer), f" in the layer '{layer.layer}'" if layer.layer else ""
            is_present, rates = layer.find_present_samples(dataset), fitted.distribution.missing_rates[:, columns]
            is_unmeasured = is_present & find_unmeasured_samples(np.isnan(self._values[:, columns]), rates)
            masks[f"too few markers were measured{suffix}"] = is_unmeasured
            if layer.normalizer:
                is_incomplete = layer.normalizer.find_incomplete_profiles(dataset)
                is_incomplete |= np.isnan(layer.compute_size_factors(dataset))
                masks[f"the profile{suffix} is too empty to normalise"] = is_present & is_incomplete & ~is_unmeasured
        if fitted.measured_markers:
            is_feature = np.isin(fitted.markers, fitted.measured_markers)
            masks["no layer with markers was measured"] = np.asarray(self._is_absent[:, is_feature].all(axis=1))
        return masks

    def _find_fill_dependent(self, prediction: Prediction, predictor_name: str) -> BoolArray:
        """Flag the samples whose label changes if an often missing marker has another group's mean, not its fill.

        Where a marker is missing far more often than in training, a missing value no longer means what it did there.
        """
        is_unknown = np.isnan(self._values) & ~self._is_absent & self._shift.is_missing_more
        is_dependent = np.zeros(len(is_unknown), dtype=bool)
        if prediction.labels is not None and is_unknown.any():
            for means in self.fitted.scaler.inverse_transform(self.fitted.distribution.group_means):
                filled = np.where(is_unknown, means, self._values)
                alternative = self.fitted.predict_values(filled, self._is_absent, predictor_name)
                is_dependent |= alternative.labels != prediction.labels
        return is_dependent

    def _reset_unmeasured(self, prediction: Prediction, is_measured: BoolArray) -> Prediction:
        """Give the samples that are not measured what a model without markers predicts."""
        default = self.fitted.model.link.predict_without_markers(len(is_measured))
        arrays = {
            name: np.where(is_measured, array.T, getattr(default, name).T).T
            for name, array in vars(prediction).items()
            if array is not None
        }
        return Prediction(**arrays)

    def _format_flags(self, sample_masks: dict[str, BoolArray]) -> list[str]:
        values, shift, markers = self._values, self._shift, self.fitted.markers
        if not markers:
            return ["no markers were found"] * len(values)
        # Without the training missing rates, a shift can't be told from a change in the imputed values.
        is_shifted = shift.is_beyond_class_mix & ~np.isnan(shift.training_missing_rates) & (not self.reference_ids)
        is_missing = np.isnan(values) & ~self._is_absent
        marker_masks = {
            "outside the training range": self.fitted.scaler.find_extremes(values),
            "missing": is_missing & ~shift.is_missing_more,
            "missing, more often than in training": is_missing & shift.is_missing_more,
            "shifted cohort": is_shifted & ~self._is_absent,
        }
        flags = [[text for text, mask in sample_masks.items() if mask[row]] for row in range(len(values))]
        for text, mask in marker_masks.items():
            for row in np.flatnonzero(mask.any(axis=1)):
                flags[row].append(f"{text}: {', '.join(itertools.compress(markers, mask[row]))}")
        return list(map("; ".join, flags))
