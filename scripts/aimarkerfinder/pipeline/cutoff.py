"""The probability threshold that meets a target specificity or sensitivity on new samples."""

from collections.abc import Sequence

from aimarkerfinder.data import Dataset
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.utils.arrays import BoolArray


def apply_target_threshold(
    fitted: FittedPipeline, dataset: Dataset, inner_fits: Sequence[FittedPipeline], test_masks: BoolArray
) -> FittedPipeline:
    """Return `fitted` with the threshold that met its target on the held-out samples of inner folds.

    Parameters
    ----------
    inner_fits
        The pipeline, fitted to `dataset` without the samples in each row of `test_masks` (fold_count, sample_count).
    """
    predictions = [inner.predict(dataset) for inner in inner_fits]
    threshold = fitted.model.link.choose_threshold(
        dataset.get_outcome(), fitted.predict(dataset), predictions, test_masks, fitted.settings.classify
    )
    return fitted.with_threshold(threshold)
