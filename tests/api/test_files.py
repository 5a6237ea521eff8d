import gzip
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from helpers import DATA

from aimarkerfinder.api.files import write_outputs
from aimarkerfinder.api.output_directory import MANIFEST_NAME, OutputDirectory

SMALL = DATA / "small.tsv"
RUN = ["run", SMALL, "--out", "out", "--no-report", "--forest-trees", 10, "--threads", 1]


def read_directory(directory="."):
    return {str(path): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("output", ["table", "link", "absent/../table", "hard_link"])
def test_an_input_is_never_overwritten(cli, output):
    shutil.copy(SMALL, "table")
    Path("link").symlink_to("table")
    Path("hard_link").hardlink_to("table")
    assert "would be overwritten" in cli("prepare", "table", "--out", output, fails=True)
    assert Path("table").read_bytes() == SMALL.read_bytes()


def test_no_output_is_written_if_one_cannot_be(cli):
    Path("file").touch()
    assert "not a directory" in cli("prepare", SMALL, "--out", "out", "--summary", "file/summary", fails=True)
    assert not Path("out").exists()


@pytest.fixture(params=["with O_TMPFILE", "without O_TMPFILE"])
def file_system(request, monkeypatch):
    if request.param == "without O_TMPFILE":
        # What a kernel without the flag sees of it.
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)
    return request.param


@pytest.mark.parametrize("failing_name", ["new", "second"])
def test_a_failed_commit_restores_every_file(tmp_path, monkeypatch, failing_name):
    for name in ("first", "second"):
        (tmp_path / name).write_text(f"old {name}")
    expected, link = read_directory(tmp_path), os.link

    def interrupt_once(source, target, **options):
        if target.name == failing_name:
            monkeypatch.setattr(os, "link", link)
            raise KeyboardInterrupt
        link(source, target, **options)

    monkeypatch.setattr(os, "link", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        write_outputs({tmp_path / name: "new content" for name in ("first", "new", "second")})
    assert read_directory(tmp_path) == expected


@pytest.mark.usefixtures("file_system")
def test_a_failure_within_a_stream_changes_no_file(tmp_path):
    def generate_chunks():
        yield "a line"
        raise OSError(28, "No space left on device")

    (tmp_path / "first").write_text("old")
    with pytest.raises(OSError, match="second"):
        write_outputs({tmp_path / "first": "new", tmp_path / "second": generate_chunks()})
    assert read_directory(tmp_path) == {str(tmp_path / "first"): b"old"}


@pytest.mark.usefixtures("file_system")
def test_chunks_are_joined_compressed_and_given_the_default_permissions(tmp_path):
    write_outputs({tmp_path / "text.gz": iter(["β\n", "b\n"]), tmp_path / "bytes.gz": [b"a", memoryview(b"b")]})
    (tmp_path / "reference").touch()
    assert gzip.decompress((tmp_path / "text.gz").read_bytes()).decode() == "β\nb\n"
    assert (tmp_path / "bytes.gz").read_bytes() == b"ab"
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def write_until_killed(directory, contents, result_names, step):
    """Write in a child process that is killed before its file operation number `step`. Return whether it was."""
    if not (child_id := os.fork()):
        counter = itertools.count()

        def kill_at_step(event, _):
            if event in ("open", "os.remove", "os.link", "os.rename") and next(counter) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(kill_at_step)
            directory.write(contents, result_names, [])
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child_id, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_leaves_one_generation_and_allows_a_rerun(tmp_path, file_system):
    old = dict.fromkeys(["markers", "stale", "summary"], "old")
    new, states = dict.fromkeys(["markers", "figures/added", "summary"], "new"), set()

    def read_results(path):
        files = (file for file in path.rglob("*") if file.is_file() and file.name != MANIFEST_NAME)
        return {str(file.relative_to(path)): file.read_text() for file in files}

    for step in itertools.count():
        directory = OutputDirectory(tmp_path / str(step), overwrite=False)
        directory.write(old, old | new, [])
        if not write_until_killed(directory, new, old | new, step):
            break
        results = read_results(directory.path)
        if file_system == "without O_TMPFILE":
            results = {name: text for name, text in results.items() if not name.endswith(".part")}
        assert results.items() <= old.items() or results.items() <= new.items()
        assert "summary" not in results or results in (old, new)
        states.add(frozenset(results.items()))
        directory.write(new, old | new, [])
        assert read_results(directory.path) == new
    assert read_results(directory.path) == new
    assert len(states) == len(old) + len(new) + 1


def test_a_users_file_is_replaced_only_with_overwrite(cli):
    Path("out").mkdir()
    Path("out/markers.tsv").write_text("the user's")
    assert "--overwrite" in cli(*RUN, "--no-validate", fails=True)
    assert read_directory() == {"out/markers.tsv": b"the user's"}
    cli(*RUN, "--no-validate", "--overwrite")
    assert Path("out/markers.tsv").read_text().startswith("rank")


def test_a_rerun_removes_only_its_own_unchanged_files(cli):
    Path("out").mkdir()
    Path("out/results.xlsx").write_text("the user's")
    cli(*RUN, "--repeats", 1, "--folds", 3, "--baselines", "none")
    Path("out/confusion.tsv").write_text("edited")
    cli(*RUN, "--no-validate")
    assert not Path("out/performance.tsv").exists()
    assert (Path("out/results.xlsx").read_text(), Path("out/confusion.tsv").read_text()) == ("the user's", "edited")
    Path("out/formula.txt").write_text("annotated")
    assert "'formula.txt' would be replaced" in cli(*RUN, "--no-validate", fails=True)
