"""Load the cohort table, and the model that was fitted to it."""

from dataclasses import dataclass, replace
from pathlib import Path

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.io.cohort_table import read_cohort_table
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.pipeline.fitted import FittedPipeline


@dataclass(frozen=True)
class CohortFiles:
    """The outputs of the prepare step. A table that exceeds `memory_limit`, in bytes, is refused."""

    table_path: Path
    description_path: Path | None
    memory_limit: float

    def load(self, provenance: Provenance | None = None) -> tuple[Dataset, Description | None]:
        """Load the cohort table, sorted so that the steps share its values, and its description.

        Without a description, the table takes the `provenance` that an earlier step's file carries.
        """
        description = load_stored(self.description_path, Description) if self.description_path else None
        dataset = read_cohort_table(self.table_path, description, self.memory_limit)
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


def load_model_inputs(model_path: Path, cohort: CohortFiles) -> ModelInputs:
    """Load a model, its cohort table and that table's description."""
    fitted = load_stored(model_path, FittedPipeline)
    return ModelInputs(model_path, fitted, *cohort.load(fitted.provenance))
