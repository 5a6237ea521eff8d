"""The predict command."""

from argparse import Namespace
from pathlib import Path

from aimarkerfinder.cli.console import print_lines
from aimarkerfinder.cli.files import check_outputs, write_outputs
from aimarkerfinder.cli.reading import get_reader_options, get_user_files
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.new_samples import read_new_samples
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.models.links import ClassLink
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.prediction_summary import list_cautions, summarize_predictions
from aimarkerfinder.report.prediction_tables import format_contributions, format_predictions, format_shift
from aimarkerfinder.report.summary import summarize_left_out, summarize_performance

OUTPUT_NAMES = ("out", "performance", "confusion", "shift", "contributions", "report")


def execute_command(options: Namespace) -> None:
    """Predict new samples, and score the predictions if the table has the outcome."""
    check_outputs([getattr(options, name) for name in OUTPUT_NAMES], [options.model, *get_user_files(options)])
    if options.contributions and options.classifier != "formula":
        raise InputError(
            f"only the formula's score is a sum of contributions. Set {mark_option('classifier')} to 'formula', or "
            f"leave out {mark_option('contributions')}."
        )
    fitted = load_stored(options.model, FittedPipeline)
    if options.threshold is not None:
        fitted = fitted.with_threshold(options.threshold)
    dataset, log = _read_samples(options, fitted)
    with prefix_errors(options.table[0]):
        result = fitted.predict_with_flags(dataset, options.classifier, options.reference)
    print_lines(*map(str, log.decisions), *log.cautions, *summarize_left_out(log.left_out))
    print_lines(*summarize_predictions(fitted, options.classifier, result))
    print_lines(*list_cautions(fitted, dataset.sample_ids, result))
    outputs: dict[Path | None, str | bytes] = {
        options.out: format_predictions(fitted, dataset.sample_ids, result),
        options.shift: format_shift(fitted, result.shift),
    }
    if options.contributions:
        outputs[options.contributions] = format_contributions(fitted, dataset.sample_ids, result)
    if options.performance or options.confusion or options.report or dataset.get_outcome().is_known.any():
        outputs |= _score_predictions(options, fitted, dataset, log, result)
    write_outputs(outputs)


def _read_samples(options: Namespace, fitted: FittedPipeline) -> tuple[Dataset, DecisionLog]:
    link = fitted.model.link
    return read_new_samples(
        options.table,
        get_reader_options(options),
        feature_ids=fitted.measured_markers,
        optional_feature_ids=fitted.profile_features,
        class_names=link.class_names if isinstance(link, ClassLink) else (),
        outcome_kind=fitted.model.outcome_kind,
        provenance=fitted.provenance,
        covariate_names=list(fitted.covariate_levels),
    )


def _score_predictions(
    options: Namespace, fitted: FittedPipeline, dataset: Dataset, log: DecisionLog, result: PredictionResult
) -> dict[Path | None, str | bytes]:
    """Print the performance, and return the files that show it. These imports would slow a plain prediction."""
    from aimarkerfinder.report.result_tables import format_frame
    from aimarkerfinder.validation.external import score_cohort

    validation = score_cohort(fitted, dataset, options.classifier, result)
    print_lines(*summarize_left_out(validation.left_out, "Not scored"))
    if validation.scored:
        print_lines(*summarize_performance(validation.performance, "Performance on this table"))
    elif dataset.get_outcome().is_known.any():
        print_lines("Nothing is scored.")
    else:
        print_lines("Nothing is scored, as no column holds the true outcome.")
    outputs: dict[Path | None, str | bytes] = {
        options.performance: format_frame(validation.performance),
        options.confusion: format_frame(validation.confusion),
    }
    if options.report:
        from aimarkerfinder.cli.report_data import render_external_report

        table_names = options.file_names or [path.name for path in options.table]
        outputs[options.report] = render_external_report(fitted, dataset, log, result, validation, table_names)
    return outputs
