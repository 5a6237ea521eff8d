"""A directory of results. A manifest of digests tells our files from the user's, and from those that were edited."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

import msgspec

from aimarkerfinder.api.files import Content, check_outputs, commit_drafts, create_draft
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.formatting import format_names

MANIFEST_NAME = ".aimarkerfinder-files.json"


@dataclass(frozen=True)
class OutputDirectory:
    """The directory `path`. With `overwrite`, any file that has the name of a result may be replaced."""

    path: Path
    overwrite: bool

    def check(self, names: Iterable[str], inputs: Iterable[Path | None]) -> None:
        """Raise `InputError` if writing the files `names` would fail, or lose an input or a file of the user's."""
        names = list(names)
        check_outputs([self.path / name for name in names], inputs)
        unchanged = self._find_unchanged_files()
        foreign = [name for name in names if name not in unchanged and (self.path / name).exists(follow_symlinks=False)]
        if foreign and not self.overwrite:
            raise InputError(
                f"{self.path}: {format_names(foreign)} would be replaced, but no earlier run wrote them or they were "
                f"changed since. Choose another directory ({mark_option('out')}), move them, or allow it "
                f"({mark_option('overwrite')})."
            )

    def write(
        self, contents: Mapping[str, Content], result_names: Iterable[str], inputs: Iterable[Path | None]
    ) -> None:
        """Write `contents` by name. Remove our other files among `result_names`, which would pass for new results."""
        sources = {path.resolve() for path in inputs if path}
        self.check(contents, sources)
        digests = self._find_unchanged_files()
        stale = [name for name in result_names if name in digests and name not in contents]
        stale = [name for name in stale if (self.path / name).resolve() not in sources]
        with ExitStack() as stack:
            drafts = {name: stack.enter_context(create_draft(self.path / name, contents[name])) for name in contents}
            digests = {name: digest for name, digest in digests.items() if name not in stale}
            digests |= {name: _compute_digest(draft) for name, draft in drafts.items()}
            manifest = msgspec.json.encode(digests, order="sorted") + b"\n"
            # The manifest is removed last and appears first, so that it lists every file that a kill leaves.
            drafts = {MANIFEST_NAME: stack.enter_context(create_draft(self.path / MANIFEST_NAME, manifest))} | drafts
            commit_drafts(
                {self.path / name: draft for name, draft in drafts.items()}, [self.path / name for name in stale]
            )

    def _find_unchanged_files(self) -> dict[str, str]:
        """Return the digests of the files that the manifest lists and that still match it."""
        try:
            digests = msgspec.json.decode((self.path / MANIFEST_NAME).read_bytes(), type=dict[str, str])
        except (OSError, msgspec.DecodeError):
            return {}
        return {name: digest for name, digest in digests.items() if _has_digest(self.path / name, digest)}


def _has_digest(path: Path, digest: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _compute_digest(file) == digest


def _compute_digest(file: IO[bytes]) -> str:
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
