"""The one way to write a file, and the check that an output replaces nothing that it should not."""

import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bj_gym._inputs.errors import InputError

RUN_RECORD = "run.json"
PARTIAL = ".bj-gym-*.partial"
"""A file while it is being written. Only a kill leaves one behind."""


def write_file(path: Path, content: str | bytes) -> None:
    """Whenever the process dies or the disk fills, `path` is either as it was or complete."""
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
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def check_outputs(paths: Iterable[Path], suffixes: Sequence[str], inputs: Iterable[object]) -> None:
    """Check where results will go, before the work. `inputs` are whatever may name a file read."""
    sources = [Path(source).expanduser() for source in inputs if isinstance(source, str | Path)]
    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--out must end in {' or '.join(suffixes)}, but is {path}")
        if path.is_dir():
            raise InputError(f"--out must be a file, but {path} is a folder")
        if path.resolve().name.lower() == RUN_RECORD:
            raise InputError(f"--out cannot be {path}: that name is kept for a run's record")
        for source in sources:
            with suppress(OSError):
                if path.samefile(source):
                    raise InputError(f"--out would replace the input {source}; choose another name")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: {folder} is not a folder that may be written")
