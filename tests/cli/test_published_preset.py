"""The published preset from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import DATA, create_dataset, evaluate_formula, read_tsv
from scipy.special import softmax

from aimarkerfinder.io.cohort_table import format_cohort_table

QUICK = ["--preset", "published", "--least-rows", 200, "--steps", 200, "--learning-rate", 0.01, "--rounds", 2]
QUICK += ["--kan-restarts", 4, "--kan-steps", 2, "--forest-trees", 30, "--grid-tree-seeds", 2, "--precision", "single"]
QUICK += ["--threads", 1]


def test_a_cpu_run_gives_the_papers_tables_and_does_not_validate_unasked(cli):
    cli("run", DATA / "small.tsv", "--out", ".", "--device", "cpu", *QUICK)
    assert not Path("performance.tsv").exists()
    markers = read_tsv("markers.tsv")
    assert markers.feature[0] in ("β-Ala", "5'-AMP $x")
    assert markers.score.is_monotonic_decreasing
    assert markers["round"].min() == 1
    assert ((markers.selected == "yes") == (markers.up_to_knee == "yes")).all()
    assert read_tsv("variance.tsv").embedding[0] > read_tsv("variance.tsv").table[0]
    assert set(json.loads(Path("summary.json").read_text())["tuned"]["forest"]) > {"n_estimators"}
    cli("predict", "model.json", DATA / "small_new_samples.tsv", "--out", "predicted")
    variables = evaluate_formula(Path("formula.txt").read_text(), read_tsv(DATA / "small_new_samples.tsv").iloc[0])
    assert softmax([variables["case"], variables["control"]])[0] == pytest.approx(
        read_tsv("predicted").p_case[0], abs=1e-4
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_run_validates_unasked(cli):
    cli("run", DATA / "small.tsv", "--out", ".", "--no-report", *QUICK, "--threads", 2)
    assert read_tsv("performance.tsv").query("metric == 'auc'").set_index("model").value["formula"] > 0.8


def test_the_papers_comparisons_are_held_out(cli):
    noise = create_dataset(np.random.default_rng(0).random((60, 40)), np.arange(60) % 2)
    Path("noise").write_text(format_cohort_table(noise))
    cli("run", "noise", "--out", "out", "--validate", "--folds", 3, "--no-report", *QUICK)
    aucs = read_tsv("out/performance.tsv").query("metric == 'auc'").set_index("model").value
    assert {"svm_embedding", *(f"{name}_all_features" for name in ("svm", "forest", "tree", "kan"))} < set(aucs.index)
    assert aucs.max() < 0.75


def test_a_panel_that_the_stopping_rule_empties_is_not_blamed_on_noise(cli):
    printed = cli("run", DATA / "small.tsv", "--out", ".", "--least-score", 100, "--no-validate", *QUICK)
    verdict = " ".join(Path("verdict.txt").read_text().split())
    assert "no score exceeded 100" in printed
    assert "no score exceeded 100" in verdict
    assert "noise" not in verdict
