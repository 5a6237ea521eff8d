"""Start and stop a real Galaxy."""

import os
import secrets
import shlex
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import yaml

ROOT = Path(__file__).resolve().parents[2]
GALAXY_VENV = ROOT / ".galaxy" / "galaxy"
PLANEMO = [str(Path(sys.executable).with_name("planemo")), "--config", str(ROOT / "planemo.yml")]
USER = "user@example.org"
STARTUP_TIMEOUT_SECONDS = 900
STOCK_TOOLS = ("tools/bundled/data_source/upload.xml", "tools/build_list_1.2.0.xml", "tools/extract_dataset.xml")


def find_galaxy_file(path: str) -> Path:
    """Return the file at `path` in the installed `galaxy` package."""
    return next(GALAXY_VENV.glob(f"lib/*/site-packages/galaxy/{path}"))


def write_dependencies(directory: Path) -> None:
    """Resolve the wrappers' `python` requirement to the suite's libraries, without the checkout's own package."""
    python = directory / "python" / "local"
    subprocess.run([ROOT / ".venv/bin/python", "-m", "venv", "--without-pip", python], check=True)
    libraries = next(ROOT.glob(".venv/lib/*/site-packages"))
    (next(python.glob("lib/*/site-packages")) / "libraries.pth").write_text(f"{libraries}\n")
    (python / "env.sh").write_text(f". {shlex.quote(str(python / 'bin/activate'))}\n")
    with suppress(FileExistsError):
        python.with_name("default").symlink_to("local")


def find_free_port(port: int = 0) -> int:
    """Return `port` if it is free, or any free port for 0."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        sys.exit(f"Port {port} can't be used ({error.strerror}). Choose another: make galaxy PORT=8081")


def create_database(path: Path) -> str:
    """Return the URL of an SQLite database in WAL mode, in which readers and the writer don't block each other."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    return f"sqlite:///{path}?isolation_level=IMMEDIATE&timeout=120"


def write_configuration(
    state_directory: Path, port: int, admin_key: str, tool_directory: Path, extra_settings: dict[str, Any]
) -> Path:
    """Write Galaxy's configuration files, and return the path of galaxy.yml."""
    stock_tools = "".join(f"<tool file={quoteattr(str(find_galaxy_file(path)))}/>" for path in STOCK_TOOLS)
    files = {
        "tools.xml": f"<toolbox>{stock_tools}<section id='aimarkerfinder' "
        f"name='AIMarkerFinder'><tool_dir dir={quoteattr(str(tool_directory))}/></section></toolbox>",
        # The defaults of these two call other hosts.
        "sheds.xml": "<tool_sheds/>",
        "tables.xml": "<tables/>",
        # Galaxy shows the HTML of other tools as plain text.
        "sanitize_allowlist.txt": "\n".join(f"aimarkerfinder_{name}" for name in ("run", "report")),
    }
    settings = {
        "data_dir": f"{state_directory}/data",
        "managed_config_dir": f"{state_directory}/data/config",
        "database_connection": create_database(state_directory / "galaxy.sqlite"),
        # Celery polls its queue, and would compete for the lock of the main database.
        "amqp_internal_connection": "sqlalchemy+" + create_database(state_directory / "queue.sqlite"),
        "galaxy_infrastructure_url": f"http://127.0.0.1:{port}",
        "id_secret": admin_key[::-1],
        "bootstrap_admin_api_key": admin_key,
        "log_level": "INFO",
        "tool_config_file": f"{state_directory}/tools.xml",
        "tool_sheds_config_file": f"{state_directory}/sheds.xml",
        "tool_data_table_config_path": f"{state_directory}/tables.xml",
        "sanitize_allowlist_file": f"{state_directory}/sanitize_allowlist.txt",
        "tool_dependency_dir": f"{state_directory}/dependencies",
        "dependency_resolvers": [{"type": "galaxy_packages", "versionless": True}],
        "container_resolvers": [{"type": "explicit"}],
        **dict.fromkeys(("conda_auto_init", "involucro_auto_init", "enable_mulled_containers"), False),
        "tool_training_recommendations": False,
        # With Celery, uploads and metadata don't each start a Python that loads Galaxy.
        "enable_celery_tasks": True,
        "metadata_strategy": "directory_celery",
        "check_job_script_integrity": False,
        "job_handler_monitor_sleep": 0.5,
        "workflow_monitor_sleep": 0.5,
        "job_config": {
            "runners": {"local": {"load": "galaxy.jobs.runners.local:LocalJobRunner", "workers": 2}},
            "execution": {"default": "local", "environments": {"local": {"runner": "local", "local_slots": 2}}},
        },
    }
    files["galaxy.yml"] = yaml.safe_dump({"galaxy": settings | extra_settings})
    for name, content in files.items():
        (state_directory / name).write_text(content + "\n")
    write_dependencies(state_directory / "dependencies")
    return state_directory / "galaxy.yml"


@contextmanager
def run_service(
    command: str, ready_message: str, config: Path, variable: str = "GALAXY_CONFIG_FILE"
) -> Iterator[subprocess.Popen[bytes]]:
    """Run one of Galaxy's programs until the block ends. It is ready when its log contains `ready_message`."""
    log = config.with_name(Path(command.split()[0]).name + ".log")
    path = f"{GALAXY_VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"VIRTUAL_ENV": str(GALAXY_VENV), "PATH": path, variable: str(config)}
    with log.open("w") as output:
        process = subprocess.Popen(
            command.split(), cwd=config.parent, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
        while ready_message not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{log.read_text()[-4000:]}\n`{command}` did not start.")
            time.sleep(0.5)
        yield process
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def run_galaxy(
    state_directory: Path, port: int = 0, tool_directory: Path = ROOT / "tools", **extra_settings: Any
) -> Iterator[tuple[str, str, subprocess.Popen[bytes]]]:
    """Yield the address, the administrator's key and the web server. Port 0 takes a free one."""
    port = find_free_port(port)
    state_directory.mkdir(mode=0o700, exist_ok=True)
    if not (state_directory / "key").exists():
        (state_directory / "key").write_text(secrets.token_hex(16))
    admin_key = (state_directory / "key").read_text()
    config = write_configuration(state_directory, port, admin_key, tool_directory, extra_settings)
    print("Starting Galaxy, which takes a minute or two.", flush=True)
    queues = "celery,galaxy.internal,galaxy.external"
    with ExitStack() as stack:
        web_process = stack.enter_context(run_service(f"galaxy-web -b 127.0.0.1:{port}", "Uvicorn running on", config))
        worker = f"celery --app galaxy.celery worker --pool threads --concurrency 2 --loglevel INFO --queues {queues}"
        stack.enter_context(run_service(worker, " ready.", config))
        yield f"http://127.0.0.1:{port}", admin_key, web_process
