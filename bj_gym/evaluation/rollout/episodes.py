"""The shared rollout loop, which plays episodes and carries a policy's recurrent state."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory

Choose: TypeAlias = Callable[[Array, np.random.Generator, Memory | None, Array], Array]
"""A function with the signature of `BoundPolicy.choose`."""


def episode_steps(
    player: BoundPolicy,
    batch: Batch,
    rng: np.random.Generator,
    live: Array | None = None,
    choose: Choose | None = None,
) -> Iterator[tuple[Array, Outcome]]:
    """Play the `live` tables (by default, all tables) to the end of their episodes.

    For each step, yields a mask of the tables that took it, and the outcome.
    """
    player.check_never_sits_out()
    live = np.ones(len(batch.tables), bool) if live is None else live
    memory, choose = player.new_memory(len(live)), choose or player.choose
    while live.any():
        actions = choose(copy_records(batch.views, live), rng, memory, np.flatnonzero(live))
        outcome = batch.step_some(actions, live)
        yield live, outcome
        live = live & ~outcome.done


def episode_rewards(player: BoundPolicy, batch: Batch, rng: np.random.Generator) -> Array:
    """Play a new episode at each table, and return the episode returns."""
    batch.reset(int(rng.integers(2**63)))
    return np.asarray(sum(outcome.rewards for _, outcome in episode_steps(player, batch, rng)))
