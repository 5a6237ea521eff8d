"""The methods text, from the settings that were used and the constants of the modules that ran."""

import re
from typing import Any

from aimarkerfinder import __version__
from aimarkerfinder.config import PRESETS, Settings
from aimarkerfinder.models.forest import MAX_BOOTSTRAP_SIZE
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.phrases import format_count, format_rounded, join_phrases
from aimarkerfinder.report.preprocessing import (
    describe_depth_corrections,
    describe_effect_rules,
    describe_preprocessing,
    list_measured_layers,
)
from aimarkerfinder.report.sections import OutcomeSections
from aimarkerfinder.report.summary import list_adjustments, list_effect_adjustments
from aimarkerfinder.report.verdict import FILTER_TOPIC
from aimarkerfinder.selection import forward
from aimarkerfinder.selection.denoising import TEACHER_FEATURE_COUNT
from aimarkerfinder.selection.panel import MAX_CONFIRMED_P_VALUE, Panel
from aimarkerfinder.selection.paper_rounds import MAX_EMPTY_ROUNDS
from aimarkerfinder.selection.signal import PERMUTATION_COUNT, REDUCED_PERMUTATION_COUNT
from aimarkerfinder.selection.size import MAX_RETAINED_P_VALUE
from aimarkerfinder.stats.adjustment import SOFT_CLIP_SD
from aimarkerfinder.stats.forward import MIN_COPY_CORRELATION
from aimarkerfinder.stats.permutation import TOP_FEATURE_COUNT
from aimarkerfinder.utils.formatting import format_names

REFERENCES = {
    "paper": "AIMarkerFinder: AI-Assisted Marker Discovery Based on an Integrated Approach of Autoencoders and "
    "Kolmogorov-Arnold Networks. Informatics 13(1):2, 2025.",
    "forest": "Breiman L. Random forests. Machine Learning 45:5-32, 2001.",
    "kan": "Liu Z et al. KAN: Kolmogorov-Arnold Networks. arXiv:2404.19756, 2024.",
    "scikit-learn": "Pedregosa F et al. Scikit-learn: Machine Learning in Python. JMLR 12:2825-2830, 2011.",
    "imbalanced-learn": "Lemaître G et al. Imbalanced-learn: A Python Toolbox to Tackle the Curse of Imbalanced "
    "Datasets in Machine Learning. JMLR 18(17):1-5, 2017.",
    "preconditioning": "Paul D, Bair E, Hastie T, Tibshirani R. Preconditioning for feature selection and regression "
    "in high-dimensional problems. Annals of Statistics 36(4):1595-1618, 2008.",
    "knee": "Pilgrim C. piecewise-regression (aka segmented regression) in Python. JOSS 6(68):3859, 2021.",
}
CITATION_PATTERN = re.compile(f" <({'|'.join(REFERENCES)})>")
# The text gives these in its own words, or they change no result.
UNLISTED_SETTINGS = ("seed", "kind", "normalise", "log", "include", "positive_class", "target_precision")


def write_methods(data: ResultData, sections: OutcomeSections[Any]) -> list[str]:
    """Return the paragraphs of the methods, and then the references that they cite."""
    fitted = data.fitted
    paragraphs = [
        [
            _describe_software(data),
            *(f"{decision}." for decision in data.log.get_decisions(FILTER_TOPIC)),
            *describe_preprocessing(data.training_set),
            _describe_augmentation(data),
        ],
        [*_describe_selection(data), _describe_confirmation(data.marker_table.panel.settings)],
        _describe_models(data, sections) if fitted.markers else [],
        _describe_effects(data, sections),
        _describe_validation(data, sections),
    ]
    return number_citations([" ".join(sentences) for sentences in paragraphs if sentences])


def number_citations(paragraphs: list[str]) -> list[str]:
    """Replace each `<key>` of `REFERENCES` in `paragraphs` with a number, and append the references."""
    numbers: dict[str, int] = {}
    numbered = [
        CITATION_PATTERN.sub(lambda match: f" [{numbers.setdefault(match[1], len(numbers) + 1)}]", paragraph)
        for paragraph in paragraphs
    ]
    return [*numbered, "\n".join(f"[{number}] {REFERENCES[key]}" for key, number in numbers.items())]


def find_nearest_preset(settings: Settings) -> tuple[str, dict[str, Any]]:
    """Return the name of the preset from which `settings` differ least, and the values that differ."""
    values = {name: value for name, value in settings.to_dict().items() if name not in UNLISTED_SETTINGS}
    differences = {}
    for preset_name, preset in PRESETS.items():
        preset_values = preset.to_dict()
        differences[preset_name] = {name: value for name, value in values.items() if value != preset_values[name]}
    return min(differences.items(), key=lambda pair: len(pair[1]))


def _describe_software(data: ResultData) -> str:
    settings = data.results.validation.settings if data.results else data.fitted.settings
    versions = dict(data.fitted.versions)
    suite_version = versions.pop("aimarkerfinder")
    preset, changes = find_nearest_preset(settings)
    origin = "" if suite_version == __version__ else f" as version {__version__} defines it"
    changed = "".join(f", {name} = {value}" for name, value in (changes | settings.retired).items())
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    return (
        f"Data were analysed with the AIMarkerFinder suite {suite_version} <paper> ({libraries}), with the '{preset}' "
        f"preset{origin}{changed} and random seed {settings.seed}."
    )


def _describe_augmentation(data: ResultData) -> str:
    noise = data.fitted.settings.augment.noise
    if not data.fitted.model.link.get_class_names():
        return f"For the neural networks, Gaussian noise of {noise:g} SD was added."
    return (
        "For the neural networks, the classes were balanced by random oversampling <imbalanced-learn>, and Gaussian "
        f"noise of {noise:g} within-class SD was added."
    )


def _describe_selection(data: ResultData) -> list[str]:
    panel, training_set = data.fitted.panel, data.training_set
    if panel is None:
        return ["The markers were listed by the user."]
    if not panel.is_repeatable:
        return [f"The markers were selected by the method of version {data.fitted.versions['aimarkerfinder']}."]
    settings, sentences = panel.settings, describe_depth_corrections(training_set)
    if adjustments := list_adjustments(training_set):
        sentences.append(f"For selection, the effects of {join_phrases(adjustments)} were regressed out.")
    if included := training_set.included_features:
        sentences.append(
            f"The model always included {format_names(included, len(included))}; other markers were tested and "
            "selected for what they add."
        )
    if settings.select.significance < 1:
        sentences.append(_describe_signal_test(panel))
    sentences.append(_describe_attention(settings, len(training_set.dataset.feature_ids)))
    if settings.select.attention_cut == "drop":
        sentences += _describe_paper_rounds(panel)
    else:
        sentences += _describe_forward_selection(panel, training_set)
    marker_count = len(panel.markers)
    return [*sentences, f"This gave {format_count(marker_count, 'marker') if marker_count else 'no markers'}."]


def _describe_signal_test(panel: Panel) -> str:
    statistic = (
        f"the {TOP_FEATURE_COUNT} largest per-feature R², weighted by rank, against up to {PERMUTATION_COUNT} "
        "permutations of the outcome"
    )
    return (
        f"A panel required p ≤ {panel.settings.select.significance:g} in a test of "
        f"{statistic}, with the subject as the unit "
        f"(p = {panel.p_value:.3f})."
    )


def _describe_attention(settings: Settings, feature_count: int) -> str:
    train = settings.train
    network = "a denoising autoencoder with per-sample attention"
    if train.network == "ensemble":
        network = f"{train.members} denoising autoencoders, each trained on {train.subject_share:.0%} of the subjects"
    is_screened = feature_count > train.screened_features
    features = f"The {train.screened_features:,} features with the largest R²" if is_screened else "All features"
    return f"{features} were weighted by the attention of {network}."


def _describe_forward_selection(panel: Panel, training_set: TrainingSet) -> list[str]:
    select, dataset = panel.settings.select, training_set.dataset
    repeats = format_count(forward.count_inner_repeats(dataset.structure.subject_count), "repeat")
    automatic = (
        f"was chosen by {repeats} of {forward.INNER_FOLD_COUNT}-fold inner cross-validation (at most "
        f"{select.panel_size}), and later features with an adjusted p ≤ {MAX_RETAINED_P_VALUE:g} were kept"
    )
    rule = {
        "auto": "was the maximum, since the signal was spread over many features" if panel.is_denoised else automatic,
        "knee": f"was that at the knee of the scores <knee> (at most {select.panel_size})",
        "fixed": f"was fixed at {select.panel_size}",
    }[select.panel_rule]
    layers = " or in a wider layer" if len(list_measured_layers(training_set)) > 1 else ""
    sentences = [
        f"Markers were added by forward selection in a ridge regression on z-scores that were soft-clipped at "
        f"±{SOFT_CLIP_SD:g} SD, or on their distance from the median where the association was U-shaped. The penalty "
        f"equalled Gaussian noise of variance {forward.get_noise_variance(panel.is_denoised):g}, and more for a "
        f"feature with less attention{layers}. Near-copies of a marker (|r| > {MIN_COPY_CORRELATION:g}) were skipped."
    ]
    if panel.is_denoised:
        sentences.append(
            "The target was denoised <preconditioning>: it was the prediction of a ridge regression on the "
            f"{min(TEACHER_FEATURE_COUNT, len(dataset.feature_ids)):,} features with the largest R²."
        )
    if not dataset.has_layer.all():
        sentences.append("Each layer was tested and ranked on the samples that have it.")
    return [*sentences, f"The panel's size {rule}."]


def _describe_paper_rounds(panel: Panel) -> list[str]:
    select = panel.settings.select
    start = widening = ""
    if select.least_candidates > 1:
        start = f", from rank {select.least_candidates} on,"
        widening = "; until a first marker was found, their number was doubled as long as none scored highly enough"
    last_rounds = f"{MAX_EMPTY_ROUNDS} rounds in a row"
    rule = {
        "auto": "the best",
        "knee": "those up to the knee of the scores <knee>",
        "fixed": f"the best {select.panel_size}",
    }
    return [
        f"Those down to the largest drop in attention{start} were scored with a random forest <forest> of "
        f"{select.scoring_trees} trees{widening}.",
        f"This was repeated without the features kept, until no score exceeded {select.least_score:g} in {last_rounds} "
        f"(at most {format_count(select.rounds, 'round')}).",
        f"The features of all rounds were scored together, and {rule[select.panel_rule]} were kept.",
    ]


def _describe_confirmation(settings: Settings) -> str:
    permutation_count = PERMUTATION_COUNT if settings.select.significance < 1 else REDUCED_PERMUTATION_COUNT
    return (
        f"The reported p-values were adjusted for all features by Westfall and Young's method (up to "
        f"{permutation_count} permutations); a marker with p ≤ {MAX_CONFIRMED_P_VALUE:g} was called confirmed."
    )


def _describe_models(data: ResultData, sections: OutcomeSections[Any]) -> list[str]:
    settings, structure = data.fitted.settings.classify, data.training_set.dataset.structure
    formula, has_classes = data.fitted.model.get_predictors().formula, bool(data.fitted.model.link.get_class_names())
    is_tuned = settings.tuning == "grid"
    forest = "a random forest <forest>"
    if not is_tuned:
        forest += f" ({settings.forest_trees} trees, each on a bootstrap sample of at most {MAX_BOOTSTRAP_SIZE} rows)"
    pruning = ", with a sparsity penalty and pruning" if settings.kan_sparsity else ""
    sentences = [
        f"A Kolmogorov-Arnold network <kan> (the best of up to {settings.kan_restarts} seeds{pruning}), {forest} and "
        f"{sections.tree_name} <scikit-learn> were fitted to the markers"
        + ("; the forest and the tree were tuned by grid search." if is_tuned else "."),
        "The network's curves were replaced by simple functions, chosen by BIC and refitted by "
        f"{sections.regression_name} with a ridge penalty of {format_rounded(formula.penalty)}, to give the formula.",
    ]
    if has_classes:
        sentences.append(f"The classes were weighted equally{', except in the grid search' if is_tuned else ''}.")
    if len(structure.first_replicates) < len(structure.replicates):
        sentences.append("A subject's replicates shared the weight of one sample.")
    if has_classes and structure.confounders.size:
        sentences.append(
            "Samples also had overlap weights, under which the batches and covariates say nothing about the class."
        )
    if data.training_set.included_features:
        sentences.append("The included variables were not penalised.")
    if data.marker_table.panel.is_repeatable:
        sentences.append(
            "For calibration, the scores of the formula and the network were rescaled to the spread that their "
            "correlation with the outcome in inner cross-validation supports."
        )
    return sentences + sections.describe_link()


def _describe_effects(data: ResultData, sections: OutcomeSections[Any]) -> list[str]:
    training_set = data.training_set
    adjustments = list_effect_adjustments(training_set)
    return [
        f"Each feature's effect was estimated by {sections.effect_method}"
        + (f", allowing for {join_phrases(adjustments)}." if adjustments else "."),
        *describe_effect_rules(training_set),
        "The false discovery rate (FDR) is Benjamini and Hochberg's.",
    ]


def _describe_validation(data: ResultData, sections: OutcomeSections[Any]) -> list[str]:
    if not data.results:
        return ["Performance was not estimated."]
    settings, fold_count = data.results.validation.settings.validate, data.results.fold_count
    repeats = f"{settings.repeats} repeats of " if settings.repeats > 1 else ""
    design = f"{repeats}stratified {fold_count}-fold cross-validation"
    if data.results.validation.fold_batches:
        design = f"leave-one-batch-out validation ({fold_count} batches)"
    steps = "from preprocessing through selection to fitting" if data.fitted.panel else "of preprocessing and fitting"
    sentences = [
        f"Performance was estimated by {design}, in which each subject's samples stayed together and every step "
        f"{steps} was repeated on the training samples alone.",
        f"{sections.pooling_method} {sections.interval_method} Variances were inflated, since the folds "
        "share training samples. Differences between models were paired by subject.",
    ]
    if data.results.validation.fold_batches:
        sentences.append(
            f"The interval of the {sections.primary_label} is Student's prediction interval for a new batch."
        )
    if data.results.batch_indices is not None:
        sentences.append("Since the outcome differed between the batches, models were compared within them.")
    if settings.permutations:
        model = "a ridge regression on the markers" if data.marker_table.panel.is_repeatable else "the formula"
        sentences.append(
            f"For the permutation test, preprocessing and selection were repeated in every fold for each of "
            f"{settings.permutations} permutations of the outcome; the statistic was the held-out "
            f"{sections.primary_label} of {model}."
        )
    return sentences
