"""The methods text, from the settings that were used and the constants of the modules that ran."""

import re
from typing import Any

from aimarkerfinder import __version__
from aimarkerfinder.config import PRESETS, Settings
from aimarkerfinder.models.forest import MAX_BOOTSTRAP_SIZE
from aimarkerfinder.report.data import ReportData
from aimarkerfinder.report.outcomes.base import OutcomeSections
from aimarkerfinder.report.phrases import format_count, format_rounded, join_phrases
from aimarkerfinder.report.preprocessing import describe_depth_corrections, describe_preprocessing, list_measured_layers
from aimarkerfinder.report.summary import list_adjustments
from aimarkerfinder.selection import forward
from aimarkerfinder.selection.panel import MAX_CONFIRMED_P_VALUE, Panel
from aimarkerfinder.selection.paper_rounds import MAX_EMPTY_ROUNDS
from aimarkerfinder.selection.signal import PERMUTATION_COUNT, REDUCED_PERMUTATION_COUNT
from aimarkerfinder.selection.size import MAX_RETAINED_P_VALUE
from aimarkerfinder.stats.forward import MIN_COPY_CORRELATION
from aimarkerfinder.stats.permutation import TOP_FEATURE_COUNT
from aimarkerfinder.stats.screening import SOFT_CLIP_SD
from aimarkerfinder.utils.formatting import format_names

REFERENCES = {
    "paper": "AIMarkerFinder: AI-Assisted Marker Discovery Based on an Integrated Approach of Autoencoders and "
    "Kolmogorov-Arnold Networks. Informatics 13(1):2, 2025.",
    "forest": "Breiman L. Random forests. Machine Learning 45:5-32, 2001.",
    "kan": "Liu Z et al. KAN: Kolmogorov-Arnold Networks. arXiv:2404.19756, 2024.",
    "scikit-learn": "Pedregosa F et al. Scikit-learn: Machine Learning in Python. JMLR 12:2825-2830, 2011.",
    "imbalanced-learn": "Lemaître G et al. Imbalanced-learn: A Python Toolbox to Tackle the Curse of Imbalanced "
    "Datasets in Machine Learning. JMLR 18(17):1-5, 2017.",
    "knee": "Pilgrim C. piecewise-regression (aka segmented regression) in Python. JOSS 6(68):3859, 2021.",
}
CITATION_PATTERN = re.compile(f" <({'|'.join(REFERENCES)})>")
# The text gives these in its own words, or they change no result.
UNLISTED_SETTINGS = ("seed", "kind", "normalise", "log", "include", "positive_class", "target_precision")
# Constants of the selection in files of format version 1, which no module has any more.
VERSION_1_SIGNAL_STATISTIC = "the five largest per-feature R² against 999 permutations of the classes"


def write_methods(data: ReportData, sections: OutcomeSections[Any]) -> list[str]:
    """Return the paragraphs of the methods, and then the references that they cite."""
    fitted = data.fitted
    # Only files of format version 1 have retired settings.
    is_version_1 = bool(fitted.settings.retired)
    paragraphs = [
        [
            _describe_software(data),
            *describe_preprocessing(data.training_set, not is_version_1),
            _describe_augmentation(data),
        ],
        [*_describe_selection(data), _describe_confirmation(data.marker_table.panel.settings)],
        _describe_models(data, sections) if fitted.markers else [],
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


def _describe_software(data: ReportData) -> str:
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


def _describe_augmentation(data: ReportData) -> str:
    noise = data.fitted.settings.augment.noise
    if data.fitted.model.outcome_kind != "categorical":
        return f"For the neural networks, Gaussian noise of {noise:g} SD was added."
    return (
        "For the neural networks, the classes were balanced by random oversampling <imbalanced-learn>, and Gaussian "
        f"noise of {noise:g} within-class SD was added."
    )


def _describe_selection(data: ReportData) -> list[str]:
    panel, training_set = data.fitted.panel, data.training_set
    if panel is None:
        return ["The markers were listed by the user."]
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
    elif panel.is_repeatable:
        sentences += _describe_forward_selection(settings, len(list_measured_layers(training_set)))
    else:
        sentences += _describe_version_1_scoring(settings, data.fitted.model.link.output_count)
    marker_count = len(panel.markers)
    return [*sentences, f"This gave {format_count(marker_count, 'marker') if marker_count else 'no markers'}."]


def _describe_signal_test(panel: Panel) -> str:
    statistic = (
        f"the {TOP_FEATURE_COUNT} largest per-feature R², weighted by rank, against up to {PERMUTATION_COUNT} "
        "permutations of the outcome"
    )
    return (
        f"A panel required p ≤ {panel.settings.select.significance:g} in a test of "
        f"{statistic if panel.is_repeatable else VERSION_1_SIGNAL_STATISTIC}, with the subject as the unit "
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


def _describe_forward_selection(settings: Settings, layer_count: int) -> list[str]:
    select = settings.select
    inner_folds = f"{forward.INNER_REPEAT_COUNT} repeats of {forward.INNER_FOLD_COUNT}-fold inner cross-validation"
    rule = {
        "auto": f"was chosen by {inner_folds} (at most {select.panel_size}), and later features with an adjusted "
        f"p ≤ {MAX_RETAINED_P_VALUE:g} were kept",
        "knee": f"was that at the knee of the scores <knee> (at most {select.panel_size})",
        "fixed": f"was fixed at {select.panel_size}",
    }[select.panel_rule]
    layers = ", and more for a feature of a wider layer" if layer_count > 1 else ""
    return [
        f"Markers were added by forward selection in a ridge regression on z-scores that were soft-clipped at "
        f"±{SOFT_CLIP_SD:g} SD, or on their distance from the median where the association was U-shaped. The penalty "
        f"equalled Gaussian noise of variance {forward.NOISE_VARIANCE:g}: up to {forward.MAX_WEAK_NOISE_FACTOR} times "
        f"more under a weak signal, more for a feature with less attention{layers}. Near-copies of a marker "
        f"(|r| > {MIN_COPY_CORRELATION:g}) were skipped.",
        f"The panel's size {rule}.",
    ]


def _describe_paper_rounds(panel: Panel) -> list[str]:
    select = panel.settings.select
    start = widening = ""
    if select.least_candidates > 1:
        start = f", from rank {select.least_candidates} on,"
        widening = "; until a first marker was found, their number was doubled as long as none scored highly enough"
    last_rounds = f"{MAX_EMPTY_ROUNDS} rounds in a row" if panel.is_repeatable else "a round"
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


def _describe_version_1_scoring(settings: Settings, class_count: int) -> list[str]:
    select = settings.select
    rule = {
        "auto": f"those that scored at least {settings.retired['score_cut']} of the best three's mean (at most "
        f"{select.panel_size}; of a sparse signal, only those that were significant alone)",
        "knee": "those up to the knee of the scores <knee>",
        "fixed": f"the best {select.panel_size}",
    }[select.panel_rule]
    sentences = [
        f"The {max(select.candidates, select.panel_size)} with the most attention were scored with a random forest "
        f"<forest> of {select.scoring_trees} trees, and {rule} were kept."
    ]
    if select.rounds > 1:
        sentences.append("This was repeated without the features kept, and those of all rounds were scored together.")
    if select.panel_rule == "auto" and class_count > 2:
        sentences.append("Each separable pair of classes was given at least one marker.")
    return sentences


def _describe_confirmation(settings: Settings) -> str:
    permutation_count = PERMUTATION_COUNT if settings.select.significance < 1 else REDUCED_PERMUTATION_COUNT
    return (
        f"The reported p-values were adjusted for all features by Westfall and Young's method (up to "
        f"{permutation_count} permutations); a marker with p ≤ {MAX_CONFIRMED_P_VALUE:g} was called confirmed."
    )


def _describe_models(data: ReportData, sections: OutcomeSections[Any]) -> list[str]:
    settings, structure = data.fitted.settings.classify, data.training_set.dataset.structure
    formula, has_classes = data.fitted.model.get_predictors().formula, data.fitted.model.outcome_kind == "categorical"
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
    # A model of format version 1 has no standard errors, and was not calibrated.
    if formula.standard_errors is not None:
        sentences.append(
            "For calibration, the scores of the formula and the network were rescaled to the spread that their "
            "correlation with the outcome in inner cross-validation supports."
        )
    return sentences + sections.describe_link()


def _describe_validation(data: ReportData, sections: OutcomeSections[Any]) -> list[str]:
    if not data.results:
        return ["Performance was not estimated."]
    settings, fold_count = data.results.validation.settings.validate, data.results.fold_count
    repeats = f"{settings.repeats} repeats of " if settings.repeats > 1 else ""
    design = f"{repeats}stratified {fold_count}-fold cross-validation"
    if data.holds_out_batches:
        design = f"leave-one-batch-out validation ({fold_count} batches)"
    steps = "from preprocessing through selection to fitting" if data.fitted.panel else "of preprocessing and fitting"
    sentences = [
        f"Performance was estimated by {design}, in which each subject's samples stayed together and every step "
        f"{steps} was repeated on the training samples alone.",
        f"{sections.pooling_method} {sections.interval_method} Variances were inflated, since the folds "
        "share training samples. Differences between models were paired by subject.",
    ]
    if settings.permutations:
        model = "the formula" if data.results.validation.settings.retired else "a ridge regression on the markers"
        sentences.append(
            f"For the permutation test, preprocessing and selection were repeated in every fold for each of "
            f"{settings.permutations} permutations of the outcome; the statistic was the held-out "
            f"{sections.primary_label} of {model}."
        )
    return sentences
