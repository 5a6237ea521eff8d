"""Select, fit and validate; and the result's tables, figures and files."""

import io
import os
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from aimarkerfinder.api.files import Content
from aimarkerfinder.api.frames import create_frame
from aimarkerfinder.api.inputs import READER_FIELDS
from aimarkerfinder.api.model import Model
from aimarkerfinder.api.output_directory import OutputDirectory
from aimarkerfinder.api.study import Study, render_decisions, summarize_fit
from aimarkerfinder.config import PARAMETERS, Resources, Settings
from aimarkerfinder.config.settings import get_preset
from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.exceptions import InputError, mark_option, render_options
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.pipeline.text import format_formula
from aimarkerfinder.pipeline.train import validates_by_default
from aimarkerfinder.report import summary
from aimarkerfinder.report.cautions import list_cautions
from aimarkerfinder.report.collection import VALIDATION_TABLES, collect_report_data, format_result_tables
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.files import REPORT_FILES
from aimarkerfinder.report.result_tables import format_embeddings, format_variance
from aimarkerfinder.report.summary_json import format_summary_json
from aimarkerfinder.utils.progress import log_lines
from aimarkerfinder.validation.cross_validation import require_supported_baselines, run_shard
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.tables import tabulate_performance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from aimarkerfinder.report.rendering import Report

NOTEBOOK_PIXELS_PER_INCH = 130
FEATURES_FILE = "features.tsv"
MODEL_FILES = (
    *("markers.tsv", FEATURES_FILE, "model.json", "formula.txt", "rules.txt"),
    *("embeddings.tsv", "variance.tsv", "summary.json"),
)
VALIDATION_FILES = ("validation.json", *(f"{name}.tsv" for name in VALIDATION_TABLES))


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult:
    """What `run_analysis` found. A notebook shows the first page of its report."""

    study: Study
    data: ResultData
    resources: Resources

    @cached_property
    def model(self) -> Model:
        """The fitted model, which predicts new samples."""
        return Model(self.data.fitted)

    @cached_property
    def markers(self) -> pd.DataFrame:
        """The ranked candidates, as in markers.tsv. Those of the panel have `selected` "yes"."""
        return create_frame(*self.data.marker_table.list_rows())

    @property
    def features(self) -> pd.DataFrame:
        """Every usable feature's effect, interval, p-value and FDR, as in features.tsv."""
        return self.data.features

    @property
    def performance(self) -> pd.DataFrame:
        """Each model's held-out metrics with their intervals, as in performance.tsv; no rows without a validation."""
        return self.data.results.performance if self.data.results else tabulate_performance({})

    @property
    def held_out(self) -> pd.DataFrame:
        """Every sample's held-out predictions, as in held_out.tsv; no rows without a validation."""
        return self.data.results.held_out if self.data.results else pd.DataFrame()

    @property
    def decisions(self) -> list[Decision]:
        """The study's decisions, then those on the preprocessing and the model."""
        return render_decisions([*self.data.log.decisions, *self.data.model_decisions])

    @property
    def cautions(self) -> list[str]:
        """The properties of the study and of the result that limit the conclusions."""
        return [render_options(caution.text) for caution in list_cautions(self.data)]

    @property
    def figure_names(self) -> list[str]:
        """The names that `plot_figure` takes."""
        return self._report.figure_names

    def plot_figure(self, name: str) -> "Figure":
        """Return the report's figure `name`, one of `figure_names`, as a new Matplotlib figure."""
        figure = self._report.plot_figure(name)
        # A notebook shows a figure that pyplot did not create only through this method.
        vars(figure)["_repr_png_"] = partial(_render_png, figure)
        return figure

    def write_files(self, directory: str | os.PathLike[str], *, report: bool = True, overwrite: bool = False) -> None:
        """Write the files of the `run` command into `directory`.

        Parameters
        ----------
        report
            False leaves out the PDF, the HTML page, the workbook and the figures.
        overwrite
            Also replace files that no earlier run wrote, or that were changed since.
        """
        data, fitted = self.data, self.data.fitted
        assert data.projection is not None
        files: dict[str, Content] = {f"{name}.tsv": text for name, text in format_result_tables(data).items()}
        if data.results:
            files["validation.json"] = dump_stored(data.results.validation)
        if report:
            files |= self._report.render_files(self.resources.thread_count)
        files |= {
            FEATURES_FILE: data.format_features(),
            "model.json": dump_stored(fitted),
            "formula.txt": self.model.formula,
            "rules.txt": self.model.rules,
            "embeddings.tsv": format_embeddings(data.training_set, data.projection),
            "variance.tsv": format_variance(data.projection),
            # Last, so that it marks a complete set of results.
            "summary.json": format_summary_json(self.study.dataset, data),
        }
        output_directory = OutputDirectory(Path(directory).expanduser(), overwrite)
        output_directory.write(files, list_result_files(True, True), self.study.input_paths)

    @cached_property
    def _report(self) -> "Report":
        # Imported here, so that an analysis without a report needs no plotting library.
        from aimarkerfinder.report.rendering import Report

        return Report(self.data)

    def __repr__(self) -> str:
        """Return the panel, the held-out performance and the cautions."""
        fitted = self.data.fitted
        assert fitted.panel is not None
        lines = [*summary.summarize_panel(fitted.panel, fitted.model.outcome_kind), "", *summarize_results(self.data)]
        return render_options("\n".join(lines))

    def _repr_html_(self) -> str:
        return self._report.render_first_page()


def run_analysis(
    study: Study,
    *,
    preset: str = "robust",
    validate: bool | None = None,
    threads: int = 1,
    device: str = "auto",
    memory_limit: float = inf,
    **settings: Any,
) -> AnalysisResult:
    """Select the markers, fit the models and cross-validate the whole pipeline, as the `run` command does.

    Parameters
    ----------
    study
        From `read_study`. It is not changed, and can be analyzed again with other settings.
    preset : {"robust", "published"}
        The default method or the paper's. It supplies every setting that is not given.
    validate
        Whether to measure the held-out performance. By default yes, but for the published preset only with a GPU.
    threads
        The maximum number of cores. The results don't depend on it.
    device : {"auto", "cpu", "cuda"}
        Where the networks train.
    memory_limit
        In bytes; by default all that is available.
    **settings
        Any setting of `run`, by its flag with underscores, such as `panel_size`, `include`, `positive_class`,
        `normalise`, `horizon` or `seed`.

    Raises
    ------
    OpenQuestionsError
        Before any training, if a doubt would change the result.
    """
    if not isinstance(study, Study):
        raise InputError(f"study has the type {type(study).__name__}. Give the result of read_study.")
    changes = {name: value for name, value in settings.items() if value is not None}
    if reading_options := [name for name in changes if name in READER_FIELDS and name not in PARAMETERS]:
        raise InputError(f"'{reading_options[0]}' is a reading option. Pass it to read_study.")
    all_settings = get_preset(preset).override(**{"include": study.included_names} | changes)
    resources = Resources(device, threads, memory_limit)
    study = _add_included_columns(study, all_settings)
    description = replace(study.description, log=deepcopy(study.description.log))
    dataset, is_validated = study.dataset, will_validate(all_settings, resources, validate)
    if is_validated:
        require_supported_baselines(dataset, all_settings)
    elif validate is None:
        evidence = f"without a GPU, the full network's folds take hours; to run them, set {mark_option('validate')}"
        description.log.decide("validation", "skipped", evidence, "validate")
    result = fit_pipeline(dataset, all_settings, resources, log=description.log)
    fitted, validation = result.get_fitted(), None
    assert result.panel is not None
    assert result.trained is not None
    log_lines(*summarize_fit(description.log, result.training_set, study.description.log))
    log_lines("", *summary.summarize_panel(result.panel, fitted.model.outcome_kind), "", format_formula(fitted))
    if is_validated:
        validation = merge_shards(dataset, fitted, [run_shard(dataset, fitted, fitted.settings, resources)])
    data = collect_report_data(result.training_set, fitted, description, validation, result.trained.autoencoder)
    log_lines(*map(str, data.model_decisions), *summarize_results(data))
    return AnalysisResult(study, data, resources)


def will_validate(settings: Settings, resources: Resources, validate: bool | None) -> bool:
    """Return whether `run_analysis` validates, given its parameter `validate`."""
    return validates_by_default(settings, resources) if validate is None else validate


def list_result_files(is_validated: bool, has_report: bool) -> list[str]:
    """Return the names of the files that `AnalysisResult.write_files` may write."""
    return [*MODEL_FILES, *(VALIDATION_FILES if is_validated else ()), *(REPORT_FILES if has_report else ())]


def summarize_results(data: ResultData) -> list[str]:
    """Return the lines on the held-out performance, and the cautions."""
    lines = []
    if results := data.results:
        lines = [*summary.summarize_validation(data.fitted, results.validation, results.performance), ""]
    return lines + [f"Caution: {caution.text}" for caution in list_cautions(data)]


def _render_png(figure: "Figure") -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=NOTEBOOK_PIXELS_PER_INCH)
    return buffer.getvalue()


def _add_included_columns(study: Study, settings: Settings) -> Study:
    """Turn the unused sample columns that the `include` setting names into covariates."""
    dataset, description = study.dataset, study.description
    columns = description.get_sample_columns(dataset.sample_ids)
    if not (included := {name: columns[name] for name in settings.augment.include if name in columns}):
        return study
    design = replace(dataset.design, covariates=dataset.design.covariates | included)
    unused = {name: cells for name, cells in description.sample_columns.items() if name not in included}
    return replace(
        study, dataset=replace(dataset, design=design).sort(), description=replace(description, sample_columns=unused)
    )
