"""The Tool Shed archive, and a local Tool Shed to install it from."""

import os
import secrets
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlparse

import requests
import yaml
from bioblend.toolshed import ToolShedInstance

from local.client import connect_single_user
from local.server import PLANEMO, ROOT, USER, find_free_port, find_galaxy_file, run_service

REPOSITORY = yaml.safe_load((ROOT / ".shed.yml").read_text())


def unpack_archive(directory: Path) -> Path:
    """Build the Tool Shed archive in `directory`, and return the directory that it is unpacked in."""
    subprocess.run([*PLANEMO, "shed_upload", "--tar_only", "--shed_target", "local", ROOT], cwd=directory, check=True)
    with tarfile.open(directory / "shed_upload.tar.gz") as archive:
        archive.extractall(directory / "archive", filter="data")
    return directory / "archive"


def qualify_tool_ids(workflow: str, shed_url: str, owner: str = REPOSITORY["owner"]) -> str:
    """Return `workflow` with full tool ids, without which Galaxy does not find tools from a Tool Shed."""
    document = yaml.safe_load(workflow)
    prefix = f"{urlparse(shed_url).netloc}/repos/{owner}/{REPOSITORY['name']}"
    for step in document["steps"].values():
        if step["tool_id"].startswith("aimarkerfinder_"):
            step["tool_id"] = f"{prefix}/{step['tool_id']}/{step['tool_version']}"
    return str(yaml.safe_dump(document, sort_keys=False))


@contextmanager
def run_tool_shed(state_directory: Path) -> Iterator[str]:
    """Yield the address of a Tool Shed that holds the suite."""
    port, key = find_free_port(), secrets.token_hex(16)
    url = f"http://127.0.0.1:{port}"
    settings = {
        **dict.fromkeys(("root_dir", "data_dir", "hgweb_config_dir", "new_file_path"), str(state_directory)),
        "database_connection": f"sqlite:///{state_directory}/shed.sqlite?isolation_level=IMMEDIATE",
        "file_path": f"{state_directory}/files",
        "model_cache_dir": f"{state_directory}/model_cache",
        "datatypes_config_file": str(find_galaxy_file("config/sample/datatypes_conf.xml.sample")),
        "tool_shed_url": url,
        "id_secret": key[::-1],
        "bootstrap_admin_api_key": key,
        "admin_users": USER,
    }
    state_directory.mkdir()
    (config := state_directory / "tool_shed.yml").write_text(yaml.safe_dump({"tool_shed": settings}))
    command = f"uvicorn --factory tool_shed.webapp.fast_factory:factory --host 127.0.0.1 --port {port}"
    with run_service(command, "Uvicorn running on", config, "TOOL_SHED_CONFIG_FILE"):
        account = {"email": USER, "username": REPOSITORY["owner"], "password": key}
        categories = [("categories", {"name": name, "description": name}) for name in REPOSITORY["categories"]]
        for endpoint, content in (*categories, ("users", account)):
            requests.post(f"{url}/api/{endpoint}", json=content, headers={"x-api-key": key}).raise_for_status()
        user_key = requests.get(f"{url}/api/authenticate/baseauth", auth=(USER, key)).json()["api_key"]
        create_command = [
            *PLANEMO,
            "shed_create",
            "--shed_target",
            f"{url}/",
            "--shed_key_from_env",
            "SHED_KEY",
            str(ROOT),
        ]
        subprocess.run(create_command, env=os.environ | {"SHED_KEY": user_key}, check=True)
        yield url


def install_repository(galaxy_url: str, shed_url: str) -> None:
    """Install the latest revision of the suite from the Tool Shed at `shed_url`, with its requirements."""
    name, owner = REPOSITORY["name"], REPOSITORY["owner"]
    revision = ToolShedInstance(shed_url).repositories.get_ordered_installable_revisions(name, owner)[-1]
    connect_single_user(galaxy_url)[0].toolshed.install_repository_revision(
        f"{shed_url}/",
        name,
        owner,
        revision,
        install_resolver_dependencies=True,
        new_tool_panel_section_label="AIMarkerFinder",
    )
