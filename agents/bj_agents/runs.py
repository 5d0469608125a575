"""Run folders: `run.json`, the model files and the TensorBoard logs."""

import json
import os
import platform
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO

from bj_agents.learner import Learner
from bj_agents.settings import Settings, make_settings
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, as_float, as_int

FORMAT = 1
RECORD = "run.json"
LOGS = "tensorboard"
_MODEL_FILES = ("model.zip", "model.npz", "bettor.zip")
_LIBRARIES = ("bj-gym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Point:
    """A point on the regret curve."""

    steps: int
    seconds: float
    regret: float


@dataclass
class Run:
    folder: Path
    settings: Settings
    finished: bool = False
    seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)

    @classmethod
    def create(cls, folder: Path, settings: Settings, overwrite: bool) -> "Run":
        """Begin a run. Overwriting removes the files of a run, and no others."""
        if (folder / RECORD).exists():
            if not overwrite:
                raise InputError(
                    f"{folder} already holds a run; use --resume to go on with it, "
                    "--overwrite to replace it, or another --out"
                )
            shutil.rmtree(folder / LOGS, ignore_errors=True)
            for name in _MODEL_FILES:
                (folder / name).unlink(missing_ok=True)
        else:
            cls.check_free(folder)
        folder.mkdir(parents=True, exist_ok=True)
        run = cls(folder, settings)
        run.write()
        return run

    @staticmethod
    def check_free(folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or _has_files(folder)):
            raise InputError(f"{folder} exists and is not a run; choose a new or empty folder")

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Run":
        path = Path(folder).expanduser()
        if not path.is_dir():
            raise InputError(f"there is no run folder at {path}; `bj-gym train` makes one")
        if not (path / RECORD).exists():
            raise InputError(f"{path} is not a run folder: it has no {RECORD}")
        try:
            stored = json.loads((path / RECORD).read_text(encoding="utf-8-sig"))
            version = as_int("format", stored["format"], 1, 10**6)
            if version <= FORMAT:
                return cls(
                    path,
                    make_settings(stored["settings"]["algorithm"], stored["settings"]),
                    as_bool("finished", stored["finished"]),
                    as_float("seconds", stored["seconds"], 0, 1e12),
                    [
                        Point(int(p["steps"]), float(p["seconds"]), float(p["regret"]))
                        for p in stored["curve"]
                    ],
                )
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(path / RECORD, error) from None
        raise InputError(
            f"{path} has run format {version}, but this bj-gym reads up to {FORMAT}; upgrade bj-gym"
        )

    def check_settings(self, wanted: Settings) -> None:
        stored = self.settings.to_dict()
        for name, value in wanted.to_dict().items():
            if value != stored[name]:
                was = "other rules" if name == "rules" else f"{name}={stored[name]}, not {value}"
                raise InputError(f"{self.folder} was begun with {was}; a run keeps its settings")

    def write(self) -> None:
        stored = {
            "format": FORMAT,
            "settings": self.settings.to_dict(),
            "versions": _versions(),
            "finished": self.finished,
            "seconds": self.seconds,
            "curve": [asdict(point) for point in self.curve],
        }
        text = json.dumps(stored, indent=2) + "\n"
        write_atomically(self.folder / RECORD, lambda file: file.write(text.encode()))

    def checkpoint(self, learner: Learner) -> None:
        """The model goes first and holds its own step count, so a kill between the two is safe."""
        write_atomically(self.folder / learner.file_name, learner.save)
        self.write()

    def restore(self, learner: Learner) -> bool:
        """Load a learner's checkpoint. False if the run has not reached one."""
        path = self.folder / learner.file_name
        if not path.exists():
            if self.finished:
                raise InputError(f"the run {self.folder} is damaged: {path.name} is missing")
            return False
        try:
            with path.open("rb") as file:
                learner.restore(file)
        except Exception as error:  # zip, zlib, numpy and torch each fail in their own way
            raise _damaged(path, error) from None
        return True


def write_atomically(path: Path, write: Callable[[BinaryIO], Any]) -> None:
    """Whenever the process dies, `path` is either as it was or complete."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _has_files(folder: Path) -> bool:
    return any(path.name != RECORD + ".partial" for path in folder.iterdir())


def _damaged(path: Path, error: Exception) -> InputError:
    cause = (
        f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:160]
    )
    return InputError(f"the run {path.parent} is damaged: cannot read {path.name} ({cause})")


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
