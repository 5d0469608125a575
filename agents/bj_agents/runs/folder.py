"""Run folders: `run.json`, the model files and the TensorBoard logs."""

import json
import os
import platform
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from bj_agents.base.learner import Learner
from bj_agents.base.settings import Settings
from bj_agents.runs.algorithms import normalize_keys, read_algorithm, settings_class
from bj_agents.runs.migration import (
    migrate_record,
    tuned_in_format_1,
    tuned_in_format_2,
    with_later_settings,
)
from bj_agents.runs.tuning import names_at_tuned_values
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import PARTIAL, RUN_RECORD, write_file
from bj_gym._inputs.values import as_bool, as_float, as_int
from bj_gym._system.extras import MissingExtraError
from bj_gym.game.rule_loading import origin_of, with_origin
from bj_gym.game.rules import Rules

P = TypeVar("P")
FORMAT = 2
LOGS = "tensorboard"
LOCK = ".lock"
_STAGING = ".replacement"
"""A replacement run is written here first. It is the current run once its run.json is there."""
_MODEL_FILES = ("model.zip", "model.npz", "bettor.zip")
_LIBRARIES = ("bj-gym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Point:
    """A point on the regret curve."""

    steps: int
    seconds: float
    regret: float
    value_bias: float | None = None  # of PPO's and DQN's value estimates
    value_rmse: float | None = None


@dataclass(frozen=True)
class LeadPoint:
    """A point on the curve of the lead over basic strategy."""

    steps: int
    lead: float
    stderr: float


@dataclass
class Run:
    folder: Path
    settings: Settings
    finished: bool = False
    seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)
    lead_curve: list[LeadPoint] = field(default_factory=list)
    old_logs: list[Path] | None = None  # of the run that this one will replace
    budgets: dict[str, int] = field(default_factory=dict)  # see `migrate_record`
    step_scales: dict[str, float] = field(default_factory=dict)
    tuned: list[str] = field(default_factory=list)  # the settings that had their tuned defaults

    @classmethod
    def create(cls, folder: Path, settings: Settings, overwrite: bool) -> "Run":
        """Start a run. A run already in the folder stays intact until the first checkpoint."""
        run = cls(folder, settings, tuned=names_at_tuned_values(settings))
        if cls.check_destination(folder, overwrite):
            run.old_logs = list((folder / LOGS).rglob("events.out.tfevents.*"))
        else:
            run.write()
        return run

    @classmethod
    def check_destination(cls, folder: Path, overwrite: bool) -> bool:
        """Reject a folder where a new run may not start. Returns whether it holds a run."""
        if not contains_run(folder):
            if folder.exists() and (not folder.is_dir() or _has_files(folder)):
                raise InputError(f"{folder} exists and is not a run; choose a new or empty folder")
            return False
        try:
            cls.open(folder)
        except InputError as error:
            raise InputError(f"only a bj-gym run can be replaced, and {error}") from None
        if not overwrite:
            raise InputError(
                f"{folder} already holds a run; choose another --out, continue that run with "
                "--resume, or replace it with --overwrite"
            )
        return True

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Run":
        path = Path(folder).expanduser()
        if not path.is_dir():
            raise InputError(f"there is no run folder at {path}; `bj-gym train` makes one")
        if not contains_run(path):
            raise InputError(f"{path} is not a run folder: it has no {RUN_RECORD}")
        try:
            stored = json.loads((_current_files(path) / RUN_RECORD).read_text(encoding="utf-8-sig"))
            version = as_int("format", stored["format"], 1, 10**6)
            if version <= FORMAT:
                return cls._from_record(path, stored if version > 1 else migrate_record(stored))
        except MissingExtraError:
            raise
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
            raise _damaged(path / RUN_RECORD, error) from None
        raise InputError(
            f"{path} has run format {version}, but this bj-gym reads up to {FORMAT}; upgrade bj-gym"
        )

    @classmethod
    def _from_record(cls, folder: Path, record: Mapping[str, Any]) -> "Run":
        algorithm, curve = read_algorithm(record["settings"]["algorithm"]), record["curve"]
        stored = with_later_settings(record["settings"])
        settings = settings_class(algorithm)(**normalize_keys(algorithm, stored))
        if isinstance(settings.rules, Rules):
            settings = replace(settings, rules=with_origin(settings.rules, record.get("origin")))
        find_tuned = tuned_in_format_1 if "step_scales" in record else tuned_in_format_2
        return cls(
            folder,
            settings,
            as_bool("finished", record["finished"]),
            as_float("seconds", record["seconds"], 0, 1e12),
            [_read_point(Point, **point) for point in curve],
            [_read_point(LeadPoint, **point) for point in record.get("lead_curve", ())],
            budgets={name: int(steps) for name, steps in dict(record["budgets"]).items()},
            step_scales=record.get("step_scales", {}),
            tuned=list(record["tuned"]) if "tuned" in record else find_tuned(settings),
        )

    def check_settings(self, algorithm: str, given: Mapping[str, Any]) -> None:
        """Reject given settings that differ from the stored ones. Defaults are not compared."""
        stored, requested = self.settings.to_dict(), {"algorithm": read_algorithm(algorithm)}
        if requested["algorithm"] == stored["algorithm"]:
            requested = replace(self.settings, **normalize_keys(algorithm, given)).to_dict()
        for name, value in requested.items():
            if value != stored[name]:
                was = "other rules" if name == "rules" else f"{name}={stored[name]}, not {value}"
                raise InputError(f"{self.folder} was started with {was}; keep it or change --out")

    def check_is_run_of(self, settings: Settings, given: Collection[str]) -> None:
        """Reject a run that differs from `settings`, of which the user chose those in `given`.

        The run may keep a tuned default that has changed since it began, unless the user sets it.
        """
        kept = set(self.tuned) - set(given)
        requested = {name: value for name, value in vars(settings).items() if name not in kept}
        self.check_settings(settings.algorithm, requested)

    def write(self) -> None:
        write_file(self.folder / RUN_RECORD, self._record())

    def _record(self) -> bytes:
        rules = self.settings.rules
        stored = {
            "format": FORMAT,
            "settings": self.settings.to_dict(),
            "origin": origin_of(rules) if isinstance(rules, Rules) else None,
            "tuned": self.tuned,
            "budgets": self.budgets,
            "env_id": self.settings.env_config.env_id,
            "versions": _versions(),
            "finished": self.finished,
            "seconds": self.seconds,
            "curve": [asdict(point) for point in self.curve],
            "lead_curve": [asdict(point) for point in self.lead_curve],
        }
        return json.dumps(stored, indent=2).encode() + b"\n"

    def checkpoint(self, learners: Sequence[Learner]) -> None:
        """Save the models, then run.json. Models hold their step counts, so a kill is safe."""
        files = {learner.file_name: learner.save() for learner in learners}
        files[RUN_RECORD] = self._record()
        if self.old_logs is None and not self.step_scales:
            for name, content in files.items():
                write_file(self.folder / name, content)
            return
        replace_run(self.folder, files)  # The old record would misread the new models.
        for path in self.old_logs or ():
            path.unlink(missing_ok=True)
        self.old_logs, self.step_scales = None, {}

    def restore(self, learner: Learner) -> bool:
        """Load a learner's checkpoint. False if the run has not reached one."""
        path = _current_files(self.folder) / learner.file_name
        learner.total_steps = self.budgets.get(path.name, learner.total_steps)
        if not path.exists():
            if self.finished:
                raise InputError(f"the run {self.folder} is damaged: {path.name} is missing")
            return False
        try:
            with path.open("rb") as file:
                learner.restore(file)
        except Exception as error:  # zip, zlib, numpy and torch each fail in their own way
            raise _damaged(path, error) from None
        learner.steps = round(learner.steps * self.step_scales.get(path.name, 1))
        return True


def _read_point(kind: Callable[..., P], steps: Any, **metrics: Any) -> P:
    return kind(int(steps), **{k: float(v) for k, v in metrics.items() if v is not None})


def contains_run(folder: Path) -> bool:
    return (_current_files(folder) / RUN_RECORD).exists()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock a run folder against other processes. The OS releases a killed process's lock."""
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
    """Atomically replace the run in a locked folder: it always holds the old run or the new one."""
    try:
        for name in sorted(files, key=lambda name: name == RUN_RECORD):
            write_file(folder / _STAGING / name, files[name])
    finally:
        _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    staging = folder / _STAGING
    if (staging / RUN_RECORD).exists():
        for name in _MODEL_FILES:
            (folder / name).unlink(missing_ok=True)
        for name, content in run_files(staging).items():
            write_file(folder / name, content)
        (staging / RUN_RECORD).unlink()
    shutil.rmtree(staging, ignore_errors=True)


def run_files(folder: Path) -> dict[str, bytes]:
    """Return the contents of a run's files, keyed by their paths within its folder."""
    paths = [*(folder / name for name in (*_MODEL_FILES, RUN_RECORD)), *(folder / LOGS).rglob("*")]
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _current_files(folder: Path) -> Path:
    return folder / _STAGING if (folder / _STAGING / RUN_RECORD).exists() else folder


def _has_files(folder: Path) -> bool:
    return any(p.name not in (LOCK, _STAGING) and not p.match(PARTIAL) for p in folder.iterdir())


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
