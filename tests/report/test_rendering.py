"""The report's files, opened with other libraries than those that wrote them."""

import base64
import io
import re
from dataclasses import replace
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import AWKWARD_NAMES, DATA, ROOT, read_tsv
from matplotlib.text import Text
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.cli import main
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.description import QcSamples
from aimarkerfinder.models.formula import evaluate_terms
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.report.collection import format_result_tables
from aimarkerfinder.report.files import PLOT_NAMES, REPORT_FILES
from aimarkerfinder.report.plots.canvas import BLUE, VERMILION
from aimarkerfinder.report.plots.samples import compute_components
from aimarkerfinder.report.rendering import Report
from aimarkerfinder.report.sections import create_sections
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

NAMES = [*AWKWARD_NAMES, "#read(`x`) *a*"]
VERSION_1 = ROOT / "tests/stored/v1"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    dataset = replace(simulate(36, 10, 4, 3, ("control", "=A1", "_$b$")).to_dataset(), feature_ids=NAMES)
    (directory / "my table.tsv").write_text(format_cohort_table(dataset))
    options = "--panel-rule fixed --repeats 1 --folds 3 --seed 41 --members 16 --forest-trees 10 --threads 1"
    assert (
        main(
            [
                "run",
                str(directory / "my table.tsv"),
                "--out",
                str(directory),
                "--positive-class",
                "=A1",
                *options.split(),
            ]
        )
        == 0
    )
    return directory


def read_report(data):
    """Return the tables by their first heading, the text and the report, without drawing a figure."""
    report = Report(data)
    blocks = report._document.blocks
    return (
        {block.rows[0][0]: block.rows for block in reversed(blocks) if block.rows},
        " ".join(block.text for block in blocks),
        report,
    )


def read_figure_texts(report, name):
    return {text.get_text().strip() for text in report.plot_figure(name).findobj(Text)}


def read_svg_texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_first_page_gives_the_answer(directory, read_pdf_pages):
    first, *_ = pages = read_pdf_pages(directory / "report.pdf")
    auc = read_tsv(directory / "performance.tsv").query("model == 'formula' and metric == 'auc'").iloc[0]
    assert f"an AUC of {auc.value:.2f} (95% interval {auc.low:.2f} to {auc.high:.2f};" in first
    for text in (
        "10 markers were selected",
        "The classes differ",
        "The best alternative",
        "score(",
        "ROC curve",
        "my table.tsv",
        *NAMES,
    ):
        assert text in first
    assert date.today().isoformat() in first
    for text in ("members = 16", "random seed 41", "3-fold", "Breiman", "at most 512 rows"):
        assert text in " ".join(pages)
    assert "⟦" not in " ".join(pages)
    main_page_count = next(index for index, page in enumerate(pages) if "Appendix" in page)
    assert main_page_count <= 4
    assert not any("decision tree" in page.lower() or "KAN" in page for page in pages[:main_page_count])


def test_run_writes_exactly_the_declared_files(directory):
    absent = {Path(name).stem for name in REPORT_FILES if not (directory / name).exists()}
    assert absent == {"run_order", "layer_correlations"}
    assert {path.stem for path in directory.glob("figures/*")} == set(PLOT_NAMES) - absent


def test_the_workbook_has_the_features_and_no_sheet_without_rows(directory):
    sheets, features = pd.read_excel(directory / "results.xlsx", None), read_tsv(directory / "features.tsv")
    assert list(features.columns) == ["feature", "effect", "low", "high", "p_value", "fdr"]
    assert sheets["Features"].p_value.tolist() == pytest.approx(features.p_value.tolist(), rel=1e-5)
    assert len(features) == len(NAMES)
    assert not any(sheet.empty for sheet in sheets.values())


def test_held_out_classes_follow_from_their_cut_offs(directory):
    rows = read_tsv(directory / "held_out.tsv").query("model in ['formula', 'forest']")
    ratios = rows.filter(regex="^p_") / rows.filter(regex="^cutoff_").to_numpy()
    assert ratios.idxmax(axis=1).str.removeprefix("p_").tolist() == rows.predicted.str.removeprefix("'").tolist()


def test_html_numbers_its_figures_and_tables_and_links_its_sections(directory):
    page = BeautifulSoup((directory / "report.html").read_text(), "html.parser")
    labels = [caption.strong.text for caption in page("figcaption")]
    for kind, tag in (("Figure", "img"), ("Table", "table")):
        expected = [f"{kind} {number}." for number in range(1, len(page(tag)) + 1)]
        assert [label for label in labels if label.startswith(kind)] == expected
    assert [(link["href"], link.text) for link in page.nav("a")] == [(f"#{h['id']}", h.text) for h in page("h2")]


def test_names_stay_text_in_the_page_the_figures_and_the_workbook(directory):
    page = BeautifulSoup((directory / "report.html").read_text(), "html.parser")
    assert set(NAMES) <= {cell.text for cell in page("td")}
    assert not page(["b", "script"])
    assert all(tag.get("src", tag.get("href")).startswith(("data:", "#")) for tag in page.select("[src], [href]"))
    embedded = [base64.b64decode(image["src"].partition(",")[2]) for image in page("img")]
    for name in ("scores", "by_class", "heatmap", "frequencies", "kan_curves"):
        assert (svg := (directory / f"figures/{name}.svg").read_bytes()) in embedded
        assert set(NAMES) <= read_svg_texts(svg)
    book = openpyxl.load_workbook(directory / "results.xlsx")
    for sheet in ("Markers", "Calculator", "Coefficients", "Contributions"):
        assert set(NAMES) <= {cell.value for row in book[sheet] for cell in row if cell.data_type == "s"}


def test_result_tables_escape_spreadsheet_formulas(directory):
    for name in ("markers", "features", "held_out", "confusion", "embeddings", "overview/markers"):
        cells = re.split(r"[\t\n]", (directory / f"{name}.tsv").read_text())
        assert any(cell.startswith("'=") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)


def test_overview_has_plain_lines_with_marker_names(directory):
    verdict, markers, formula = (
        (directory / f"overview/{name}.tsv").read_text().splitlines() for name in ("verdict", "markers", "formula")
    )
    assert verdict[0] == "10 markers were selected."
    assert "an AUC of" in verdict[2]
    assert verdict[-1].startswith("'Confirmed' means")
    assert formula[-1].startswith("z(marker) is")
    assert [len(line.split("\t")) for line in markers] == [7] * 11
    assert "*z(β-Ala)" in " ".join(formula)
    assert not any(line.startswith(("#", '"')) for line in verdict + markers + formula)


def test_tree_leaves_count_every_training_sample(directory):
    counts = re.findall(r"n = (\d+)<", (directory / "figures/tree.svg").read_text())
    assert sum(map(int, counts)) == 36


@pytest.mark.parametrize("classes", [("control", "AD"), ("control", "tumour")])
def test_colours_follow_the_role_and_not_the_alphabet(create_report_data, classes):
    data = create_report_data(simulate(20, 2, 1, classes=classes).to_dataset(), is_listed=True)
    legend = create_sections(data.fitted).group_samples(data.training_set.dataset.outcome).create_legend()
    assert [(line.get_label(), line.get_color()) for line in legend] == [("control", BLUE), (classes[1], VERMILION)]


def test_empty_panel_shows_no_formula(cli, read_pdf_pages):
    cli("run", DATA / "noise.tsv", "--out", ".", "--no-validate", "--threads", 1)
    text = " ".join(read_pdf_pages("report.pdf"))
    assert "No markers were found" in text
    assert "score(" not in text
    assert "AUC" not in text
    assert read_tsv("overview/markers.tsv").Candidate.tolist() == read_tsv("markers.tsv").feature[:6].tolist()


def test_continuous_report(create_report_data):
    data = create_report_data(simulate_continuous(45, 12, 2, 2.0).to_dataset(), is_validated=True, baselines="none")
    (tables, text, report), r2 = read_report(data), data.results.get_estimate("formula", "r2")
    assert f"an R² of {r2.value:.2f} (" in text
    assert {"Predicted against observed", "Prediction intervals"} <= read_figure_texts(report, "roc")
    slope = data.features.set_index("feature").effect[data.fitted.markers[0]]
    assert float(tables["No."][1][3].split()[0]) == pytest.approx(slope, rel=0.01)
    assert set(format_result_tables(data)) == {"performance", "held_out", "markers"}


def test_survival_report(create_report_data):
    dataset = simulate_survival(60, 12, 2, 1.5).to_dataset()
    dataset = replace(dataset, outcome=replace(dataset.outcome, times=150 * dataset.outcome.times))
    data = create_report_data(dataset, is_validated=True, horizon=1825, baselines="none")
    tables, text, report = read_report(data)
    assert "Log-rank test: p" in text
    assert "Proportional hazards:" in text
    assert tables["Risk group"][0][3] == "Without the event at time 1825"
    subject_counts = [row[1] for row in tables["Risk group"][1:]]
    assert sum(map(int, subject_counts)) == 60
    assert {"At risk", "High risk", "Calibration at time 1825", *subject_counts} <= read_figure_texts(report, "roc")
    terms = evaluate_terms(
        data.fitted.model.predictors.formula.terms, data.fitted.scaler.transform(data.fitted.normalize_markers(dataset))
    )
    fit = PHReg(dataset.outcome.times, terms, dataset.outcome.events).fit()
    ratios = [list(map(float, re.findall(r"[\d.]+", row[2]))) for row in tables["Marker"][1:]]
    assert ratios == pytest.approx(np.exp(np.column_stack([fit.params, fit.conf_int()])), rel=0.05)


def test_held_out_sites_give_their_range_and_an_interval_for_a_new_site(create_report_data):
    batches = ["site 10" if row < 12 and row % 2 else f"site {1 + row // 24}" for row in range(72)]
    dataset = replace(simulate(72, 12, 4, 1).to_dataset(), design=StudyDesign(batches=batches))
    data = create_report_data(dataset, is_validated=True, hold_out="batches", baselines="none", significance=1)
    tables, text, report = read_report(data)
    aucs, (_, low, high) = (
        data.results.batches.query("metric == 'auc'").value,
        data.results.get_estimate("formula", "auc"),
    )
    assert f"interval for a new site {low:.2f} to {high:.2f}" in text
    assert f"ranged in AUC from {aucs.min():.2f} to {aucs.max():.2f}, sensitivity from" in text
    assert low < aucs.min() < aucs.max() <= high
    assert [row[:2] for row in tables["Site"][1:]] == [
        ["site 1", "18"],
        ["site 2", "24"],
        ["site 3", "24"],
        ["site 10", "6"],
    ]
    assert tables["Site"][-1][2] == "only class 'case'"
    assert "By batch" in read_figure_texts(report, "pca")


def test_a_baseline_that_detects_the_batch_is_compared_within_batches(create_report_data):
    dataset = simulate(90, 12, 1, 1.2).to_dataset()
    is_second = (dataset.outcome.labels == 0) ^ (np.arange(90) % 9 == 0)
    values = dataset.values * np.where(is_second[:, None] & (np.arange(12) % 2 == 0), 30, 1)
    dataset = replace(dataset, values=values, design=StudyDesign(batches=list(map(str, is_second))))
    data = create_report_data(dataset, is_validated=True, significance=1, normalise="none")
    tables, text, _ = read_report(data)
    pooled, within = (
        data.results.get_estimate("covariates_only", metric).value for metric in ("auc", "auc_within_batches")
    )
    assert (pooled > 0.8, within) == (True, 0.5)
    assert tables["Model"][0][:4] == ["Model", "AUC", "Within batches", "Difference"]
    assert "The outcome differs by batch" in text


def test_layers_have_their_sample_counts_and_one_comparison(create_report_data):
    study = simulate(48, 12, 2, 3)
    layers = ["rna" if column == study.planted[0] or column < 2 else "protein" for column in range(12)]
    layers[study.planted[1]] = "protein"
    dataset = study.to_dataset()
    values = np.where((np.arange(48) < 8)[:, None] & (np.array(layers) == "rna"), np.nan, dataset.values)
    names = [f"{layer}:{name}" for layer, name in zip(layers, dataset.feature_ids, strict=True)]
    data = create_report_data(
        replace(dataset, values=values, feature_layers=layers, feature_ids=names), is_validated=True
    )
    tables, text, report = read_report(data)
    rows = {row[0]: row for row in tables["Layer"][1:]}
    assert {layer: row[1] for layer, row in rows.items()} == {"protein": "48", "rna": "40"}
    best = max(rows, key=lambda layer: data.results.get_estimate(f"layer:{layer}", "auc_difference").value)
    assert f"The best layer alone, '{best}', reached {rows[best][4].split()[0]}" in text
    assert not any("layer" in row[0].lower() for row in tables["Model"])
    correlation = stats.spearmanr(*values[:, study.planted].T, nan_policy="omit").statistic
    assert f"{correlation:.2f}" in read_figure_texts(report, "layer_correlations")


def test_qc_samples_are_projected_as_the_samples_are(create_report_data, describe):
    dataset = simulate(30, 12, 2, 3).to_dataset()
    dataset = replace(dataset, design=StudyDesign(run_order=[str(2 * row) for row in range(30)]))
    qc_samples = QcSamples(["QC1", "QC2"], dataset.feature_ids, dataset.values[:2], StudyDesign(run_order=["5", "71"]))
    data = create_report_data(dataset, description=describe(dataset, qc_samples=qc_samples), normalise="pqn")
    components, rows = compute_components(data), map(data.training_set.dataset.sample_ids.index, dataset.sample_ids[:2])
    assert components.qc_scores == pytest.approx(components.scores[list(rows)])
    qc_line = Report(data).plot_figure("run_order").axes[0].lines[-1]
    assert (list(qc_line.get_xdata()), list(qc_line.get_ydata())) == ([5, 71], list(components.qc_scores[:, 0]))


def test_a_long_first_page_still_fits_one_page(create_report_data, describe, read_pdf_pages):
    dataset = simulate(40, 16, 16, 2).to_dataset()
    description = describe(
        dataset, DecisionLog(cautions=[f"Caution {number} " + "is long " * 20 for number in range(9)])
    )
    report = Report(create_report_data(dataset, is_listed=True, description=description))
    first, second, *_ = read_pdf_pages(io.BytesIO(report.render_files()["report.pdf"]))
    assert "Figure 1." in first
    assert "Figure 1." not in second
    fragment = BeautifulSoup(report.render_first_page(), "html.parser")
    assert (len(fragment("img")), len(fragment("table")), fragment("body")) == (1, 1, [])


def test_one_feature_and_cjk_names_render(create_report_data):
    study = simulate(12, 1, 1).to_dataset()
    outcome = CategoricalOutcome(["对照" if name == "control" else "환자" for name in study.outcome.classes])
    data = create_report_data(replace(study, outcome=outcome, feature_ids=["葡萄糖"]), is_listed=True)
    assert {"对照", "환자", "葡萄糖"} <= read_svg_texts(Report(data).render_files()["figures/by_class.svg"])


def test_version_1_model_is_not_described_by_the_current_method(cli, read_pdf_pages):
    optional = (
        f"--{name}={VERSION_1 / name}.{suffix}"
        for name, suffix in (("validation", "json"), ("description", "json"), ("autoencoder", "safetensors"))
    )
    cli("report", VERSION_1 / "cohort.tsv", VERSION_1 / "model.json", *optional, "--out", ".", "--threads", 1)
    text = " ".join(read_pdf_pages("report.pdf"))
    for expected in ("suite 0.1.0", "the method of version 0.1.0", "score_cut = 0.45", "clipped at ±4 SD"):
        assert expected in text
    for unexpected in ("forward selection", "rescaled"):
        assert unexpected not in text


def test_validation_of_another_model_is_refused(cli):
    cli("classify", VERSION_1 / "cohort.tsv", "--features", "M001", "--out", "model")
    arguments = VERSION_1 / "cohort.tsv", "model", "--validation", VERSION_1 / "validation.json", "--out", "out"
    assert "of another model" in cli("report", *arguments, fails=True)
    assert not Path("out").exists()
