import gzip
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DATA, ROOT, evaluate_formula, read_tsv
from scipy.special import softmax

from aimarkerfinder.cli import main
from aimarkerfinder.cli.arguments.run import MAIN_FLAGS
from aimarkerfinder.config import STEP_BY_PARAMETER
from aimarkerfinder.config.classify import PREDICTOR_NAMES

SMALL, NEW = DATA / "small.tsv", DATA / "small_new_samples.tsv"
MODEL, PANEL = (ROOT / "tests/stored/v1" / name for name in ("model.json", "panel.json"))
STORED_COHORT = MODEL.with_name("cohort.tsv")
COMMAND = [sys.executable, "-m", "aimarkerfinder"]
HEAVY_LIBRARIES = {
    *("torch", "kan", "sklearn", "scipy", "statsmodels", "pandas", "pyarrow", "anndata", "h5py"),
    *("matplotlib", "typst", "jinja2", "xlsxwriter"),
}


def test_the_steps_give_what_run_gives(cli):
    table = [DATA / "spreadsheet.csv", "--class-column", "patient's status", "--classes", "case", "control"]
    validation_options = ["--folds", 3, "--repeats", 1]
    cli("run", *table, "--out", "run", "--seed", 5, "--steps", 30, "--tree-depth", 2, *validation_options)
    cli("prepare", *table, "--out", "cohort.tsv.gz")
    cli("augment", "cohort.tsv.gz", "--out", "training_set", "--seed", 5)
    cli("train", "training_set", "--out", "autoencoder", "--steps", 30)
    cli("select", "training_set", "autoencoder", "--out", "panel")
    cli("classify", "cohort.tsv.gz", "--panel", "panel", "--out", "model", "--formula", "formula", "--tree-depth", 2)
    cli("validate", "cohort.tsv.gz", "model", "--out", "validation", "--markers", "markers", *validation_options)
    for name in ("formula.txt", "markers.tsv", "validation.json"):
        assert Path(Path(name).stem).read_bytes() == Path("run", name).read_bytes()
    assert gzip.decompress(Path("cohort.tsv.gz").read_bytes()).startswith(b"sample\tclass\t")


def test_the_example_gives_its_planted_markers_in_any_process_and_thread_count(cli):
    cli("run", DATA / "example.tsv", "--out", "in_process", "--threads", 1, "--repeats", 1)
    command = [*COMMAND, "run", DATA / "example.tsv", "--out", "subprocess", "--threads", "3", "--repeats", "1"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "1", "OMP_NUM_THREADS": "3"})
    for path in Path("in_process").rglob("*.*"):
        assert path.read_bytes() == Path("subprocess", *path.parts[1:]).read_bytes(), path
    markers = read_tsv("in_process/markers.tsv")
    assert list(markers.columns[:4]) == ["rank", "feature", "selected", "score"]
    assert sorted(markers.feature[markers.confirmed == "yes"]) == (DATA / "example_planted.txt").read_text().split()


def test_an_empty_panel_is_a_result_in_every_step(cli):
    assert "No markers were found" in cli("run", DATA / "noise.tsv", "--out", ".", "--repeats", 1)
    assert json.loads(Path("summary.json").read_text())["verdict"] == "no signal"
    assert "No markers were found" in Path("formula.txt").read_text()
    assert "No markers were found" in cli("predict", "model.json", DATA / "noise.tsv", "--out", "p.tsv")
    assert read_tsv("p.tsv").predicted.isna().all()


@pytest.mark.parametrize("classifier", PREDICTOR_NAMES)
def test_one_sample_with_only_the_markers_predicts_as_in_the_full_table(cli, classifier):
    read_tsv(NEW).loc[[3], ["β-Ala", "sample", "5'-AMP $x"]].to_csv("one.csv", index=False)
    cli("classify", SMALL, "--features", "β-Ala, 5'-AMP $x", "--out", "model")
    cli("predict", "model", NEW, "--out", "all", "--classifier", classifier)
    cli("predict", "model", "one.csv", "--out", "one", "--classifier", classifier)
    alone, within = read_tsv("one").iloc[0], read_tsv("all").iloc[3]
    assert (alone["sample"], alone.predicted) == (within["sample"], within.predicted)
    assert alone.p_case == pytest.approx(within.p_case, abs=1e-12)


def test_the_written_formula_gives_what_predict_gives(cli):
    cli("classify", SMALL, "--features", "β-Ala", "M001", "--out", "model", "--formula", "formula")
    cli("predict", "model", NEW, "--out", "predicted")
    for (_, raw), predicted in zip(read_tsv(NEW).iterrows(), read_tsv("predicted").itertuples(), strict=True):
        variables = evaluate_formula(Path("formula").read_text(), raw)
        scores = {name: variables[name] for name in ("case", "control")}
        assert max(scores, key=scores.get) == predicted.predicted
        assert softmax(list(scores.values())) == pytest.approx([predicted.p_case, predicted.p_control], abs=5e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", MODEL, DATA / "noise.tsv"], "noise.tsv: the table lacks the feature(s) 'β-Ala'"),
        (["predict", SMALL, NEW], "small.tsv: this is not an AIMarkerFinder model"),
        (["run", "absent.tsv"], "absent.tsv: No such file"),
        (["run", SMALL, "--steps", "0"], "steps is 0"),
        (["run", SMALL, "--classes", "case"], "only one class"),
        (["run", SMALL, "--positive-class", "ill"], "there is no class 'ill'"),
        (["classify", DATA / "noise.tsv", "--panel", PANEL], "another cohort"),
        (["classify", STORED_COHORT, "--panel", PANEL, "--seed", "3"], "brings its own value of --seed"),
        (["validate", DATA / "noise.tsv", MODEL], "another cohort"),
        (["classify", SMALL, "--features", "M001", "--normalise", "ratios"], "a ratio needs two features"),
        (["classify", SMALL, "--features", "nothing"], "'nothing'"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(cli, arguments, message):
    assert message in cli(*arguments, "--out", "out", fails=True)
    assert not list(Path().iterdir())


def test_a_terminal_gets_a_progress_bar_and_a_log_gets_lines(cli):
    cli("augment", SMALL, "--out", "training_set")
    arguments = ["train", "training_set", "--out", "autoencoder"]
    assert cli(*arguments) == "Training the autoencoders\n"
    reader, terminal = pty.openpty()
    subprocess.run(
        [*COMMAND, *arguments], stdout=terminal, check=True, env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    )
    assert b"\rTraining the autoencoders:   0%" in os.read(reader, 4096)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["run", "--help"], {"numpy", "msgspec", "psutil", "aimarkerfinder.api", *HEAVY_LIBRARIES}),
        (["predict", MODEL, "new.tsv", "--out", "out"], HEAVY_LIBRARIES),
        (["predict", MODEL, NEW, "--out", "out"], HEAVY_LIBRARIES - {"pandas", "pyarrow", "scipy"}),
    ],
)
def test_light_commands_import_no_heavy_library(tmp_path, arguments, unused):
    read_tsv(NEW).drop(columns="class").to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "argparse" in imported
    assert not imported & unused


def test_the_help_of_run_starts_with_the_main_options_and_ends_with_the_networks(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    flags = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    assert set(flags[: len(MAIN_FLAGS)]) == set(MAIN_FLAGS)
    network_names = {name for name, step in STEP_BY_PARAMETER.items() if step == "train" or name.startswith("kan_")}
    assert {flag[2:].replace("-", "_") for flag in flags[-len(network_names) :]} == network_names


def test_a_table_may_come_through_a_pipe(tmp_path):
    command = [*COMMAND, "prepare", "/dev/stdin", "--out", tmp_path / "cohort"]
    subprocess.run(command, input=SMALL.read_bytes(), check=True, capture_output=True)
    assert (tmp_path / "cohort").read_bytes() == SMALL.read_bytes()
