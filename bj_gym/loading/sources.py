"""From whatever a user gives as a policy to its `Source`. Only here is a policy's kind tested."""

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
from bj_gym.counting import are_tags, load_count
from bj_gym.formats.charts import ChartFile
from bj_gym.formats.q_table_files import json_table, load_array_file
from bj_gym.loading.built_in import (
    BUILT_IN,
    built_in_name,
    built_in_source,
    chart_source,
    counter_source,
)
from bj_gym.loading.python_file import is_source, python_source
from bj_gym.policy.predictor import from_function, from_predictor
from bj_gym.policy.protocol import Policy
from bj_gym.policy.q_table import TEXTBOOK, from_q_table
from bj_gym.policy.sb3.model import is_sb3, model_source
from bj_gym.policy.sb3.textbook import reads_textbook_states, textbook_source
from bj_gym.policy.sb3.zip_file import load_zip
from bj_gym.policy.source import Source, name_of

PRETRAINED = "pretrained-ppo", "pretrained-dqn", "pretrained-counter"
PolicySource: TypeAlias = (
    str | os.PathLike[str] | Policy | Source | Mapping[Any, Any] | Array | Callable[[Any], object]
)


def read_source(thing: Any) -> Source:
    source = _read_thing(thing)
    return replace(source, identity=source.identity or id(thing))


def _read_thing(thing: Any) -> Source:
    if isinstance(thing, type):
        raise InputError(f"{thing.__name__} is a class; give an instance of it")
    # Our own strategies, agents, marked functions and bound policies have one.
    if isinstance(own := getattr(thing, "policy_source", thing), Source):
        return own
    if isinstance(thing, str | os.PathLike):
        return _read_name(thing)
    thing = as_array(thing) if is_tensor(thing) else thing
    if isinstance(thing, Mapping | np.ndarray):
        return Source("Q table", partial(from_q_table, thing), kind="table", env_kwargs=TEXTBOOK)
    if is_sb3(thing):
        return textbook_source(thing) if reads_textbook_states(thing) else model_source(thing)
    if not (isinstance(thing, Policy) or callable(thing)):
        raise InputError(
            "a policy is a built-in's name, a file, a strategy, a loaded run, an SB3 model or a "
            f"function of a batch of observations, not {short_repr(thing)}"
        )
    env_kwargs = dict(getattr(thing, "env_kwargs", None) or {})
    env_kwargs.pop("other_players", None)  # Whom it trained beside is no part of a policy.
    return Source(
        name_of(thing),
        partial(from_predictor, thing)
        if isinstance(thing, Policy)
        else partial(from_function, thing),
        env_kwargs=env_kwargs,
        fixed_observations="observation" in env_kwargs,
        worth=getattr(thing, "worth", None),
    )


def _read_name(given: str | os.PathLike[str]) -> Source:
    text, path = os.fspath(given), Path(given).expanduser()
    exists = os.path.exists(path)  # noqa: PTH110 - never raises
    if isinstance(given, str) and (name := built_in_name(text)):
        return built_in_source(name)
    if are_tags(text) and not exists:
        return counter_source(load_count(text))
    if is_source(text) and not path.is_dir():
        return python_source(text, read_source)
    with_zip = Path(f"{path}.zip")
    if os.path.isfile(with_zip) and not (os.path.isfile(path) or os.path.isfile(path / RUN_RECORD)):  # noqa: PTH113
        path, exists = with_zip, True  # SB3 adds the suffix as it saves, and again as it loads.
    if text in PRETRAINED:
        return _read_run(text)
    if not exists and not path.suffix and path.name == text:
        raise unknown("policy or run folder", text, (*BUILT_IN, *PRETRAINED))
    source = _read_file(path, exists)
    if source.kind in ("table", "chart"):  # A model or a run is known by its contents.
        source = replace(source, identity=file_identity(path))
    return source


def _read_file(path: Path, exists: bool) -> Source:
    if path.name == "model.zip" and path.with_name(RUN_RECORD).exists():
        path = path.parent  # The run says what the model reads.
    if path.is_dir() or not (exists or path.suffix):
        return _read_run(path)
    if path.suffix.lower() in (".npy", ".npz"):
        return replace(read_source(load_array_file(path)), name=path.stem)
    if path.suffix.lower() in (".pt", ".pth"):
        raise InputError(
            f"{path} holds weights without their network; load the network and give it to "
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
