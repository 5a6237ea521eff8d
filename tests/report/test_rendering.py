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
import pytest
from aimarkerfinder.report.outcomes import create_sections
from bs4 import BeautifulSoup
from helpers import AWKWARD_NAMES, DATA, ROOT, read_tsv

from aimarkerfinder.cli import main
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.report.files import PLOT_NAMES, REPORT_FILES
from aimarkerfinder.report.plots.canvas import BLUE, VERMILION
from aimarkerfinder.report.rendering import render_report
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


def read_tables(html):
    """Return each table's rows, by the first cell of its header."""
    tables = [
        [[cell.text for cell in row(["th", "td"])] for row in table("tr")]
        for table in BeautifulSoup(html, "html.parser")("table")
    ]
    return {rows[0][0]: rows for rows in reversed(tables)}


def read_svg_texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_first_page_gives_the_answer(directory, read_pdf_pages):
    first, *_ = pages = read_pdf_pages(directory / "report.pdf")
    auc = read_tsv(directory / "performance.tsv").query("model == 'formula' and metric == 'auc'").iloc[0]
    assert f"an AUC of {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f})" in first
    for text in ("10 markers were selected", "The classes differ", "lasso", "score(", "my table.tsv", *NAMES):
        assert text in first
    assert date.today().isoformat() in first
    for text in ("members = 16", "random seed 41", "3-fold", "Breiman", "at most 512 rows"):
        assert text in " ".join(pages)
    assert "⟦" not in " ".join(pages)


def test_run_writes_exactly_the_declared_files(directory):
    assert [name for name in REPORT_FILES if not (directory / name).exists()] == []
    assert {path.stem for path in directory.glob("figures/*")} == set(PLOT_NAMES)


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
    for name in ("markers", "held_out", "confusion", "embeddings", "overview/markers"):
        cells = re.split(r"[\t\n]", (directory / f"{name}.tsv").read_text())
        assert any(cell.startswith("'=") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)


def test_overview_has_plain_lines_with_marker_names(directory):
    verdict, markers, formula = (
        (directory / f"overview/{name}.tsv").read_text().splitlines() for name in ("verdict", "markers", "formula")
    )
    assert verdict[0] == "10 markers were selected."
    assert "an AUC of" in verdict[1]
    assert [len(line.split("\t")) for line in markers] == [4] * 11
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
    assert Path("overview/markers.tsv").read_text() == "Marker\tDirection\tConfirmed\n"


def test_continuous_report(create_report_data):
    data = create_report_data(simulate_continuous(45, 12, 2, 2.0).to_dataset(), is_validated=True)
    files, r2 = render_report(data, 1), data.results.get_estimate("formula", "r2")
    assert f"an R² of {r2.value:.2f} (" in files["overview/verdict.tsv"]
    assert {"Predicted against observed", "Prediction intervals"} <= read_svg_texts(files["figures/roc.svg"])
    assert "Correlation" in read_tables(files["report.html"])["No."][0]
    assert "AUC" not in files["report.html"].split("<img")[0]


def test_survival_report(create_report_data):
    data = create_report_data(simulate_survival(60, 12, 2, 1.5).to_dataset(), is_validated=True, horizon=12)
    files = render_report(data, 1)
    tables, coefficients = read_tables(files["report.html"]), data.fitted.model.predictors.formula.coefficients
    assert "a concordance of 0." in files["overview/verdict.tsv"]
    assert {"High risk", "Calibration at time 12"} <= read_svg_texts(files["figures/roc.svg"])
    assert sum(int(row[1]) for row in tables["Risk group"][1:]) == 60
    ratios = [float(row[3].split()[0]) for row in tables["Marker"][1:] if row[1]]
    assert ratios == pytest.approx(np.exp(coefficients[1:, 0]), rel=0.006)


def test_held_out_sites_and_layers(create_report_data, read_pdf_pages):
    dataset = simulate(48, 12, 4, 3).to_dataset()
    batches = ["site 10" if row < 12 and row % 2 else f"site {1 + row // 24}" for row in range(48)]
    layers = ["rna"] * 6 + ["protein"] * 6
    names = [f"{layer}:{name}" for layer, name in zip(layers, dataset.feature_ids, strict=True)]
    dataset = replace(dataset, design=StudyDesign(batches=batches), feature_layers=layers, feature_ids=names)
    files = render_report(create_report_data(dataset, is_validated=True, hold_out="batches", baselines="none"), 1)
    first, *_ = pages = read_pdf_pages(io.BytesIO(files["report.pdf"]))
    assert "whole batches (sites) that were held out" in first
    assert "'site 10' has only class 'case'" in first
    assert "overlap weights" in " ".join(pages)
    tables = read_tables(files["report.html"])
    assert [row[:2] for row in tables["Batch"][1:]] == [["site 1", "18"], ["site 2", "24"], ["site 10", "6"]]
    assert ["batch: site 10", "0", "6", "6"] in tables[""]
    assert "All features, by batch" in read_svg_texts(files["figures/pca.svg"])


def test_layers_show_what_each_adds(create_report_data):
    study = simulate(42, 12, 1, 4)
    layers = ["signal" if column == study.planted[0] or column < 3 else "noise" for column in range(12)]
    files = render_report(create_report_data(replace(study.to_dataset(), feature_layers=layers), is_validated=True), 1)
    assert "The best layer alone is 'signal'" in " ".join(files["verdict.txt"].split())
    assert {row[0]: row[-1] == "the best layer" for row in read_tables(files["report.html"])["Layer"][1:]} == {
        "signal": True,
        "noise": False,
    }


def test_one_feature_and_cjk_names_render(create_report_data):
    study = simulate(12, 1, 1).to_dataset()
    outcome = CategoricalOutcome(["对照" if name == "control" else "환자" for name in study.outcome.classes])
    files = render_report(
        create_report_data(replace(study, outcome=outcome, feature_ids=["葡萄糖"]), is_listed=True), 1
    )
    assert {"对照", "환자", "葡萄糖"} <= read_svg_texts(files["figures/by_class.svg"])


def test_version_1_model_is_described_by_its_own_method(cli, read_pdf_pages):
    optional = (
        f"--{name}={VERSION_1 / name}.{suffix}"
        for name, suffix in (("validation", "json"), ("description", "json"), ("autoencoder", "safetensors"))
    )
    cli("report", VERSION_1 / "cohort.tsv", VERSION_1 / "model.json", *optional, "--out", ".", "--threads", 1)
    text = " ".join(read_pdf_pages("report.pdf"))
    for expected in ("suite 0.1.0", "0.45 of the best three's mean", "clipped at ±4 SD", "without standard errors"):
        assert expected in text
    for unexpected in ("forward selection", "rescaled", "median log ratios"):
        assert unexpected not in text


def test_validation_of_another_model_is_refused(cli):
    cli("classify", VERSION_1 / "cohort.tsv", "--features", "M001", "--out", "model")
    arguments = VERSION_1 / "cohort.tsv", "model", "--validation", VERSION_1 / "validation.json", "--out", "out"
    assert "of another model" in cli("report", *arguments, fails=True)
    assert not Path("out").exists()
