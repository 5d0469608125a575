"""Whole shoes of a policy's play, as a Minari dataset."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.version import __version__
from bj_gym.charts.table import bets_as_offered
from bj_gym.config import read_config
from bj_gym.datasets.storage import Contents, check_free, store
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.evaluation.questions import values_at
from bj_gym.loading.terms import Terms
from bj_gym.observation.encoding import row_of_batch
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory

_TABLES = 256
Episode = dict[str, Any]


@dataclass(frozen=True)
class Recording:
    shoes: int
    seed: int
    with_values: bool


def record_shoes(
    player: BoundPolicy,
    terms: Terms,
    dataset_id: str,
    how: Recording,
    progress: Callable[[int], object],
) -> Any:
    """An episode is a shoe, unless `terms` ask for rounds or the decks are infinite."""
    check_free(dataset_id)
    usual = "round" if player.rules.infinite else "shoe"
    episode = player.config.episode if "episode" in (terms.env_kwargs or {}) else usual
    config = player.config
    if not config.rounds:
        config = read_config(player.env_kwargs | {"episode": episode})
    rng, episodes = np.random.default_rng(how.seed), []
    for start in range(0, how.shoes, _TABLES):
        batch = Batch(config, min(_TABLES, how.shoes - start))
        episodes += _play_shoes(player, batch, how, rng)
        progress(len(batch.tables))
    about = {
        "algorithm_name": player.name,
        "description": f"Shoes from {config.env_id}, by bj-gym {__version__}, seed {how.seed}.",
    }
    return store(Contents(dataset_id, episodes, config.env_id, config.all_kwargs, about))


def _play_shoes(
    player: BoundPolicy, batch: Batch, how: Recording, rng: np.random.Generator
) -> list[Episode]:
    """One shoe at each table, in the order of the tables."""
    tables = np.arange(len(batch.tables))
    by_table: list[list[Episode]] = [[] for _ in tables]
    outcome, live = batch.reset(int(rng.integers(2**63))), np.ones(len(tables), bool)
    while live.any():
        episodes = _play_episodes(player, batch, outcome, live, how, rng)
        for table, episode in zip(tables[live], episodes, strict=True):
            by_table[table].append(episode)
        live = live & ~batch.tables["spent"] & (batch.config.episode == "round")
        outcome = batch.restart(live)
    return [episode for episodes in by_table for episode in episodes]


def _play_episodes(
    player: BoundPolicy,
    batch: Batch,
    outcome: Outcome,
    begun: Array,
    how: Recording,
    rng: np.random.Generator,
) -> list[Episode]:
    """An episode at each table that has `begun` one."""
    memory = Memory(len(begun)) if player.remembers else None
    live, lengths = begun, np.zeros(len(begun), int)
    seen, infos, steps = [], [], []
    while True:
        seen.append(outcome.observations)
        infos.append({"action_mask": outcome.info["action_mask"]})
        if how.with_values:
            infos[-1]["action_values"] = values_at(batch.config, batch.tables, batch.views)
        if not live.any():
            break
        if memory:
            memory.asked = np.flatnonzero(live)
        actions = player.choose(batch.views[live], rng, memory)
        if batch.config.bets:
            actions = bets_as_offered(actions, player.bets, batch.config.bets)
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
        if length
    ]


def _stacked(batches: list[Any]) -> Any:
    if isinstance(batches[0], dict):
        return {name: np.stack([batch[name] for batch in batches]) for name in batches[0]}
    return np.stack(batches)
