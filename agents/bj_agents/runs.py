"""Run folders: `run.json`, the model files and the TensorBoard logs."""

import json
import os
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from bj_agents.learner import Learner
from bj_agents.registry import make_settings, read_algorithm, spelled, stored_settings
from bj_agents.settings import Settings
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import PARTIAL, RUN_RECORD, write_file
from bj_gym._inputs.values import as_bool, as_float, as_int
from bj_gym.wagers import env_id_for

FORMAT = 1
LOGS = "tensorboard"
LOCK = ".lock"
_STAGE = ".replacement"
"""A new run's files gather here. Once its record is among them, it is the folder's run."""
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
    old_logs: list[Path] | None = None  # of a run that this one has yet to replace

    @classmethod
    def create(cls, folder: Path, settings: Settings, overwrite: bool) -> "Run":
        """Begin a run. One that is there stays whole until the first checkpoint."""
        run = cls(folder, settings)
        if cls.check_place(folder, overwrite):
            run.old_logs = list((folder / LOGS).rglob("events.out.tfevents.*"))
        else:
            run.write()
        return run

    @classmethod
    def check_place(cls, folder: Path, overwrite: bool) -> bool:
        """Refuse a folder in which no run may begin. Returns whether a run is there."""
        if not holds_run(folder):
            if folder.exists() and (not folder.is_dir() or _has_files(folder)):
                raise InputError(f"{folder} exists and is not a run; choose a new or empty folder")
            return False
        try:
            cls.open(folder)
        except InputError as error:
            raise InputError(f"only a bj-gym run can be replaced, and {error}") from None
        if not overwrite:
            raise InputError(
                f"{folder} already holds a run; use --resume to go on with it, "
                "--overwrite to replace it, or another --out"
            )
        return True

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Run":
        path = Path(folder).expanduser()
        if not path.is_dir():
            raise InputError(f"there is no run folder at {path}; `bj-gym train` makes one")
        if not holds_run(path):
            raise InputError(f"{path} is not a run folder: it has no {RUN_RECORD}")
        try:
            stored = json.loads((_home(path) / RUN_RECORD).read_text(encoding="utf-8-sig"))
            version = as_int("format", stored["format"], 1, 10**6)
            if version <= FORMAT:
                return cls(
                    path,
                    stored_settings(stored["settings"]),
                    as_bool("finished", stored["finished"]),
                    as_float("seconds", stored["seconds"], 0, 1e12),
                    [
                        Point(int(p["steps"]), float(p["seconds"]), float(p["regret"]))
                        for p in stored["curve"]
                    ],
                )
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
            raise _damaged(path / RUN_RECORD, error) from None
        raise InputError(
            f"{path} has run format {version}, but this bj-gym reads up to {FORMAT}; upgrade bj-gym"
        )

    def check_settings(self, algorithm: str, given: Mapping[str, Any]) -> None:
        """Refuse other settings than the run's own. Those not given may have other defaults now."""
        stored = self.settings.to_dict()
        own = stored if read_algorithm(algorithm) == stored["algorithm"] else {}
        wanted = make_settings(algorithm, own | spelled(algorithm, given))
        for name, value in wanted.to_dict().items():
            if value != stored[name]:
                was = "other rules" if name == "rules" else f"{name}={stored[name]}, not {value}"
                raise InputError(f"{self.folder} was begun with {was}; a run keeps its settings")

    def write(self) -> None:
        write_file(self.folder / RUN_RECORD, self._record())

    def _record(self) -> bytes:
        stored = {
            "format": FORMAT,
            "settings": self.settings.to_dict(),
            "env_id": env_id_for(self.settings.bets),
            "versions": _versions(),
            "finished": self.finished,
            "seconds": self.seconds,
            "curve": [asdict(point) for point in self.curve],
        }
        return json.dumps(stored, indent=2).encode() + b"\n"

    def checkpoint(self, learners: Sequence[Learner]) -> None:
        """Models go first and hold their own step counts, so a kill between two files is safe."""
        files = {learner.file_name: learner.save() for learner in learners}
        files[RUN_RECORD] = self._record()
        if self.old_logs is None:
            for name, content in files.items():
                write_file(self.folder / name, content)
            return
        replace_run(self.folder, files)
        for path in self.old_logs:
            path.unlink(missing_ok=True)
        self.old_logs = None

    def restore(self, learner: Learner) -> bool:
        """Load a learner's checkpoint. False if the run has not reached one."""
        path = _home(self.folder) / learner.file_name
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


def holds_run(folder: Path) -> bool:
    return (_home(folder) / RUN_RECORD).exists()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only process that changes a run. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another process is training in {folder}; wait for it, or choose another --out"
        ) from None
    with lock:
        for partial in folder.glob(PARTIAL):
            partial.unlink()
        _finish_replacing(folder)
        yield


def replace_run(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put a run's files in a locked folder. At every moment, it holds the old run or the new."""
    try:
        for name in sorted(files, key=lambda name: name == RUN_RECORD):
            write_file(folder / _STAGE / name, files[name])
    finally:
        _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    stage = folder / _STAGE
    if (stage / RUN_RECORD).exists():
        for name in _MODEL_FILES:
            (folder / name).unlink(missing_ok=True)
        for name, content in run_files(stage).items():
            write_file(folder / name, content)
        (stage / RUN_RECORD).unlink()
    shutil.rmtree(stage, ignore_errors=True)


def run_files(folder: Path) -> dict[str, bytes]:
    """A run's own files, by their paths within its folder."""
    paths = [*(folder / name for name in (*_MODEL_FILES, RUN_RECORD)), *(folder / LOGS).rglob("*")]
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _home(folder: Path) -> Path:
    return folder / _STAGE if (folder / _STAGE / RUN_RECORD).exists() else folder


def _has_files(folder: Path) -> bool:
    return any(p.name not in (LOCK, _STAGE) and not p.match(PARTIAL) for p in folder.iterdir())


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
