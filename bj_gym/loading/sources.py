"""Turns a policy argument into a `Source`. Only this module tests the argument's type."""

import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr, unknown
from bj_gym._inputs.files import RUN_RECORD, file_identity
from bj_gym._inputs.tensors import as_array, is_tensor
from bj_gym.formats.charts import ChartFile
from bj_gym.formats.q_table_files import json_table, load_array_file
from bj_gym.game.counting import are_tags, load_count
from bj_gym.loading.built_in import (
    BUILT_IN,
    built_in_name,
    built_in_source,
    chart_source,
    counter_source,
)
from bj_gym.loading.python_file import is_python_source, python_source
from bj_gym.policy.predictor import from_function, from_predictor
from bj_gym.policy.protocol import Policy
from bj_gym.policy.q_table import TEXTBOOK, from_q_table
from bj_gym.policy.sb3.model import is_sb3, model_source
from bj_gym.policy.sb3.textbook import reads_textbook_states, textbook_source
from bj_gym.policy.sb3.zip_file import load_zip
from bj_gym.policy.source import Source, name_of

PRETRAINED = "pretrained-ppo", "pretrained-dqn", "pretrained-composition", "pretrained-counter"
PolicySource: TypeAlias = (
    str | os.PathLike[str] | Policy | Source | Mapping[Any, Any] | Array | Callable[[Any], object]
)


def read_source(policy: Any) -> Source:
    """Load a name, a file or an object as a `Source`, whose identity defaults to `id(policy)`."""
    source = _read_policy(policy)
    return replace(source, identity=source.identity or id(policy))


def _read_policy(policy: Any) -> Source:
    if isinstance(policy, type):
        raise InputError(f"{policy.__name__} is a class; pass an instance of it")
    # Strategies, agents, wrapped functions and bound policies carry their own `Source`.
    if isinstance(source := getattr(policy, "policy_source", policy), Source):
        return source
    if isinstance(policy, str | os.PathLike):
        return _read_name(policy)
    policy = as_array(policy) if is_tensor(policy) else policy
    if isinstance(policy, Mapping | np.ndarray):
        return Source("Q table", partial(from_q_table, policy), kind="table", env_kwargs=TEXTBOOK)
    if is_sb3(policy):
        return textbook_source(policy) if reads_textbook_states(policy) else model_source(policy)
    if not (isinstance(policy, Policy) or callable(policy)):
        raise InputError(
            "a policy is a built-in's name, a file, a strategy, a loaded run, an SB3 model "
            f"or a function of a batch of observations, not {short_repr(policy)}"
        )
    env_kwargs = dict(getattr(policy, "env_kwargs", None) or {})
    env_kwargs.pop("other_players", None)  # They belong to the table, and not to the policy.
    return Source(
        name_of(policy),
        partial(from_predictor, policy)
        if isinstance(policy, Policy)
        else partial(from_function, policy),
        env_kwargs=env_kwargs,
        fixed_observations="observation" in env_kwargs,
        worth=getattr(policy, "worth", None),
    )


def _read_name(name_or_path: str | os.PathLike[str]) -> Source:
    """Load a policy from a string or a path: a built-in, count tags, Python code or a file."""
    text, path = os.fspath(name_or_path), Path(name_or_path).expanduser()
    exists = os.path.exists(path)  # noqa: PTH110 - never raises
    if isinstance(name_or_path, str) and (name := built_in_name(text)):
        return built_in_source(name)
    if are_tags(text) and not exists:
        return counter_source(load_count(text))
    if is_python_source(text) and not path.is_dir():
        return python_source(text, read_source)
    with_zip = Path(f"{path}.zip")
    if os.path.isfile(with_zip) and not (os.path.isfile(path) or os.path.isfile(path / RUN_RECORD)):  # noqa: PTH113
        path, exists = with_zip, True  # SB3 lets `save` and `load` omit the suffix.
    if text in PRETRAINED:
        return _read_run(text)
    if not exists and not path.suffix and path.name == text:
        raise unknown("policy or run folder", text, (*BUILT_IN, *PRETRAINED))
    source = _read_file(path, exists)
    if source.kind in ("table", "chart"):  # Models and runs already have an identity.
        source = replace(source, identity=file_identity(path))
    return source


def _read_file(path: Path, exists: bool) -> Source:
    if path.name == "model.zip" and path.with_name(RUN_RECORD).exists():
        path = path.parent  # The run folder records the model's env.
    if path.is_dir() or not (exists or path.suffix):
        return _read_run(path)
    if path.suffix.lower() in (".npy", ".npz"):
        return replace(read_source(load_array_file(path)), name=path.stem)
    if path.suffix.lower() in (".pt", ".pth"):
        raise InputError(
            f"{path} holds weights without their network; load the network and pass it to "
            "from_logits, or write a per_state function of (total, up card, usable ace) around it"
        )
    if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        return read_source(load_zip(path))
    if path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(f"opening {path} would run code; save the table as .npy, .npz or .json")
    table = json_table(path) if path.suffix.lower() == ".json" else None
    if table is None:
        return chart_source(ChartFile(path))
    return replace(read_source(table), name=path.stem)


def _read_run(folder: str | Path) -> Source:
    from bj_agents.runs.agent import load

    return load(folder).policy_source
