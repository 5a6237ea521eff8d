"""A Pulsar server, to which Galaxy sends every input and from which it fetches every output."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from local.server import ROOT, find_free_port, run_service, write_dependencies

SERVER_CONFIGURATION = """[server:main]
host = 127.0.0.1
port = {port}

[app:main]
paste.app_factory = pulsar.web.wsgi:app_factory
app_config = %(here)s/app.yml
"""


@contextmanager
def run_pulsar(state_directory: Path) -> Iterator[dict[str, Any]]:
    """Yield Galaxy's job configuration."""
    port, token = find_free_port(), secrets.token_hex(16)
    state_directory.mkdir()
    write_dependencies(state_directory / "dependencies")
    settings = {
        "private_token": token,
        "staging_directory": f"{state_directory}/staging",
        "persistence_directory": f"{state_directory}/persisted",
        "tool_dependency_dir": f"{state_directory}/dependencies",
        "dependency_resolution": {"resolvers": [{"type": "galaxy_packages", "versionless": True}]},
        "conda_auto_init": False,
    }
    (state_directory / "app.yml").write_text(yaml.safe_dump(settings))
    (state_directory / "server.ini").write_text(SERVER_CONFIGURATION.format(port=port))
    with run_service(
        f"{ROOT}/.galaxy/pulsar/bin/pulsar-serve server.ini", "Booting worker", state_directory / "server.ini"
    ):
        remote = {"url": f"http://127.0.0.1:{port}/", "private_token": token, "default_file_action": "transfer"}
        yield {
            "runners": {
                "local": {"load": "galaxy.jobs.runners.local:LocalJobRunner"},
                "pulsar": {"load": "galaxy.jobs.runners.pulsar:PulsarRESTJobRunner"},
            },
            "execution": {
                "default": "pulsar",
                "environments": {
                    "local": {"runner": "local"},
                    "pulsar": {"runner": "pulsar", "dependency_resolution": "remote", **remote},
                },
            },
            "tools": [{"class": "local", "environment": "local"}],
        }
