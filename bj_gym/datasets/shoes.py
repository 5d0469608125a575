"""Whole shoes of a policy's play, as a Minari dataset."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from bj_gym._inputs.errors import InputError, shown
from bj_gym._system.extras import require
from bj_gym._system.version import __version__
from bj_gym.charts.table import bets_as_offered
from bj_gym.config import read_config
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.questions import values_at
from bj_gym.observation.encoding import row_of_batch
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory

_TABLES = 256


def record_shoes(
    player: BoundPolicy,
    dataset_id: str,
    shoes: int,
    seed: int,
    with_values: bool,
    progress: Callable[[int], object],
) -> Any:
    """An episode is a shoe. Each step's info has the mask, and if asked for, the action values."""
    require("minari", "minari", "h5py")
    import minari
    from minari.data_collector import EpisodeBuffer

    if not re.fullmatch(r"([\w-]+/)*[\w-]+-v\d+", dataset_id, re.ASCII):
        raise InputError(f"a dataset's name is like blackjack/basic-v0, not {shown(dataset_id)}")
    if minari.storage.get_dataset_path(dataset_id).exists():
        raise InputError(
            f"the dataset {dataset_id} exists; choose another name, or delete it with minari"
        )
    arguments: dict[str, Any] = player.env_kwargs | {"episode": "shoe"}
    config, rng, episodes = read_config(arguments), np.random.default_rng(seed), []
    for start in range(0, shoes, _TABLES):
        batch = Batch(config, min(_TABLES, shoes - start))
        episodes += _play_shoes(player, batch, rng, with_values)
        progress(len(batch.tables))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is set to None")  # Its author is for the user to add.
        return minari.create_dataset_from_buffers(
            dataset_id,
            [EpisodeBuffer(id=place, **episode) for place, episode in enumerate(episodes)],
            env=gymnasium.make(player.env_id, **arguments),
            algorithm_name=player.name,
            description=f"Whole shoes from {player.env_id}, by bj-gym {__version__}, seed {seed}.",
        )


def _play_shoes(
    player: BoundPolicy, batch: Batch, rng: np.random.Generator, with_values: bool
) -> list[dict[str, Any]]:
    count, offered = len(batch.tables), batch.config.bets
    memory = Memory(count) if player.remembers else None
    outcome = batch.reset(int(rng.integers(2**63)))
    live = np.ones(count, bool)
    lengths = np.zeros(count, int)
    seen, infos, steps = [], [], []
    while True:
        seen.append(outcome.observations)
        infos.append({"action_mask": outcome.info["action_mask"]})
        if with_values:
            infos[-1]["action_values"] = values_at(batch.config, batch.tables, batch.views)
        if not live.any():
            break
        views = batch.views[live]
        if memory:
            memory.asked = np.flatnonzero(live)
        actions = player.choose(views, rng, memory)
        if offered:
            actions = bets_as_offered(actions, player.bets, offered)
        outcome = batch.step_some(actions, live)
        steps.append((outcome.info["action"], outcome.rewards, outcome.done))
        lengths, live = lengths + live, live & ~outcome.done
    observations, info = _stacked(seen), _stacked(infos)
    actions, rewards, done = (np.stack(each) for each in zip(*steps, strict=True))
    return [
        {
            "observations": row_of_batch(observations, np.s_[: length + 1, table]),
            "infos": row_of_batch(info, np.s_[: length + 1, table]),
            "actions": actions[:length, table],
            "rewards": rewards[:length, table],
            "terminations": done[:length, table],
            "truncations": np.zeros(length, bool),
        }
        for table, length in enumerate(lengths)
    ]


def _stacked(batches: list[Any]) -> Any:
    if isinstance(batches[0], dict):
        return {name: np.stack([batch[name] for batch in batches]) for name in batches[0]}
    return np.stack(batches)
