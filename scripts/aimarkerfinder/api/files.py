"""Write a set of files without mixing them with earlier ones, and never over an input."""

import gzip
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from aimarkerfinder.exceptions import InputError

# A large file is an iterable of chunks.
Content = str | bytes | Iterable[str | bytes | memoryview]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise `InputError`, before the work starts, if an output is unwritable, repeated or one of `inputs`."""
    sources, targets = [path for path in inputs if path and path.exists()], set[Path]()
    for path in filter(None, outputs):
        if _is_stream(path):
            continue
        target = path.resolve()
        if target.is_dir():
            raise InputError(f"{path}: this is a directory. Name a file to write.")
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"{path}: this is an input, and would be overwritten. Choose another name for the output.")
        if target in targets:
            raise InputError(f"{path}: two outputs have this name. Give each its own.")
        targets.add(target)
        directory = next(parent for parent in target.parents if parent.exists())
        if not directory.is_dir() or not os.access(directory, os.W_OK):
            raise InputError(f"{path}: '{directory}' is not a directory that you can write to. Choose another path.")


def write_outputs(contents: Mapping[Path, Content]) -> None:
    """Write all `contents`, or restore the earlier state if that fails."""
    with ExitStack() as stack:
        drafts = {}
        for path, content in contents.items():
            if _is_stream(path):
                with path.open("ab") as stream:
                    _write_content(stream, path, content)
            else:
                drafts[path] = stack.enter_context(create_draft(path, content))
        commit_drafts(drafts)


@contextmanager
def create_draft(path: Path, content: Content) -> Iterator[IO[bytes]]:
    """Write `content` to an anonymous file beside `path`. The operating system deletes it if the process is killed."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _open_anonymous_file(target) as draft:
        _write_content(draft, path, content)
        draft.seek(0)
        yield draft


def commit_drafts(drafts: Mapping[Path, IO[bytes]], stale_paths: Iterable[Path] = ()) -> None:
    """Give each of `drafts` its path, and remove `stale_paths`. An exception restores the earlier files.

    The earlier files are all removed, in reverse order, before the first new one appears. So a kill leaves files of
    only one generation. The first of `drafts` exists whenever another file does, and the last only with all others.
    """
    targets = {path.resolve(): draft for path, draft in drafts.items()}
    paths = list(targets)
    removed_paths = [*reversed(paths[1:]), *stale_paths, *paths[:1]]
    with ExitStack() as open_files, ExitStack() as rollback:
        for path in filter(Path.exists, removed_paths):
            # The open file keeps the content for the rollback.
            rollback.callback(_publish_file, open_files.enter_context(path.open("rb")), path)
            path.unlink()
        for path, draft in targets.items():
            rollback.callback(path.unlink, missing_ok=True)
            _publish_file(draft, path)
        rollback.pop_all()


def _open_anonymous_file(target: Path) -> IO[bytes]:
    try:
        # Unlike tempfile's, this file has the user's default permissions, which a hard link keeps.
        return os.fdopen(os.open(target.parent, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    except (AttributeError, OSError):
        file = _get_part_path(target).open("w+b")
        _get_part_path(target).unlink()
        return file


def _get_part_path(target: Path) -> Path:
    """Return the same name in every run, so that a rerun removes what a killed one left."""
    return target.with_name(f".{target.name}.part")


def _write_content(file: IO[bytes], path: Path, content: Content) -> None:
    """Write text as UTF-8, and compress it if `path` ends in .gz."""
    chunks = iter([content] if isinstance(content, str | bytes) else content)
    first_chunk = next(chunks, b"")
    is_compressed = path.suffix == ".gz" and isinstance(first_chunk, str)
    try:
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if is_compressed else nullcontext(file) as stream:
            for chunk in itertools.chain([first_chunk], chunks):
                stream.write(chunk.encode() if isinstance(chunk, str) else chunk)
        file.flush()
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def _publish_file(file: IO[bytes], path: Path) -> None:
    """Make the complete content of the open `file` appear at `path` in one system call."""
    part_path = _get_part_path(path)
    try:
        # With a directory descriptor, which an absolute path ignores, os.link follows the link in /proc.
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except OSError:
        # Only a file that was opened with O_TMPFILE can be linked. NFS and macOS lack that flag.
        file.seek(0)
        with part_path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        part_path.replace(path)
    finally:
        part_path.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Devices and pipes are written to, not replaced; so is /dev/stdout where the shell redirected it to a file."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()
