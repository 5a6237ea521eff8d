"""Check a whole cohort before any training, and record what its preprocessing decided or must ask.

A fold asks nothing: it normalizes where the factor is confounding, and else keeps the data as they are.
"""

from collections.abc import Sequence

from aimarkerfinder.analysis.confounding import require_separable_design
from aimarkerfinder.config import DEFAULT_RESOURCES, Resources, Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.pipeline.dilution import depends_on_dilution, is_dilution_certain
from aimarkerfinder.pipeline.screening import estimate_fit_bytes
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.preprocessing.common_factor import CommonFactor
from aimarkerfinder.preprocessing.descriptions import explain_common_factor
from aimarkerfinder.preprocessing.inclusion import find_covariate_levels, list_covariate_terms, resolve_included_names
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.memory import require_memory
from aimarkerfinder.utils.threads import limit_threads

KIND_TOPIC, NORMALIZATION_TOPIC = "kind of data", "normalisation"


@limit_threads(1)
def review_preprocessing(
    dataset: Dataset, settings: Settings, log: DecisionLog, resources: Resources = DEFAULT_RESOURCES
) -> TrainingSet:
    """Return the training set of a whole cohort, and add the decisions and questions of its preprocessing to `log`.

    Raises
    ------
    InputError
        If the cohort can't be analyzed; `OpenQuestionsError` if `log` has questions whose answers may mend that.
    """
    require_memory(
        dataset.estimate_sort_bytes() + estimate_fit_bytes(dataset, settings),
        resources.memory_bytes,
        "analysing this table",
    )
    try:
        _require_trainable(dataset)
        training_set = build_training_set(dataset, settings)
        _require_usable_inclusions(dataset, training_set, settings.augment.include)
    except InputError:
        log.require_answers()
        raise
    for layer in training_set.preprocessors:
        if layer.feature_ids and not layer.covariate_levels:
            _record_data_kind(dataset, layer, settings, log)
            _record_normalization(training_set, layer, log)
    return training_set


def _require_trainable(dataset: Dataset) -> None:
    """Raise `InputError` if the whole cohort has too few subjects, or a confounder determines its outcome."""
    dataset = dataset.sort()
    dataset.get_outcome().require_enough_subjects(dataset.structure.first_replicates)
    require_separable_design(dataset.get_outcome(), dataset.design)


def _require_usable_inclusions(dataset: Dataset, training_set: TrainingSet, include: Sequence[str]) -> None:
    included = resolve_included_names(dataset, include)
    covariates = [name for name in included if name in dataset.design.covariates]
    included += list_covariate_terms(find_covariate_levels(dataset, covariates))
    for reason, names in training_set.dropped_features.items():
        if unusable := [name for name in dict.fromkeys(included) if name in names]:
            raise InputError(f"{mark_option('include')} has {reason}: {format_names(unusable)}. Remove them from it.")


def _record_data_kind(dataset: Dataset, layer: Preprocessor, settings: Settings, log: DecisionLog) -> None:
    if settings.augment.kind != "auto":
        evidence = "as set"
    elif layer.layer in dataset.provenance.data_kinds:
        evidence = "by the file's format"
    else:
        evidence = {
            "counts": "small values are whole numbers",
            "proportions": "each sample's values have the same sum",
        }.get(layer.data_kind, "the values are neither counts nor proportions")
    log.decide(KIND_TOPIC, layer.data_kind + _name_layer(layer), evidence, "kind")


def _record_normalization(training_set: TrainingSet, layer: Preprocessor, log: DecisionLog) -> None:
    settings, uncorrected = training_set.settings, training_set.uncorrected_factors.get(layer.layer)
    value = (layer.normalizer.method if layer.normalizer else "none") + _name_layer(layer)
    # Without the signal test nothing is claimed about the markers, as in a fold of the user's own cross-validation.
    may_ask = settings.select.significance < 1
    if settings.augment.normalise != "auto":
        log.decide(NORMALIZATION_TOPIC, value, "as set", "normalise")
    elif layer.common_factor:
        is_certain = is_dilution_certain(training_set, layer)
        if may_ask and not is_certain:
            _ask_about_dilution(layer, layer.common_factor, log)
        else:
            evidence = explain_common_factor(layer.common_factor, layer.data_kind)
            log.decide(NORMALIZATION_TOPIC, value, evidence, "normalise", is_certain)
    elif layer.normalizer:
        log.decide(NORMALIZATION_TOPIC, value, "counts depend on the sequencing depth", "normalise")
    elif not uncorrected:
        log.decide(NORMALIZATION_TOPIC, value, "no factor that is common to the features was found", "normalise")
    elif may_ask and depends_on_dilution(training_set, layer):
        _ask_about_dilution(layer, uncorrected.factor, log)
    else:
        evidence = "the features share a factor, such as dilution, that does not account for the signal"
        log.decide(NORMALIZATION_TOPIC, value, evidence, "normalise", is_certain=False)


def _ask_about_dilution(layer: Preprocessor, factor: CommonFactor, log: DecisionLog) -> None:
    log.ask(
        NORMALIZATION_TOPIC,
        f"Can the samples differ in dilution or loading? {factor.concordant_fraction:.0%} of the features"
        f"{_name_layer(layer)} move with the outcome in one direction. If they can, as urine and extracts do, set "
        f"{mark_option('normalise')} to 'pqn'. If the amounts are absolute and may truly move together, as "
        "concentrations in plasma may, set it to 'none'.",
        "normalise",
    )


def _name_layer(layer: Preprocessor) -> str:
    return f" in the layer '{layer.layer}'" if layer.layer else ""
