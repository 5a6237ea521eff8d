from pathlib import Path

from helpers import DATA, ROOT, read_tsv

SMALL = [DATA / "small.tsv", "model.json"]
VERSION_1 = ROOT / "tests/stored/v1"
QUICK = ["--folds", 3, "--repeats", 1, "--baselines", "none", "--threads", 1]


def test_parts_merge_to_the_result_of_one_job(cli):
    cli("run", SMALL[0], "--out", ".", "--no-validate", "--no-report", "--kan-steps", 2, "--forest-trees", 10)
    cli("validate", *SMALL, *QUICK, "--out", "whole")
    for part in "12":
        cli("validate", *SMALL, *QUICK, "--part", f"{part}/2", "--out", part)
    cli("merge", *SMALL, "2", "1", "--out", "merged", "--performance", "performance")
    assert Path("merged").read_bytes() == Path("whole").read_bytes()
    assert read_tsv("performance").query("model == 'formula' and metric == 'auc'").value.item() > 0.9
    assert "numbers [2, 2]" in cli("merge", *SMALL, "2", "2", "--out", "out", fails=True)
    cli("validate", *SMALL, *QUICK, "--folds", 4, "--part", "4/4", "--out", "other")
    assert "different settings" in cli("merge", *SMALL, "1", "other", "--out", "out", fails=True)
    assert "Ask merge" in cli("validate", *SMALL, "--part", "1/2", "--out", "out", "--sizes", "sizes", fails=True)


def test_a_users_own_list_is_validated_only_if_it_was_chosen_elsewhere(cli):
    cli("classify", SMALL[0], "--features", "β-Ala", "--kan-steps", 2, "--forest-trees", 10, "--out", "model")
    arguments = ["validate", SMALL[0], "model", "--out", "out", "--markers", "markers", *QUICK]
    assert "--chosen-elsewhere" in cli(*arguments, fails=True)
    assert "formula" in cli(*arguments, "--chosen-elsewhere")
    assert read_tsv("markers").feature.tolist() == ["β-Ala"]


def test_a_selection_that_cannot_be_repeated_is_not_validated(cli):
    error = cli("validate", VERSION_1 / "cohort.tsv", VERSION_1 / "model.json", "--out", "out", fails=True)
    assert "Select again" in error
    assert not Path("out").exists()


def test_in_galaxy_an_error_names_the_role_of_a_file_and_not_its_path(cli, monkeypatch):
    monkeypatch.setenv("GALAXY_SLOTS", "1")
    error = cli("validate", SMALL[0], DATA / "small_panel.json", "--out", "out", fails=True)
    assert error.startswith("Model: this file holds an aimarkerfinder panel")
