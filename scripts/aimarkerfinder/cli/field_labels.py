"""The labels of the Galaxy form fields, by option name."""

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
    "normalise": "Normalisation",
    "pairing": "Paired samples",
    "panel_rule": "Panel size rule",
    "panel_size": "Most markers",
    "permutations": "Shuffles",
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
    "worksheet": "Worksheet with the measurements",
    "zeros": "A zero means",
}


def get_field_label(name: str) -> str:
    """Return the label of the option `name` in Galaxy's forms."""
    return FIELD_LABELS.get(name, name.replace("_", " ").capitalize())
