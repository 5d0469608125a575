"""A copy of a Python submission's folder, which protects the original from what the code writes."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from bj_gym._inputs.errors import InputError
from bj_gym.loading.python_file import is_python_source, split_source

_MAX_BYTES = 500_000_000


def check_can_copy(submissions: Sequence[str]) -> None:
    """Refuse a folder that cannot be copied, since that is no fault of the submissions in it."""
    for folder in dict.fromkeys(filter(None, map(_folder_of, submissions))):
        sizes = {path: path.stat().st_size for path in _files_in(folder)}
        if sum(sizes.values()) > _MAX_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            raise InputError(
                f"each Python submission runs in a copy of its folder, but {folder} has more than "
                f"{_MAX_BYTES // 10**6} MB; move its largest file, {largest}, "
                "or move the submissions to a folder of their own"
            )


def make_copy(submission: str, copy: Path) -> str | None:
    """Copy the submission's folder, and return its name there; or None if it needs no copy."""
    if (folder := _folder_of(submission)) is None:
        return None
    for source in _files_in(folder):
        target = copy / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        # `recording_reads` ignores a path in bytes, so an earlier marks file is no input.
        shutil.copyfile(os.fsencode(source), target)
    location, name = split_source(submission)
    is_file = location.endswith(".py")
    return f"{Path(location).expanduser().resolve().name}:{name}" if is_file else submission


def _folder_of(submission: str) -> Path | None:
    if not is_python_source(submission) or Path(submission).is_dir():
        return None
    location = split_source(submission)[0]
    if not location.endswith(".py"):
        return Path.cwd()
    path = Path(location).expanduser()
    return path.resolve().parent if path.is_file() else None


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the readable files, skipping hidden folders, linked folders and virtualenvs."""
    for path in (path for path in folder.iterdir() if os.access(path, os.R_OK)):
        if path.is_file():
            yield path
        elif path.is_dir() and not (
            path.name.startswith(".") or path.is_symlink() or (path / "pyvenv.cfg").exists()
        ):
            yield from _files_in(path)
