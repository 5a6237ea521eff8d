"""A real Galaxy on 127.0.0.1 with this checkout's tools. The Makefile runs it with planemo's Python."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from local import client, shed
from local.pulsar import run_pulsar
from local.server import GALAXY_VENV, PLANEMO, ROOT, USER, run_galaxy

REPORT_DIRECTORY = ROOT / ".galaxy" / "test-reports"


def serve_examples(options: Namespace, _: Path) -> int:
    """Serve the tools, the workflows and the example until interrupted."""
    with run_galaxy(ROOT / ".galaxy" / "state", options.port, single_user=USER) as (url, _key, web_process):
        print(f"Galaxy has the workflows and the example at {client.load_examples(url)}\nCtrl+C stops it.", flush=True)
        return web_process.wait()


def run_planemo_test(path: Path, flags: list[str], report_stem: Path) -> bool:
    """Return whether the tests of `path` pass, and print why any failed, which planemo does not."""
    html_report, json_report = (report_stem.with_suffix(suffix) for suffix in (".html", ".json"))
    json_report.unlink(missing_ok=True)
    command = [*PLANEMO, "test", str(path), *flags, f"--test_output={html_report}", f"--test_output_json={json_report}"]
    exit_status = subprocess.run(command, cwd=ROOT, check=False).returncode
    for result in json.loads(json_report.read_text())["tests"] if json_report.exists() else []:
        if (data := result["data"])["status"] != "success":
            print(result["id"], data.get("output_problems"), data.get("execution_problem"), sep="\n", flush=True)
    return exit_status == 0


def run_pytest(path: Path, url: str, markers: str) -> bool:
    """Return whether the tests in `path` that match `markers` pass, in Galaxy's Python."""
    command = [str(GALAXY_VENV / "bin" / "python"), "-m", "pytest", str(path), "-m", markers]
    return subprocess.run(command, env=os.environ | {"GALAXY_URL": url}, check=False).returncode == 0


def run_tests(options: Namespace, temporary_directory: Path) -> int:
    """Lint the unpacked Tool Shed archive, and run tests of tools, workflows and users' journeys on it."""
    tool_directory = shed.unpack_archive(temporary_directory)
    lint_command = [*PLANEMO, "lint", "--report_level=warn", f"--skip_file={ROOT / '.lint_skip'}", str(tool_directory)]
    subprocess.run(lint_command, check=True)
    REPORT_DIRECTORY.mkdir(exist_ok=True)
    galaxy = run_galaxy(
        temporary_directory / "galaxy", tool_directory=tool_directory, single_user=USER, admin_users=USER
    )
    # A job's start is mostly imports on one core, so two tests run at a time.
    with ThreadPoolExecutor(2) as executor, galaxy as (url, admin_key, _):
        user_key = client.connect_single_user(url)[0].key
        flags = [f"--galaxy_url={url}", f"--galaxy_admin_key={admin_key}", f"--galaxy_user_key={user_key}"]
        flags += ["--no_shed_install", "--test_timeout=900"]

        def run_test(path: Path) -> bool:
            if path.is_relative_to("tests"):
                return run_pytest(path, url, options.markers)
            installed_path = tool_directory / path.relative_to("tools") if path.is_relative_to("tools") else path
            return run_planemo_test(installed_path, flags, REPORT_DIRECTORY / path.name)

        results = executor.map(run_test, options.paths)
        failed_paths = [str(path) for path, passed in zip(options.paths, results, strict=True) if not passed]
    print(f"Failed: {', '.join(failed_paths)}" if failed_paths else "All tests passed.")
    return 1 if failed_paths else 0


def run_workflow(options: Namespace, temporary_directory: Path) -> int:
    """Run the main workflow on a table."""
    workflow = client.WORKFLOW_PATH.read_text()
    settings: dict[str, Any] = {"single_user": USER, "admin_users": USER}
    with ExitStack() as stack:
        if options.conda:
            # With a Tool Shed, its installation alone must provide the requirements.
            resolver = {"type": "conda", "prefix": str(options.conda.resolve()), "auto_install": not options.shed}
            settings["dependency_resolvers"] = [resolver | {"ensure_channels": "conda-forge", "auto_init": False}]
        if options.pulsar:
            settings["job_config"] = stack.enter_context(run_pulsar(temporary_directory / "pulsar"))
        if options.shed:
            shed_url = stack.enter_context(shed.run_tool_shed(temporary_directory / "shed"))
            shed_list = temporary_directory / "sheds.xml"
            shed_list.write_text(f"<tool_sheds><tool_shed name='local' url='{shed_url}/'/></tool_sheds>")
            (tool_directory := temporary_directory / "no tools").mkdir()
            settings["tool_sheds_config_file"], workflow = str(shed_list), shed.qualify_tool_ids(workflow, shed_url)
        else:
            tool_directory = shed.unpack_archive(temporary_directory)
        url, _, _ = stack.enter_context(
            run_galaxy(temporary_directory / "galaxy", tool_directory=tool_directory, **settings)
        )
        if options.shed:
            shed.install_repository(url, shed_url)
        client.run_workflow(url, workflow, options.table, options.out)
    return 0


def run_browser_tests(options: Namespace, temporary_directory: Path) -> int:
    """Run the browser tests, and save their screenshots."""
    from local.browser import run_scenarios

    with run_galaxy(temporary_directory / "galaxy", single_user=USER) as (url, _, _):
        run_scenarios(url, options.out)
    return 0


def write_shed_workflows(options: Namespace, _: Path) -> int:
    """Write the workflows for tools that were installed from a Tool Shed."""
    options.out.mkdir(parents=True, exist_ok=True)
    for path in ROOT.glob("workflows/*.gxwf.yml"):
        (options.out / path.name).write_text(shed.qualify_tool_ids(path.read_text(), options.shed_url))
    return 0


COMMANDS = {
    "serve": serve_examples,
    "test": run_tests,
    "run": run_workflow,
    "browse": run_browser_tests,
    "workflows": write_shed_workflows,
}


def main() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    parsers = {name: subparsers.add_parser(name, help=function.__doc__) for name, function in COMMANDS.items()}
    parsers["serve"].add_argument("--port", type=int, default=8080)
    parsers["test"].add_argument("paths", type=Path, nargs="+", help="in tools/, workflows/ and tests/galaxy_server/")
    parsers["test"].add_argument("--markers", default="not slow", help="pytest's marker expression")
    parsers["run"].add_argument("table", type=Path)
    parsers["run"].add_argument("--shed", action="store_true", help="install the tools from a local Tool Shed")
    parsers["run"].add_argument("--pulsar", action="store_true", help="run the jobs on a local Pulsar server")
    parsers["run"].add_argument("--conda", type=Path, metavar="PREFIX", help="resolve the requirements with this conda")
    parsers["workflows"].add_argument("shed_url")
    for name in ("run", "browse", "workflows"):
        parsers[name].add_argument("--out", type=Path, required=True, metavar="DIR")
    options = parser.parse_args()
    # Exit through the context managers, which stop Galaxy.
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="galaxy-") as temporary_directory:
        return COMMANDS[options.command](options, Path(temporary_directory))


if __name__ == "__main__":
    sys.exit(main())
