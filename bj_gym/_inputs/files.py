"""Reads text files, writes files atomically, and checks output paths."""

import glob
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bj_gym._inputs.errors import InputError

MAX_FILE_BYTES = 100_000
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # in order, unless a byte-order mark names one
RUN_RECORD = "run.json"
PARTIAL = ".bj-gym-*.partial"
"""The name pattern of a file that is being written. Only a killed process leaves one behind."""
_files_read: list[set[str]] = []  # a set for each `recording_reads` that is under way


def read_text(path: str | os.PathLike[str], most_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a text file in UTF-8, UTF-16 or a Western code page, and normalise its line ends."""
    from bs4 import UnicodeDammit  # Imported lazily, since its detectors take 13 MB.

    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise InputError(f"{path} is too large; the limit is {most_bytes:,} bytes")
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file atomically: after a crash or a full disk, it is either unchanged or complete."""
    target = path.resolve()
    partial = target.with_name(PARTIAL.replace("*", secrets.token_hex(4)))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        _replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, target: Path) -> None:
    """Windows cannot replace a file while another process reads it, so wait for up to 10 s."""
    for _ in range(100 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(0.1)
    partial.replace(target)


def file_identity(path: Path) -> tuple[int, int]:
    """The device and inode of a file, which are the same for every path to it."""
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def recording_reads() -> Iterator[None]:
    """Record each file that is opened for reading, even by a user's code, for `check_not_input`."""
    _add_audit_hook()
    _files_read.append(set())
    try:
        yield
    finally:
        _files_read.pop()


@cache
def _add_audit_hook() -> None:
    def note_read(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _files_read and isinstance(arguments[0], str | os.PathLike):
            path, _, flags = arguments
            if not flags & os.O_WRONLY:
                with suppress(OSError):
                    _files_read[-1].add(os.path.abspath(path))  # noqa: PTH100

    sys.addaudithook(note_read)


def check_not_input(path: Path, named: Iterable[str] = ()) -> None:
    """Reject an output path that is one of the files in `named`, or a file that has been read."""
    for source in [*named, *(name for read in _files_read for name in tuple(read))]:
        with suppress(OSError):
            if path.samefile(source):
                raise InputError(f"--out would replace the input {source}; choose another name")


def check_outputs(paths: Iterable[Path], suffixes: Sequence[str], inputs: list[object]) -> None:
    """Validate output paths before any work is done.

    `inputs` holds any arguments that may name an input file, which must not be overwritten.
    """
    names = [os.path.expanduser(name) for name in _names_in(inputs)]  # noqa: PTH111 - never raises
    sources = names + [match for name in names for match in glob.glob(name, recursive=True)]  # noqa: PTH207
    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--out must end in {' or '.join(suffixes)}, but is {path}")
        if path.is_dir():
            raise InputError(f"--out must be a file, but {path} is a folder")
        if path.resolve().name.lower() == RUN_RECORD:
            raise InputError(f"--out cannot be {path}: that name is reserved for a run's record")
        check_not_input(path, sources)
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: {folder} is not a writable folder")


def _names_in(given: object) -> list[str]:
    """List the possible file names in nested options, such as `rules=mine.json` or `ppo=a,b`."""
    if is_dataclass(given):
        given = vars(given)
    if isinstance(given, dict | list):
        parts = given.values() if isinstance(given, dict) else given
        return [name for part in parts for name in _names_in(part)]
    text = str(given or "")
    return [text, text.partition("=")[2].strip(), *re.split("[=,]", text)]
