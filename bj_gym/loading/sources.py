"""Reads whatever file a policy's name stands for. What is already an object passes through."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, unknown
from bj_gym._inputs.files import RUN_RECORD
from bj_gym.charts.file import ChartFile
from bj_gym.counting import SYSTEMS, are_tags, load_count
from bj_gym.loading.built_in import BUILT_IN, built_in_name
from bj_gym.loading.source_file import is_source, load_source
from bj_gym.loading.table_file import json_table, load_array_file
from bj_gym.observation.encoding import Observation
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.per_hand import PerHand
from bj_gym.policy.per_prompt import PerPrompt
from bj_gym.policy.per_state import PerState
from bj_gym.policy.protocol import Policy
from bj_gym.policy.sb3 import env_kwargs_of, is_sb3, load_zip
from bj_gym.policy.sb3_textbook import reads_textbook_states, textbook_rules_of

PRETRAINED = "pretrained-ppo", "pretrained-dqn", "pretrained-counter"
PolicySource: TypeAlias = (
    str
    | os.PathLike[str]
    | Policy
    | BoundPolicy
    | PerHand
    | PerState
    | PerPrompt
    | Mapping[Any, Any]
    | Array
    | Callable[[Observation], object]
)


def read_source(source: object) -> tuple[str | None, Any]:
    """The name that its file gives it, if any; and the thing itself.

    A built-in comes back as its usual name, and a counting system as a `CountSystem`.
    """
    if not isinstance(source, str | os.PathLike):
        return None, source
    text, path = os.fspath(source), Path(source).expanduser()
    exists = os.path.exists(path)  # noqa: PTH110 - never raises
    name = built_in_name(text) if isinstance(source, str) else None
    if name in SYSTEMS or (are_tags(text) and not exists):
        return None, load_count(name or text)
    if name:
        return None, name
    if is_source(text) and not path.is_dir():
        _, found = read_source(load_source(text))
        return path.stem if text.endswith(".py") else text.rpartition(":")[2], found
    if text in PRETRAINED:
        return None, _read_run(text)
    if not exists and not path.suffix and path.name == text:
        raise unknown("policy or run folder", text, (*BUILT_IN, *PRETRAINED))
    found = _read_file(path, exists)
    return path.stem if isinstance(found, Mapping | np.ndarray) else None, found


def _read_file(path: Path, exists: bool) -> object:
    if path.name == "model.zip" and path.with_name(RUN_RECORD).exists():
        path = path.parent  # The run says what the model reads.
    if path.is_dir() or not (exists or path.suffix):
        return _read_run(path)
    if path.suffix.lower() == ".zip":
        return load_zip(path)
    if path.suffix.lower() in (".npy", ".npz"):
        return load_array_file(path)
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(f"opening {path} would run code; save the table as .npy, .npz or .json")
    table = json_table(path) if path.suffix.lower() == ".json" else None
    return ChartFile(path) if table is None else table


def _read_run(folder: str | Path) -> object:
    from bj_agents.agent import load

    return load(folder)


def own_env_kwargs(source: Any) -> dict[str, Any]:
    """The env arguments that something is known to be made for."""
    if isinstance(source, BoundPolicy):
        return source.env_kwargs
    if isinstance(source, Mapping | np.ndarray):
        return {"rules": "sutton-barto"}
    if is_sb3(source) and reads_textbook_states(source):
        return {"rules": textbook_rules_of(source)}
    if is_sb3(source):
        return env_kwargs_of(source)
    own = dict(getattr(source, "env_kwargs", None) or {})
    own.pop("other_players", None)  # Whom it trained beside is no part of a policy.
    return own
