"""The order of the report's sections, for every outcome type."""

import json
import re
from collections.abc import Iterator
from typing import Any

from aimarkerfinder.pipeline.text import format_formula, format_rules, format_score_lines
from aimarkerfinder.report import page_tables
from aimarkerfinder.report.blocks import Block, create_figure, create_paragraphs
from aimarkerfinder.report.data import Evaluation, ReportData
from aimarkerfinder.report.methods import write_methods
from aimarkerfinder.report.outcomes.base import OutcomeSections
from aimarkerfinder.report.plots import markers as marker_plots
from aimarkerfinder.report.plots import models as model_plots
from aimarkerfinder.report.plots.groups import SampleGroups
from aimarkerfinder.report.plots.performance import draw_panel_sizes
from aimarkerfinder.report.summary import summarize_left_out, summarize_training_set
from aimarkerfinder.report.verdict import Verdict

MAX_MARKERS_ON_FIRST_PAGE = 12
MAX_LISTED_NAMES = 4
MAX_PRINTED_COEFFICIENTS = 120
JSON_STRING_PATTERN = re.compile(r'"(?:[^"\\]|\\.)*"')


def build_report_blocks(data: ReportData, sections: OutcomeSections[Any], verdict: Verdict) -> Iterator[Block]:
    """Yield the whole report."""
    groups = sections.group_samples(data.training_set.dataset.get_outcome())
    yield from _build_first_page(data, sections, verdict)
    yield from _build_marker_section(data, sections, groups)
    if data.evaluation:
        yield from _build_performance_section(data, sections, data.evaluation)
    if data.fitted.markers:
        yield from _build_model_sections(data, sections)
    yield from _build_sample_section(data, sections, groups)
    yield Block("heading", "Methods")
    yield from create_paragraphs(write_methods(data, sections))
    yield from _build_input_section(data)


def _build_first_page(data: ReportData, sections: OutcomeSections[Any], verdict: Verdict) -> Iterator[Block]:
    yield Block("title", verdict.headline)
    yield from create_paragraphs(verdict.paragraphs)
    yield from create_paragraphs(verdict.cautions, "caution")
    if names := data.shown_features[:MAX_MARKERS_ON_FIRST_PAGE]:
        yield page_tables.build_marker_table(data, sections, names)
    if data.fitted.markers and len(data.get_model_details().coefficients) <= MAX_PRINTED_COEFFICIENTS:
        yield Block("heading", "The formula")
        legend = "# Each z is the marker of that number, scaled as 'The formula in full' defines it."
        yield Block("code", "\n".join([*format_score_lines(data.fitted), legend]))


def _build_marker_section(data: ReportData, sections: OutcomeSections[Any], groups: SampleGroups) -> Iterator[Block]:
    if not data.shown_features:
        return
    yield Block("heading", "The markers" if data.fitted.markers else "The best candidates, which are not markers")
    if names := data.shown_features[MAX_MARKERS_ON_FIRST_PAGE:]:
        yield page_tables.build_marker_table(data, sections, names)
    caption = (
        f"Each sample's value in the table's units (after normalisation, if any), "
        f"{sections.values_caption} A hollow point is a missing value, drawn where it was imputed."
    )
    yield create_figure("by_class", caption, marker_plots.draw_marker_values, data, groups)
    caption = "Each sample's standardised values: red is high, and blue is low."
    yield create_figure("heatmap", caption, marker_plots.draw_heatmap, data, groups)
    panel = data.marker_table.panel
    if any(candidate.score >= 0 for candidate in panel.candidates):
        is_forward = panel.is_repeatable and panel.settings.select.attention_cut == "top"
        definition = ": the proportion of the outcome's variance that it adds to those before it" if is_forward else ""
        caption = f"Each candidate's score{definition}. The markers, if any, are blue."
        yield create_figure("scores", caption, marker_plots.draw_scores, data)
    if data.marker_table.frequencies:
        caption = "How often each feature was selected when the pipeline was repeated in the folds. Markers are blue."
        yield create_figure("frequencies", caption, marker_plots.draw_frequencies, data)


def _build_performance_section(
    data: ReportData, sections: OutcomeSections[Any], evaluation: Evaluation
) -> Iterator[Block]:
    assert data.results is not None
    results, marker_count = data.results, len(data.fitted.markers)
    yield Block("heading", "Performance on held-out samples")
    if not marker_count:
        yield Block("text", "There is no panel. 'Formula' stands here for a formula on each fold's best candidates.")
    yield page_tables.build_model_table(evaluation, sections)
    if not results.batches.empty:
        yield page_tables.build_batch_table(results.batches, sections)
    if not results.layers.empty:
        yield page_tables.build_layer_table(data, results.layers, sections)
    yield from sections.build_performance_blocks(evaluation)
    if marker_count:
        yield from sections.build_decision_blocks(evaluation)
    if len(sizes := results.sizes[results.sizes.metric == sections.primary_metric]):
        caption = "A linear model on each fold's best candidates, by their number, with the 95 % interval."
        arguments = sizes, sections.primary_label, sections.chance_value, marker_count
        yield create_figure("panel_size", caption, draw_panel_sizes, *arguments)
    if marker_count:
        yield from page_tables.build_sample_size_table(evaluation, sections)


def _build_model_sections(data: ReportData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    details = data.get_model_details()
    yield Block("heading", "The formula in full")
    yield Block("code", _annotate_markers(format_formula(data.fitted), data))
    if len(details.coefficients) <= MAX_PRINTED_COEFFICIENTS:
        yield page_tables.build_coefficient_table(data, sections)
    else:
        yield Block("text", "The workbook's sheet 'Coefficients' has the coefficients with their intervals.")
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
    yield create_figure("kan_network", caption, model_plots.draw_kan_network, details.kan_edges, sections.output_names)
    yield Block("heading", "The decision tree")
    caption = (
        "The decision tree, from left to right, with thresholds in the table's units (after normalisation, if any). "
        "Each leaf has its prediction and its number of training samples."
    )
    yield create_figure("tree", caption, model_plots.draw_tree, data, sections.describe_leaf)
    if data.fitted.model.get_predictors().tree.compute_depth() > model_plots.MAX_TREE_DEPTH:
        yield Block("code", _annotate_markers(format_rules(data.fitted), data))


def _build_sample_section(data: ReportData, sections: OutcomeSections[Any], groups: SampleGroups) -> Iterator[Block]:
    yield Block("heading", "The samples")
    yield page_tables.build_participant_table(data.participants, sections.group_names)
    if data.column_adjustments:
        yield page_tables.build_adjustment_table(data)
    caption = "Principal components, with their proportion of the variance."
    if data.projection:
        caption += (
            " The autoencoder was trained to separate these very samples, and would do so even for noise: its "
            "embedding is no evidence of performance."
        )
    yield create_figure("pca", caption, marker_plots.draw_components, data, groups)
    if data.autoencoder:
        caption = "The autoencoder's loss during training."
        yield create_figure("training_loss", caption, model_plots.draw_losses, data.autoencoder)


def _build_input_section(data: ReportData) -> Iterator[Block]:
    lines = []
    if description := data.description:
        lines = [
            *map(str, description.log.decisions),
            *summarize_left_out(description.log.left_out, max_names=MAX_LISTED_NAMES),
        ]
    lines += summarize_training_set(data.training_set, MAX_LISTED_NAMES)
    if data.left_out:
        lines.append("The workbook's sheet 'Left out' lists every name.")
    yield Block("heading", "What was read")
    yield Block("text", "\n".join(lines))


def _annotate_markers(text: str, data: ReportData) -> str:
    """Put its annotation before each quoted feature id in `text`."""
    labels = {name: f"{label} ({name})" for name, label in data.labels.annotations.items() if label}
    replacements = {
        json.dumps(name, ensure_ascii=False): json.dumps(label, ensure_ascii=False) for name, label in labels.items()
    }
    return JSON_STRING_PATTERN.sub(lambda match: replacements.get(match[0], match[0]), text).strip()
