"""Read a study."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aimarkerfinder.api.inputs import Tables, convert_inputs, list_input_paths
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import Decision, DecisionLog
from aimarkerfinder.data.design import BATCH_COLUMN, parse_numeric_cells
from aimarkerfinder.exceptions import InputError, render_options
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.study import read_dataset
from aimarkerfinder.pipeline.review import review_preprocessing
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.report.summary import summarize_dataset, summarize_training_set
from aimarkerfinder.utils.memory import require_memory
from aimarkerfinder.utils.progress import log_lines

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The measurements, the outcome and the design of a study, as `read_study` returns them.

    Attributes
    ----------
    dataset
        Sorted, so that the steps share its values.
    input_paths
        The files that were read, which no result may overwrite.
    included_names
        The `include` option, which is the default of the setting of that name.
    """

    dataset: Dataset
    description: Description
    input_paths: list[Path]
    included_names: tuple[str, ...]

    @property
    def decisions(self) -> list[Decision]:
        """Every inference about the study, each with its evidence and the option that overrides it."""
        return render_decisions(self.description.log.decisions)

    @property
    def cautions(self) -> list[str]:
        """The properties of the study that limit its conclusions."""
        return list(map(render_options, self.description.log.cautions))

    @property
    def left_out(self) -> dict[str, list[str]]:
        """The names of the samples, features and columns that were left out, by reason."""
        return {render_options(reason): list(names) for reason, names in self.description.log.left_out.items()}

    @property
    def values(self) -> "pd.DataFrame":
        """A copy of the measurements, with a row per sample and a column per feature, in the order of the input."""
        import pandas as pd

        frame = pd.DataFrame(self.dataset.values, self.dataset.sample_ids, self.dataset.feature_ids, copy=False)
        return frame.loc[self.description.sample_ids, self.description.feature_ids].rename_axis("sample")

    @property
    def samples(self) -> "pd.DataFrame":
        """The outcome, subject, batch, run order and covariates of each row of `values`, named as in a cohort table."""
        import pandas as pd

        design = self.dataset.design
        columns = self.dataset.get_outcome().to_columns() | ({"subject": design.subjects} if design.subjects else {})
        for name, cells in design.confounder_columns.items():
            numbers = None if name == BATCH_COLUMN else parse_numeric_cells(cells)
            columns[name] = [cell or None for cell in cells] if numbers is None else numbers.tolist()
        return pd.DataFrame(columns, self.dataset.sample_ids).loc[self.description.sample_ids].rename_axis("sample")

    def __repr__(self) -> str:
        """Return what the `prepare` command prints."""
        return render_options("\n".join(summarize_dataset(self.dataset, self.description.log)))


def read_study(tables: Tables, **options: Any) -> Study:
    """Read the tables of a study, as the commands `run` and `prepare` do.

    Parameters
    ----------
    tables : path, DataFrame or AnnData; or a list of them; or a dict of them by layer name
        The measurements, with the samples in rows or in columns. A DataFrame's index holds names unless it is a
        RangeIndex. An AnnData's `obs` is its sample sheet.
    samples : path, DataFrame or Series; or a list of them, optional
        The sample sheet, which is joined by sample name.
    class_column, outcome_column, time_column, event_column : str, optional
        The outcome: classes, a continuous value, or a survival time with its event indicator.
    subject_column, batch_column, order_column : str, optional
        The design; "none" turns the search for one off.
    covariates, include : list of str, optional
        Columns to adjust for, and columns or features to put into every model.
    **options
        Any other reading option of `prepare`, by its flag with underscores. What is not given is inferred.

    Raises
    ------
    OpenQuestionsError
        If a doubt would change the result. Its `questions` include those that `run_analysis` would ask by default,
        whose answers are arguments of that function.
    InputError
        If the tables can't be read.
    """
    study = read_provisional_study(tables, **options)
    if (log := study.description.log).questions:
        # An error here may be due to a provisional answer of the readers.
        with suppress(InputError):
            review_preprocessing(study.dataset, DEFAULTS.override(include=study.included_names), log)
        log.require_answers()
    return study


def read_provisional_study(tables: Tables, **options: Any) -> Study:
    """Read as `read_study` does, but leave the questions open, for `run_analysis` to ask with its own."""
    sources, reader_options = convert_inputs(tables, options)
    dataset, description = read_dataset(sources, reader_options, DecisionLog())
    if not description.log.questions:
        log_lines(*summarize_dataset(dataset, description.log))
    require_memory(dataset.estimate_sort_bytes(), reader_options.memory_limit, "sorting this table")
    return Study(dataset.sort(), description, list_input_paths(sources, reader_options), tuple(reader_options.include))


def summarize_fit(log: DecisionLog, training_set: TrainingSet, reading_log: DecisionLog | None = None) -> list[str]:
    """Return the lines on the preprocessing, after those of `log` that `reading_log` has not given already."""
    known_lines = _summarize_log(reading_log) if reading_log else []
    return [*(line for line in _summarize_log(log) if line not in known_lines), *summarize_training_set(training_set)]


def _summarize_log(log: DecisionLog) -> list[str]:
    """Return a line for each decision and each caution."""
    return [*map(str, log.decisions), *(f"Caution: {caution}" for caution in log.cautions)]


def render_decisions(decisions: list[Decision]) -> list[Decision]:
    """Return `decisions` with their options rendered."""
    return [
        replace(decision, value=render_options(decision.value), evidence=render_options(decision.evidence))
        for decision in decisions
    ]
