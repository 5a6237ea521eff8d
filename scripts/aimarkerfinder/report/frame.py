"""The order of the report's sections, for every outcome type."""

import json
import re
from collections.abc import Iterator
from typing import Any

from aimarkerfinder.pipeline.text import format_formula, format_rules, format_score_lines
from aimarkerfinder.report import page_tables
from aimarkerfinder.report.blocks import Block, Document, assemble_document, create_figure, create_paragraphs
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.methods import write_methods
from aimarkerfinder.report.phrases import format_count
from aimarkerfinder.report.plots import markers as marker_plots
from aimarkerfinder.report.plots import models as model_plots
from aimarkerfinder.report.plots import samples as sample_plots
from aimarkerfinder.report.plots.performance import draw_panel_sizes
from aimarkerfinder.report.preprocessing import list_measured_layers
from aimarkerfinder.report.sections import OutcomeSections
from aimarkerfinder.report.summary import summarize_left_out
from aimarkerfinder.report.verdict import Verdict
from aimarkerfinder.validation.baselines import MAX_SCREENED_FOREST_COLUMNS
from aimarkerfinder.validation.results import LAYER_PREFIX

MAX_MARKERS_ON_FIRST_PAGE = 16
MAX_COEFFICIENTS_ON_FIRST_PAGE = 60
MAX_PRINTED_COEFFICIENTS = 120
MAX_CORRELATED_MARKERS = 20
MAX_LISTED_NAMES = 4
# The models that only the appendix lists.
MINOR_MODELS = ("kan", "forest", "tree")
JSON_STRING_PATTERN = re.compile(r'"(?:[^"\\]|\\.)*"')


def build_document(data: ResultData, sections: OutcomeSections[Any], verdict: Verdict) -> Document:
    """Return the whole report. Without a plot of the performance, the first page shows the volcano plot."""
    evaluation = data.evaluation if data.fitted.markers else None
    main_plot, volcano = sections.build_main_plot(evaluation) if evaluation else [], _build_volcano(data, sections)
    main = [
        *([Block("heading", "Further notes"), Block("text", " ".join(verdict.notes))] if verdict.notes else []),
        *(_build_performance_section(data, sections, evaluation) if evaluation else []),
        *_build_marker_section(data, sections, [volcano] if main_plot else []),
        *_build_sample_section(data, sections),
    ]
    appendix = [
        Block("heading", "Methods"),
        *create_paragraphs(write_methods(data, sections), "note"),
        *_build_input_section(data),
        *(_build_performance_details(data, sections, data.evaluation) if data.evaluation else []),
        *_build_selection_section(data, sections),
        *(_build_model_sections(data, sections) if data.fitted.markers else []),
        *_build_autoencoder_section(data, sections),
    ]
    return assemble_document([*_build_first_page(data, sections, verdict), *(main_plot or [volcano])], main, appendix)


def describe_z_scores(data: ResultData) -> str:
    """Return what z in the formula means, as the predicate of a sentence."""
    if data.fitted.settings.augment.scaling != "z":
        return "value, scaled to the training samples' range"
    logarithm = " (after a logarithm, for amounts)" if data.fitted.scaler.is_logged.any() else ""
    return f"value in standard deviations from the training mean{logarithm}"


def _build_first_page(data: ResultData, sections: OutcomeSections[Any], verdict: Verdict) -> Iterator[Block]:
    yield Block("title", verdict.headline)
    yield from create_paragraphs(verdict.paragraphs)
    yield from create_paragraphs(verdict.cautions, "caution")
    if names := data.shown_features[:MAX_MARKERS_ON_FIRST_PAGE]:
        yield page_tables.build_marker_table(data, sections, names)
    if not data.fitted.markers:
        return
    if len(data.coefficients) > MAX_COEFFICIENTS_ON_FIRST_PAGE:
        yield Block("note", "The formula is too long for this page. It is in the appendix.")
        return
    yield Block("code", "\n".join(format_score_lines(data.fitted)))
    legend = f"The formula. Each z is the numbered marker's {describe_z_scores(data)}; see the appendix."
    yield Block("note", legend)


def _build_volcano(data: ResultData, sections: OutcomeSections[Any]) -> Block:
    features = data.features
    names = [name for layer in list_measured_layers(data.training_set) for name in layer.feature_ids]
    label = sections.get_effect_label(data.effects.find_logged(names))
    caption = (
        f"Each feature alone. Of {format_count(len(features), 'feature')}, a false discovery rate (FDR) of "
        f"{marker_plots.MAX_FDR:.0%} admits {(features.fdr <= marker_plots.MAX_FDR).sum():,}. The workbook and "
        "features.tsv have the numbers."
    ) + " The p-value tests all classes." * (len(sections.link.get_class_names()) > 2)
    return create_figure("volcano", caption, marker_plots.draw_volcano, data, label)


def _build_performance_section(
    data: ResultData, sections: OutcomeSections[Any], evaluation: Evaluation
) -> Iterator[Block]:
    assert data.results is not None
    yield Block("heading", "Performance on held-out samples")
    names = [name for name in evaluation.model_names if name not in MINOR_MODELS and not name.startswith(LAYER_PREFIX)]
    yield page_tables.build_model_table(evaluation, sections, names)
    if data.training_set.is_screened and len(names) > 1:
        count = len(data.training_set.dataset.feature_ids)
        yield Block(
            "note",
            f"The table is large, so each fold screened it on its own training samples. The baselines used the best "
            f"{count:,} features, and the forest at most {MAX_SCREENED_FOREST_COLUMNS:,} of them.",
        )
    if evaluation.holds_out_batches:
        yield page_tables.build_batch_table(evaluation, data.results.batches, sections)
    yield from sections.build_performance_blocks(evaluation)


def _build_marker_section(data: ResultData, sections: OutcomeSections[Any], volcano: list[Block]) -> Iterator[Block]:
    if not data.shown_features:
        return
    yield Block("heading", "The markers" if data.fitted.markers else "The best candidates, which are not markers")
    if names := data.shown_features[MAX_MARKERS_ON_FIRST_PAGE:]:
        yield page_tables.build_marker_table(data, sections, names)
    if len(list_measured_layers(data.training_set)) > 1:
        yield page_tables.build_layer_table(data, sections)
    yield from volcano
    if data.fitted.markers and len(data.coefficients) <= MAX_PRINTED_COEFFICIENTS:
        yield page_tables.build_coefficient_table(data, sections)
    caption = (
        f"Each sample's value in the table's units (after normalisation, if any), {sections.values_caption} A hollow "
        "point is a missing value, drawn where it was imputed. These samples chose the features, and flatter them."
    )
    groups = sections.group_samples(data.training_set.dataset.get_outcome())
    yield create_figure("by_class", caption, marker_plots.draw_marker_values, data, groups)


def _build_sample_section(data: ResultData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    dataset, components = data.training_set.dataset, sample_plots.compute_components(data)
    groups, qc_samples = sections.group_samples(dataset.get_outcome()), data.description and data.description.qc_samples
    yield Block("heading", "The samples")
    yield page_tables.build_adjustment_table(data)
    title = f"The {len(dataset.feature_ids):,} screened features" if data.training_set.is_screened else "All features"
    caption = "The first two principal components (PC), with their proportion of the variance."
    caption += " The screen used the outcome, so any separation is no evidence." * data.training_set.is_screened
    caption += " The QC samples are projected onto them; they lie close together in a stable run." * bool(qc_samples)
    yield create_figure("pca", caption, sample_plots.draw_components, components, groups, dataset.design.batches, title)
    if any(dataset.design.run_order or ()):
        caption = (
            "The same components along the run order, before any adjustment. A trend or a step is technical drift."
        )
        arguments = components, groups, dataset.design, qc_samples.design if qc_samples else None
        yield create_figure("run_order", caption, sample_plots.draw_run_order, *arguments)


def _build_input_section(data: ResultData) -> Iterator[Block]:
    lines = [
        *map(str, [*data.log.decisions, *data.model_decisions]),
        *summarize_left_out(data.log.left_out, max_names=MAX_LISTED_NAMES),
        *summarize_left_out(data.training_set.dropped_features, max_names=MAX_LISTED_NAMES),
    ]
    if data.left_out:
        lines.append("The workbook's sheet 'Left out' lists the names.")
    yield Block("heading", "What was read and decided")
    yield Block("note", "\n".join(lines))
    yield page_tables.build_participant_table(data.participants)


def _build_performance_details(
    data: ResultData, sections: OutcomeSections[Any], evaluation: Evaluation
) -> Iterator[Block]:
    assert data.results is not None
    results, marker_count = data.results, len(data.fitted.markers)
    yield Block("heading", "More on the held-out performance")
    if marker_count:
        yield page_tables.build_model_table(evaluation, sections, [evaluation.model_name, *MINOR_MODELS])
        yield from sections.build_appendix_blocks(evaluation)
        yield from page_tables.build_sample_size_table(evaluation, sections)
    else:
        yield Block("text", "There is no panel. 'Formula' stands here for a formula on each fold's best candidates.")
        names = [name for name in evaluation.model_names if not name.startswith(LAYER_PREFIX)]
        yield page_tables.build_model_table(evaluation, sections, names)
        yield from sections.build_main_plot(evaluation)
    if len(sizes := results.sizes[results.sizes.metric == sections.primary_metric]):
        caption = "A linear model on each fold's best candidates, by their number, with the 95% interval."
        arguments = sizes, sections.primary_label, sections.chance_value, marker_count
        yield create_figure("panel_size", caption, draw_panel_sizes, *arguments)


def _build_selection_section(data: ResultData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    if not data.shown_features:
        return
    dataset, panel = data.training_set.dataset, data.marker_table.panel
    yield Block("heading", "More on the markers" if data.fitted.markers else "More on the candidates")
    names = data.fitted.measured_markers[:MAX_CORRELATED_MARKERS]
    layer_indices = dict(zip(names, dataset.layer_indices[dataset.get_columns(names)].tolist(), strict=True))
    if len(set(layer_indices.values())) > 1:
        caption = (
            "Spearman's correlations between the markers, by layer. Markers that correlate add little to each other."
        )
        names = sorted(names, key=layer_indices.__getitem__)
        yield create_figure("layer_correlations", caption, marker_plots.draw_correlations, data, names)
    caption = "Each sample's standardised values: red is high, and blue is low."
    yield create_figure(
        "heatmap", caption, marker_plots.draw_heatmap, data, sections.group_samples(dataset.get_outcome())
    )
    if any(candidate.score >= 0 for candidate in panel.candidates):
        is_forward = panel.is_repeatable and panel.settings.select.attention_cut == "top"
        definition = ": the proportion of the target's variance that it adds to those before it" if is_forward else ""
        caption = f"Each candidate's score{definition}. The markers, if any, are blue."
        yield create_figure("scores", caption, marker_plots.draw_scores, data)
    if data.marker_table.frequencies:
        caption = "How often each feature was selected when the pipeline was repeated in the folds. Markers are blue."
        yield create_figure("frequencies", caption, marker_plots.draw_frequencies, data)


def _build_model_sections(data: ResultData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    predictors = data.fitted.model.get_predictors()
    yield Block("heading", "The formula in full")
    yield Block("code", _annotate_markers(format_formula(data.fitted), data))
    yield Block("heading", "The Kolmogorov-Arnold network (KAN)")
    caption = (
        "How the score changes along each marker's values, averaged over the other markers and centred. The KAN's "
        "curves proposed the formula's terms."
    )
    yield create_figure("kan_curves", caption, model_plots.draw_curves, data, *sections.score_curves)
    caption = (
        "The network, from the scaled markers at the bottom to the scores at the top. Each box shows the function that "
        "its edge learned, and each node adds its inputs. An edge is fainter the less it contributes; pruned edges are "
        f"left out, as are all but a layer's {model_plots.MAX_EDGES_WITH_CURVES} strongest."
    )
    edges = predictors.kan.describe_edges(data.scaled_markers)
    yield create_figure("kan_network", caption, model_plots.draw_kan_network, edges, sections.output_names)
    yield Block("heading", "The decision tree")
    caption = (
        "The decision tree, from left to right, with thresholds in the table's units (after normalisation, if any). "
        "Each leaf has its prediction and its number of training samples."
    ) + " A probability stands beside the cut-off that it reaches." * (sections.link.output_count == 2)
    yield create_figure("tree", caption, model_plots.draw_tree, data, sections.describe_leaf)
    if predictors.tree.compute_depth() > model_plots.MAX_TREE_DEPTH:
        yield Block("code", _annotate_markers(format_rules(data.fitted), data))


def _build_autoencoder_section(data: ResultData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    if not (data.autoencoder and data.projection):
        return
    yield Block("heading", "The autoencoder")
    components = sample_plots.take_two_components(
        data.projection.embedding_scores, data.projection.embedding_variance_ratios
    )
    caption = (
        "Principal components of the embedding. The autoencoder was trained to separate these very samples, and would "
        "do so even for noise: this is no evidence of performance."
    )
    groups = sections.group_samples(data.training_set.dataset.get_outcome())
    yield create_figure("embedding", caption, sample_plots.draw_components, components, groups, None, "Embedding")
    yield create_figure("training_loss", "The loss during training.", model_plots.draw_losses, data.autoencoder)


def _annotate_markers(text: str, data: ResultData) -> str:
    """Put its annotation before each quoted feature id in `text`."""
    labels = {name: f"{label} ({name})" for name, label in data.labels.annotations.items() if label}
    replacements = {
        json.dumps(name, ensure_ascii=False): json.dumps(label, ensure_ascii=False) for name, label in labels.items()
    }
    return JSON_STRING_PATTERN.sub(lambda match: replacements.get(match[0], match[0]), text).strip()
