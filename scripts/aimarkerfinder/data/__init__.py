"""The in-memory form of a study: values, identifiers, design and outcome."""

from aimarkerfinder.data.dataset import Dataset
from aimarkerfinder.data.design import StudyDesign
from aimarkerfinder.data.outcome import Outcome, OutcomeKind
from aimarkerfinder.data.provenance import Provenance
from aimarkerfinder.data.structure import SampleStructure

__all__ = ["Dataset", "Outcome", "OutcomeKind", "Provenance", "SampleStructure", "StudyDesign"]
