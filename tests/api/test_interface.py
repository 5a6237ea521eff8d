"""read_study, run_analysis and load_model, against the command line."""

import io
import json
from contextlib import chdir, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv
from matplotlib.figure import Figure

import aimarkerfinder as amf
from aimarkerfinder.cli import main
from aimarkerfinder.cli.wording import format_flag
from aimarkerfinder.exceptions import use_option_format
from aimarkerfinder.simulation import simulate

FAST_SETTINGS = {"members": 8, "steps": 10, "forest_trees": 10, "kan_restarts": 1, "kan_steps": 3}
VALIDATION_SETTINGS = {"folds": 3, "repeats": 1, "baselines": "none"}
COHORT = simulate(samples=80, features=30, markers=3, shift=2.5)
VALUES = pd.DataFrame(COHORT.values, pd.Index([f"s{row}" for row in range(80)], name="sample"), COHORT.features).round(
    3
)
SHEET = pd.DataFrame({"diagnosis": COHORT.classes, "age": np.random.default_rng(0).integers(30, 80, 80)}, VALUES.index)
TRAINING, NEW = VALUES[:60], VALUES[60:]


def format_flags(settings):
    return [text for name, value in settings.items() for text in (format_flag(name), str(value))]


def assert_same_table(actual, expected):
    pd.testing.assert_frame_equal(actual.replace("", np.nan), expected, check_dtype=False, rtol=1e-3)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The example of the manual, beside the same job on the command line."""
    directory, settings = tmp_path_factory.mktemp("example"), FAST_SETTINGS | VALIDATION_SETTINGS
    with chdir(directory), redirect_stdout(io.StringIO()) as output:
        TRAINING.to_excel("table.xlsx")
        SHEET[:60].to_csv("sheet.csv")
        study = amf.read_study("table.xlsx", samples="sheet.csv", class_column="diagnosis")
        result = amf.run_analysis(study, panel_size=5, **settings)
        with use_option_format(format_flag):
            result.write_files("results")
        assert not output.getvalue()
        arguments = ["table.xlsx", "--samples", "sheet.csv", "--class-column", "diagnosis", "--panel-size", "5"]
        assert main(["run", *arguments, *format_flags(settings), "--threads", "1", "--out", "expected"]) == 0
    return SimpleNamespace(directory=directory, study=study, result=result)


def test_python_writes_the_files_of_the_command(example):
    def read_files(name):
        paths = (example.directory / name).rglob("*.*")
        return {path.relative_to(example.directory / name): path.read_bytes() for path in paths}

    actual, expected = read_files("results"), read_files("expected")
    assert actual.keys() == expected.keys() >= {Path("features.tsv"), Path("report.pdf")}
    assert [name for name in expected if actual[name] != expected[name]] == []


@pytest.mark.parametrize("name", ["markers", "features", "performance", "held_out"])
def test_each_table_is_that_of_its_file(example, name):
    expected = read_tsv(example.directory / "expected" / f"{name}.tsv")
    assert_same_table(getattr(example.result, name), expected)


def test_a_notebook_gets_the_first_page_the_figures_and_the_decisions(example):
    result = example.result
    assert result.model.markers[0] in result._repr_html_()
    assert result.model.markers[0] in repr(result)
    assert isinstance(figure := result.plot_figure("roc"), Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(amf.InputError, match="'roc'"):
        result.plot_figure("rock")
    stored = json.loads((example.directory / "expected/summary.json").read_text())["decisions"]
    assert [decision.topic for decision in result.decisions] == [decision["topic"] for decision in stored]
    assert "class to detect" in {item.topic for item in result.decisions} - {
        item.topic for item in example.study.decisions
    }


def test_a_loaded_model_predicts_and_scores_as_the_command_does(cli, example):
    model_path = example.directory / "results/model.json"
    model, labelled = amf.load_model(model_path), NEW.join(SHEET.diagnosis)
    labelled.to_csv("new.csv")
    names = ("performance", "confusion", "shift", "contributions")
    cli("predict", model_path, "new.csv", "--out", "predictions", *format_flags({name: name for name in names}))
    evaluation = model.evaluate(labelled)
    for name in (*names, "predictions"):
        assert_same_table(getattr(evaluation, name), read_tsv(name))
    for new_samples in ("new.csv", NEW[model.markers], anndata.AnnData(NEW), NEW.T):
        pd.testing.assert_frame_equal(model.predict(new_samples), evaluation.predictions)


@pytest.mark.parametrize(
    ("tables", "samples"),
    [
        (TRAINING, SHEET[:60]),
        (TRAINING.T, SHEET.diagnosis[:60]),
        (TRAINING.join(SHEET.diagnosis).reset_index(), None),
        (anndata.AnnData(TRAINING, obs=SHEET[:60]), None),
    ],
)
def test_tables_in_memory_read_as_their_files(example, tables, samples):
    study = amf.read_study(tables, samples=samples, class_column="diagnosis")
    assert study.dataset.fingerprint == example.study.dataset.fingerprint
    pd.testing.assert_frame_equal(study.values, TRAINING)
    assert study.samples["class"].tolist() == SHEET.diagnosis[:60].tolist()


def test_a_dict_names_the_layers():
    layers = {"rna": TRAINING.iloc[:, :15], "protein": TRAINING.iloc[:, 15:]}
    assert amf.read_study(layers, samples=SHEET[:60], class_column="diagnosis").dataset.layer_names == [
        "protein",
        "rna",
    ]


def test_a_column_can_be_included_when_reading_or_afterwards(example):
    study = amf.read_study(TRAINING, samples=SHEET[:60], class_column="diagnosis", include="age")
    expected = amf.run_analysis(study, validate=False, **FAST_SETTINGS)
    actual = amf.run_analysis(example.study, validate=False, include="age", **FAST_SETTINGS)
    assert "age" in expected.model.markers
    assert actual.model.formula == expected.model.formula
    assert actual.performance.empty


def test_a_result_never_overwrites_its_input(example, tmp_path):
    TRAINING.join(SHEET.diagnosis).to_csv(tmp_path / "markers.tsv", sep="\t")
    result = amf.run_analysis(amf.read_study(tmp_path / "markers.tsv"), validate=False, **FAST_SETTINGS)
    with pytest.raises(amf.InputError, match="this is an input"):
        result.write_files(tmp_path, report=False, overwrite=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: amf.read_study(COHORT.values), "tables has the type ndarray"),
        (lambda _: amf.read_study(TRAINING, class_colum="diagnosis"), "Did you mean 'class_column'"),
        (lambda _: amf.read_study(TRAINING, samples_in="lines"), "samples_in is 'lines'"),
        (lambda _: amf.read_study(TRAINING, panel_size=5), "Pass it to run_analysis"),
        (lambda _: amf.run_analysis(TRAINING), "Give the result of read_study"),
        (lambda study: amf.run_analysis(study, covariates=["age"]), "Pass it to read_study"),
        (lambda study: amf.run_analysis(study, panel_size=0), "panel_size is 0"),
        (lambda study: amf.run_analysis(study, threads=0), "threads is 0"),
    ],
)
def test_a_bad_argument_is_named(example, call, message):
    with pytest.raises(amf.InputError, match=message):
        call(example.study)
