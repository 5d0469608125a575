"""Writes a Minari dataset atomically.

HDF5 crashes on a full disk, so a child process writes the dataset. It writes to a hidden folder,
which is moved into place on success.
"""

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from filelock import FileLock

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import PARTIAL
from bj_gym._system.extras import require

_ROOT_ENV_VAR = "MINARI_DATASETS_PATH"


class Contents(NamedTuple):
    dataset_id: str
    episodes: list[dict[str, Any]]
    env_id: str
    env_kwargs: dict[str, Any]
    metadata: dict[str, Any]  # further arguments for Minari


def check_dataset_id(dataset_id: str) -> None:
    """Raise an error if the dataset's name is invalid for Minari or is already taken."""
    require("minari", "minari", "h5py")
    from minari.storage import get_dataset_path

    is_id = re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9]\d*)", str(dataset_id), re.ASCII)
    # Minari mistakes any folder named "data" for the contents of a dataset.
    if not is_id or "data" in dataset_id.split("/"):
        raise InputError(
            "a dataset's name is like blackjack/basic-v0, with two letters or more before each "
            f"slash, not {short_repr(dataset_id)}"
        )
    if get_dataset_path(dataset_id).exists():
        raise InputError(
            f"the dataset {dataset_id} exists; choose another name, or delete it with minari"
        )


def store(contents: Contents) -> Any:
    """Write the dataset in a child process, and return it as loaded by Minari."""
    import minari

    root, name = minari.storage.get_dataset_path(), Path(contents.dataset_id)
    with _staging_folder(root) as stage:
        process = subprocess.run(
            [sys.executable, "-P", "-c", f"import {__name__} as storage; storage.write()"],
            input=pickle.dumps(contents),
            capture_output=True,
            env=os.environ | {_ROOT_ENV_VAR: str(Path(stage).resolve())},
        )
        if process.returncode:
            raise InputError(f"cannot write the dataset in {root}: {_failure_reason(process)}")
        check_dataset_id(contents.dataset_id)
        new = next(part for part in (*name.parents[::-1], name) if not (root / part).exists())
        Path(stage, new).rename(root / new)
    return minari.load_dataset(contents.dataset_id)


@contextmanager
def _staging_folder(root: Path) -> Iterator[str]:
    """Create a hidden folder that is locked while in use, and remove any left by killed runs."""
    for lock in root.glob(f"{PARTIAL}/.lock"):
        with suppress(OSError), FileLock(lock).acquire(blocking=False):
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(".partial", ".bj-gym-", root) as stage,
        FileLock(Path(stage, ".lock")),
    ):
        yield stage


def _failure_reason(process: "subprocess.CompletedProcess[bytes]") -> str:
    text = process.stderr.decode(errors="replace")
    if number := re.search(r"[Ee]rrno (?:= )?(\d+)", text):
        return os.strerror(int(number[1]))
    last_line = text.strip().rpartition("\n")[2][:200]
    return last_line or f"the writing process exited with code {process.returncode}"


def write() -> None:
    """Write the dataset that is pickled on stdin. This is the child process's entry point."""
    import minari
    from minari.data_collector import EpisodeBuffer

    dataset_id, episodes, env_id, env_kwargs, metadata = pickle.load(sys.stdin.buffer)
    buffers = [EpisodeBuffer(id=index, **episode) for index, episode in enumerate(episodes)]
    minari.create_dataset_from_buffers(
        dataset_id, buffers, env=gymnasium.make(env_id, **env_kwargs), **metadata
    )
