"""The child process that grades one submission: a job on stdin, a JSON row on stdout."""

import json
import math
import os
import pickle
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bj_gym._inputs.blame import blame
from bj_gym._inputs.errors import InputError
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.python_file import is_python_source, split_source
from bj_gym.rules import rules_name

_GRACE_SECONDS = 5
_MAX_BYTES = 500_000_000


def main() -> None:
    file, options, seconds, scratch = pickle.load(sys.stdin.buffer)
    if hasattr(signal, "alarm"):  # The alarm ends this process even if its parent is killed.
        signal.alarm(math.ceil(seconds) + _GRACE_SECONDS)
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Keep the submission's prints out.
        print(json.dumps(_row(file, options, Path(scratch))), file=answer)


def _row(file: str, options: PolicyOptions, scratch: Path) -> dict[str, Any]:
    try:
        result = grade_round(bind(_in_private_copy(file, scratch), options))
    except BaseException as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return {"status": "error", "remark": (blame(error) or cause)[:300]}
    names = "regret", "ev", "agreement", "weighted_agreement", "env_id"
    return {name: getattr(result, name) for name in names} | {
        "status": "graded",
        "remark": "; ".join(
            filter(None, [result.unread, *result.warnings, *map(str, result.mistakes[:1])])
        ),
        "env_kwargs": result.env_kwargs | {"rules": rules_name(result.rules)},
        "rules": rules_name(result.rules),
    }


def _in_private_copy(file: str, scratch: Path) -> str:
    """Copy a Python submission's folder, change into the copy, and return the name to load.

    The copy protects the original from any files that the code writes. Submissions that are not
    Python code are loaded in place.
    """
    location, name = split_source(file)
    if not is_python_source(file) or Path(file).is_dir():
        return file
    path, is_file = Path(location).expanduser().absolute(), location.endswith(".py")
    if is_file and not path.is_file():
        return file
    folder, copy = path.resolve().parent if is_file else Path.cwd(), scratch / "submission"
    files = list(_files_in(folder))
    if sum(source.stat().st_size for source in files) > _MAX_BYTES:
        raise InputError(
            f"its folder has more than {_MAX_BYTES // 10**6} MB, which is too much to copy; "
            "move it to a folder of its own"
        )
    copy.mkdir()
    for source in files:
        target = copy / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    os.chdir(copy)
    return f"{path.resolve().name}:{name}" if is_file else file


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the files under `folder`, skipping hidden folders, linked folders and virtualenvs."""
    for path in folder.iterdir():
        if path.is_file():
            yield path
        elif path.is_dir() and not (
            path.name.startswith(".") or path.is_symlink() or (path / "pyvenv.cfg").exists()
        ):
            yield from _files_in(path)


if __name__ == "__main__":
    main()
