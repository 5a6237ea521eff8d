"""Load the cohort table, and the model that was fitted to it."""

from dataclasses import dataclass, replace
from pathlib import Path

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.io.cohort_table import read_cohort_table
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.pipeline.fitted import FittedPipeline


def load_cohort(
    cohort_path: Path, description_path: Path | None, provenance: Provenance | None = None
) -> tuple[Dataset, Description | None]:
    """Load the cohort table, sorted so that the steps share its values, and its description.

    Without a description, the table takes the `provenance` that an earlier step's file carries.
    """
    description = load_stored(description_path, Description) if description_path else None
    dataset = read_cohort_table(cohort_path, description)
    if provenance and not description:
        dataset = replace(dataset, provenance=provenance)
    return dataset.sort(), description


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """A model, loaded from `model_path`, with its cohort."""

    model_path: Path
    fitted: FittedPipeline
    dataset: Dataset
    description: Description | None


def load_model_inputs(model_path: Path, cohort_path: Path, description_path: Path | None) -> ModelInputs:
    """Load a model, its cohort table and that table's description."""
    fitted = load_stored(model_path, FittedPipeline)
    return ModelInputs(model_path, fitted, *load_cohort(cohort_path, description_path, fitted.provenance))
