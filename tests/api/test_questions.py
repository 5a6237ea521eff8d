"""One stop asks all open questions, and what was decided reaches every front end."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aimarkerfinder as amf
from aimarkerfinder.cli.field_labels import get_field_label

FAST_FLAGS = ["--members", 8, "--steps", 10, "--forest-trees", 10, "--kan-restarts", 1, "--no-validate", "--no-report"]
ANSWERS = ["--drop-unmatched", "--normalise", "none", "--positive-class", "north"]


@pytest.fixture(autouse=True)
def write_study(cli):
    """Most features rise with the class, neither class names a control, and the sheet lacks two samples."""
    rng, is_north = np.random.default_rng(0), np.arange(96) < 48
    values = 0.5 * rng.normal(size=(96, 65))
    values[:, :52] += np.outer(is_north, rng.uniform(0.5, 1, 52))
    frame = pd.DataFrame(np.exp(rng.normal(4, 1, 65) + values).round(2)).add_prefix("analyte")
    frame.index = pd.Index([f"s{row}" for row in rng.permutation(96)], name="sample")
    frame.to_csv("table.csv")
    pd.DataFrame({"class": np.where(is_north, "north", "south")}, frame.index)[1:-1].to_csv("sheet.csv")


def test_run_asks_all_questions_at_once_and_one_rerun_settles_them(cli, monkeypatch):
    arguments = ["run", "table.csv", "--out", "out", "--samples", "sheet.csv", "--prevalence", 0.1, *FAST_FLAGS]
    with monkeypatch.context() as patch:
        patch.delattr("aimarkerfinder.pipeline.fitting.train_autoencoders")
        message = cli(*arguments, fails=True)
        patch.setenv("GALAXY_SLOTS", "1")
        lead = cli(*arguments, fails=True).partition(". ")[0]
    assert "3 questions" in message
    assert all(flag in message for flag in ANSWERS if flag.startswith("--"))
    assert all(
        f'"{label}"' in lead for label in (get_field_label("drop_unmatched"), "Normalisation", "Class to detect")
    )
    assert not Path("out").exists()
    printed = cli(*arguments, *ANSWERS)
    summary = json.loads(Path("out/summary.json").read_text())
    assert {"normalisation", "class to detect"} <= {decision["topic"] for decision in summary["decisions"]}
    assert all(f"{item['topic'].capitalize()}: {item['value']}" in printed for item in summary["decisions"])
    assert all(caution["text"] in printed for caution in summary["cautions"])


def test_python_asks_with_parameter_names():
    with pytest.raises(amf.OpenQuestionsError, match=" drop_unmatched") as stop:
        amf.read_study("table.csv", samples="sheet.csv")
    assert [question.setting for question in stop.value.questions] == ["drop_unmatched", "normalise"]
    study = amf.read_study("table.csv", samples="sheet.csv", drop_unmatched=True)
    with pytest.raises(amf.OpenQuestionsError) as stop:
        amf.run_analysis(study, prevalence=0.1)
    assert {question.setting for question in stop.value.questions} == {"normalise", "positive_class"}
    assert not study.description.log.questions


def test_each_step_asks_for_its_own_options(cli):
    assert "--normalise" not in cli("prepare", "table.csv", "--samples", "sheet.csv", "--out", "cohort", fails=True)
    cli("prepare", "table.csv", "--samples", "sheet.csv", "--out", "cohort", *ANSWERS[:1])
    assert "--normalise" in cli("augment", "cohort", "--out", "training_set", fails=True)
    message = cli("classify", "cohort", "--features", "analyte0", "--prevalence", 0.1, "--out", "model", fails=True)
    assert "--positive-class" in message
