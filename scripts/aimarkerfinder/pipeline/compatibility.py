"""Check that the files of different steps belong together."""

from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.pipeline.augment import TrainingSet, build_training_set
from aimarkerfinder.pipeline.fitted import FittedPipeline


def require_same_cohort(expected_fingerprint: str, fingerprint: str, file_kind: str) -> None:
    """Raise `InputError` if the file of `file_kind` has another `fingerprint` than its cohort."""
    if fingerprint != expected_fingerprint:
        raise InputError(f"the {file_kind} comes from another cohort. Give files that were made from the same table.")


def require_same_training_set(training_set: TrainingSet, autoencoder: Autoencoder) -> None:
    """Raise `InputError` unless `autoencoder` was trained on `training_set`."""
    require_same_cohort(training_set.fingerprint, autoencoder.fingerprint, "autoencoder")
    for name, value in vars(training_set.settings.augment).items():
        if getattr(autoencoder.settings.augment, name) != value:
            raise InputError(
                f"the autoencoder was trained with another value of {mark_option(name)}. Give its own training set."
            )


def rebuild_training_set(dataset: Dataset, fitted: FittedPipeline) -> TrainingSet:
    """Return the training set that `fitted` was fitted to."""
    dataset = dataset.sort()
    require_same_cohort(dataset.fingerprint, fitted.fingerprint, "model")
    candidates = [candidate.feature for candidate in fitted.panel.candidates] if fitted.panel else fitted.markers
    return build_training_set(dataset, fitted.settings, fitted.preprocessors).add_features(candidates)
