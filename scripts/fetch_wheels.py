"""Download the wheels of tools/wheels.txt, checked by their hashes, to tools/wheels/NAME.whl and NAME.LICENSE."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TOOL_DIRECTORY = Path(__file__).resolve().parent.parent / "tools"


def fetch_wheels(requirements_path: Path, output_directory: Path) -> None:
    """Write each wheel under its project's name, which the wrappers put on `PYTHONPATH`, and its licence beside it."""
    with tempfile.TemporaryDirectory() as download_directory:
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", f"--dest={download_directory}"]
        subprocess.run([sys.executable, "-m", "pip", "download", *flags, "-r", requirements_path], check=True)
        output_directory.mkdir(exist_ok=True)
        for path in Path(download_directory).iterdir():
            stem = output_directory / path.name.partition("-")[0].lower()
            with zipfile.ZipFile(path) as wheel:
                (licence_name,) = (name for name in wheel.namelist() if name.endswith("/LICENSE"))
                stem.with_suffix(".LICENSE").write_bytes(wheel.read(licence_name))
            stem.with_suffix(".whl").write_bytes(path.read_bytes())


if __name__ == "__main__":
    fetch_wheels(TOOL_DIRECTORY / "wheels.txt", TOOL_DIRECTORY / "wheels")
