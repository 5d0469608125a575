"""The process that grades one submission. Its job comes on standard input, and its row goes out."""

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
from bj_gym.loading.python_file import is_source, split_source
from bj_gym.rules import rules_name

_GRACE = 5
_MAX_BYTES = 500_000_000


def main() -> None:
    file, options, seconds, scratch = pickle.load(sys.stdin.buffer)
    if hasattr(signal, "alarm"):  # So that it ends even if whoever started it has been killed.
        signal.alarm(math.ceil(seconds) + _GRACE)
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What it prints is no part of its row.
        print(json.dumps(_row(file, options, Path(scratch))), file=answer)


def _row(file: str, options: PolicyOptions, scratch: Path) -> dict[str, Any]:
    try:
        found = grade_round(bind(_in_private_copy(file, scratch), options))
    except BaseException as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return {"status": "error", "remark": (blame(error) or cause)[:300]}
    names = "regret", "ev", "agreement", "weighted_agreement", "env_id"
    return {name: getattr(found, name) for name in names} | {
        "status": "graded",
        "remark": "; ".join(
            filter(None, [found.unread, *found.warnings, *map(str, found.mistakes[:1])])
        ),
        "env_kwargs": found.env_kwargs | {"rules": rules_name(found.rules)},
        "rules": rules_name(found.rules),
    }


def _in_private_copy(file: str, scratch: Path) -> str:
    """Python code may write beside itself, so it runs in a copy of its folder. Returns its name."""
    where, name = split_source(file)
    if not is_source(file) or Path(file).is_dir():
        return file
    path, is_file = Path(where).expanduser().absolute(), where.endswith(".py")
    if is_file and not path.is_file():
        return file
    folder, copy = path.resolve().parent if is_file else Path.cwd(), scratch / "submission"
    files = list(_files_in(folder))
    if sum(each.stat().st_size for each in files) > _MAX_BYTES:
        raise InputError(
            f"its folder has more than {_MAX_BYTES // 10**6} MB, which is too much to copy; "
            "move it to a folder of its own"
        )
    copy.mkdir()
    for each in files:
        target = copy / each.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(each, target)
    os.chdir(copy)
    return f"{path.resolve().name}:{name}" if is_file else file


def _files_in(folder: Path) -> Iterator[Path]:
    """All but those in hidden folders, linked folders and virtual environments."""
    for path in folder.iterdir():
        if path.is_file():
            yield path
        elif path.is_dir() and not (
            path.name.startswith(".") or path.is_symlink() or (path / "pyvenv.cfg").exists()
        ):
            yield from _files_in(path)


if __name__ == "__main__":
    main()
