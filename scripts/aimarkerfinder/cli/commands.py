"""Pass each command's options to the Python interface. A command imports its part of that when it runs."""

from argparse import Namespace
from collections.abc import Callable

from aimarkerfinder.api.files import check_outputs, write_outputs
from aimarkerfinder.api.steps import Outputs
from aimarkerfinder.api.steps.cohort import CohortFiles, load_model_inputs
from aimarkerfinder.cli.options import (
    get_memory_limit,
    get_output_paths,
    get_reading_options,
    get_resources,
    get_setting_changes,
    list_input_paths,
)
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.nn.visibility import hide_unused_gpu
from aimarkerfinder.utils.progress import log_lines


def execute_command(options: Namespace) -> None:
    """Check the outputs of the command that `options` name, run it, and write them."""
    if options.command in DIRECTORY_COMMANDS:
        DIRECTORY_COMMANDS[options.command](options)
        return
    paths = get_output_paths(options)
    check_outputs(paths.values(), list_input_paths(options))
    outputs = FILE_COMMANDS[options.command](options)
    write_outputs({path: outputs[name]() for name, path in paths.items()})


def _get_cohort_files(options: Namespace) -> CohortFiles:
    return CohortFiles(options.cohort, options.description, get_memory_limit())


def _execute_run(options: Namespace) -> None:
    from aimarkerfinder.api.analysis import list_result_files, run_analysis, will_validate
    from aimarkerfinder.api.output_directory import OutputDirectory
    from aimarkerfinder.api.study import read_provisional_study

    changes, resources = get_setting_changes(options, "augment"), get_resources(options)
    settings = DEFAULTS.override(**changes)
    if options.owns_process:
        hide_unused_gpu(settings, resources)
    is_validated = will_validate(settings, resources, options.validate)
    file_names = list_result_files(is_validated, not options.no_report)
    OutputDirectory(options.out, options.overwrite).check(file_names, list_input_paths(options))
    result = run_analysis(
        read_provisional_study(options.table, **get_reading_options(options)),
        validate=options.validate,
        threads=resources.thread_count,
        device=resources.device,
        memory_limit=resources.memory_bytes,
        **changes,
    )
    result.write_files(options.out, report=not options.no_report, overwrite=options.overwrite)
    log_lines(f"The results are in {options.out}" + ("" if options.no_report else ": start with report.pdf"))


def _execute_report(options: Namespace) -> None:
    from aimarkerfinder.api.output_directory import OutputDirectory
    from aimarkerfinder.api.steps.report import REPORT_STEP_FILES, render_report

    directory, input_paths = OutputDirectory(options.out, options.overwrite), list_input_paths(options)
    directory.check(REPORT_STEP_FILES, input_paths)
    inputs = load_model_inputs(options.model, _get_cohort_files(options))
    files = render_report(inputs, options.validation, options.autoencoder, options.threads)
    directory.write(files, REPORT_STEP_FILES, input_paths)


def _execute_prepare(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.prepare import prepare_cohort

    return prepare_cohort(options.table, get_reading_options(options))


def _execute_augment(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.augment import augment_cohort

    return augment_cohort(_get_cohort_files(options), get_setting_changes(options, "augment"))


def _execute_train(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.train import train_autoencoder

    return train_autoencoder(options.training_set, get_setting_changes(options, "train"), get_resources(options))


def _execute_select(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.select import select_markers

    changes, resources = get_setting_changes(options, "select"), get_resources(options)
    return select_markers(options.training_set, options.autoencoder, options.description, changes, resources)


def _execute_classify(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.classify import fit_listed_features, fit_panel

    cohort, resources = _get_cohort_files(options), get_resources(options)
    if options.panel:
        return fit_panel(cohort, options.panel, get_setting_changes(options, "classify"), resources)
    features = options.feature_list or options.features
    return fit_listed_features(cohort, features, get_setting_changes(options, "augment"), resources)


def _execute_validate(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.validate import validate_model

    if options.part and len(get_output_paths(options)) > 1:
        raise InputError("a part has no tables of its own. Ask merge for them.")
    inputs = load_model_inputs(options.model, _get_cohort_files(options))
    changes, resources = get_setting_changes(options, "validate"), get_resources(options)
    if options.owns_process:
        hide_unused_gpu(inputs.fitted.settings, resources)
    return validate_model(inputs, changes, resources, options.part, options.chosen_elsewhere)


def _execute_merge(options: Namespace) -> Outputs:
    from aimarkerfinder.api.steps.validate import merge_parts

    return merge_parts(load_model_inputs(options.model, _get_cohort_files(options)), options.parts)


def _execute_predict(options: Namespace) -> Outputs:
    from aimarkerfinder.api.model import load_model
    from aimarkerfinder.api.predictions import require_additive_predictor
    from aimarkerfinder.api.steps.predict import format_prediction_outputs

    if options.contributions:
        require_additive_predictor(options.classifier)
    predictions = load_model(options.model).evaluate(
        options.table,
        classifier=options.classifier,
        threshold=options.threshold,
        positive_class=options.positive_class or None,
        reference=options.reference,
        shared_names=options.shared_names,
        **get_reading_options(options),
    )
    log_lines(*predictions.summarize(any((options.performance, options.confusion, options.report))))
    return format_prediction_outputs(predictions)


DIRECTORY_COMMANDS = {"run": _execute_run, "report": _execute_report}
FILE_COMMANDS: dict[str, Callable[[Namespace], Outputs]] = {
    "prepare": _execute_prepare,
    "augment": _execute_augment,
    "train": _execute_train,
    "select": _execute_select,
    "classify": _execute_classify,
    "validate": _execute_validate,
    "merge": _execute_merge,
    "predict": _execute_predict,
}
