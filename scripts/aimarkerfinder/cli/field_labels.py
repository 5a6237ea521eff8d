"""The labels of the Galaxy form fields, by option name."""

from aimarkerfinder.config.settings import STEP_BY_PARAMETER

# The labels in tools/*.xml that are not the option's name with spaces and a capital.
FIELD_LABELS = {
    "annotations": "Feature annotations",
    "attention_cut": "Selection",
    "baselines": "Compare with",
    "blank_ratio": "Minimum ratio to the blanks",
    "chosen_elsewhere": "Features were chosen on other samples",
    "classes": "Classes to compare",
    "classifier": "Predict with",
    "cohort": "Cohort table",
    "date_order": "Dates are written",
    "decimal": "Decimal mark",
    "description": "Description of the cohort",
    "drop_unmatched": "Leave out unmatched samples",
    "event_value": "Value that means an event",
    "exclude": "Leave out",
    "feature_column": "Feature name column",
    "feature_list": "List of features",
    "fill": "A missing value means",
    "hold_out": "Test on",
    "include": "Always include",
    "kind": "Kind of data",
    "least_detected": "Minimum detection rate",
    "least_rows": "Minimum number of noisy rows",
    "least_score": "Paper's rounds: minimum score",
    "log": "Take logarithms",
    "missing_values": "Codes for missing values",
    "normalise": "Normalisation",
    "order_column": "Run order column",
    "pairing": "Paired samples",
    "panel_rule": "Panel size rule",
    "panel_size": "Maximum panel size",
    "positive_class": "Class to detect",
    "preset": "Method",
    "qc_variation": "Maximum CV in the QC samples (%)",
    "rank": "Taxonomic rank",
    "reference": "Reference samples",
    "rounds": "Paper's rounds: maximum number",
    "sample_column": "Sample name column",
    "samples": "Sample sheet",
    "samples_in": "Samples are in",
    "samples_worksheet": "Worksheet with the samples",
    "seed": "Random seed",
    "shared_names": "Names that the training set also has",
    "start_column": "Start date column",
    "worksheet": "Worksheet with the measurements",
    "zeros": "A zero means",
}
# Options that only the command line has.
COMMAND_LINE_OPTIONS = frozenset({"allow_swap", "features", "file_names", "no_report", "out", "overwrite", "threads"})
# Each setting is on the form of its step. These forms also show settings of other steps.
EXTRA_SETTINGS = {
    "prepare": {"include"},
    "classify": {"fill", "log", "seed"},
    "predict": {"positive_class", "threshold"},
    "run": {
        *("fill", "include", "kind", "log", "normalise", "seed", "panel_size"),
        *("horizon", "positive_class", "prevalence", "target_sensitivity", "target_specificity"),
        *("baselines", "folds", "hold_out", "permutations", "repeats", "target_precision"),
    },
}


def is_on_form(command: str, option: str) -> bool:
    """Return whether the form of `command` shows `option`, which is a setting or an option of that command."""
    if option in STEP_BY_PARAMETER:
        return STEP_BY_PARAMETER[option] == command or option in EXTRA_SETTINGS.get(command, ())
    return option not in COMMAND_LINE_OPTIONS


def get_field_label(option: str) -> str:
    """Return the label of `option` in Galaxy's forms."""
    return FIELD_LABELS.get(option, option.replace("_", " ").capitalize())


def format_field(command: str, option: str) -> str:
    """Return the quoted label of `option`, with the tool that shows it if the form of `command` does not."""
    label = f'"{get_field_label(option)}"'
    if option in STEP_BY_PARAMETER and not is_on_form(command, option):
        return f"{label} in the tool {STEP_BY_PARAMETER[option]}"
    return label
