"""The one loop that plays an env's episodes, and carries a policy's memory through them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory

Choose: TypeAlias = Callable[[Array, np.random.Generator, Memory | None, Array], Array]
"""As `BoundPolicy.choose`."""


def episode_steps(
    player: BoundPolicy,
    batch: Batch,
    rng: np.random.Generator,
    live: Array | None = None,
    choose: Choose | None = None,
) -> Iterator[tuple[Array, Outcome]]:
    """Play the `live` tables, or all, to the end. Yields which of them stepped, and the outcome."""
    player.check_never_sits_out()
    live = np.ones(len(batch.tables), bool) if live is None else live
    memory, choose = player.new_memory(len(live)), choose or player.choose
    while live.any():
        actions = choose(copy_records(batch.views, live), rng, memory, np.flatnonzero(live))
        outcome = batch.step_some(actions, live)
        yield live, outcome
        live = live & ~outcome.done


def episode_rewards(player: BoundPolicy, batch: Batch, rng: np.random.Generator) -> Array:
    """What a new episode pays at each table."""
    batch.reset(int(rng.integers(2**63)))
    return np.asarray(sum(outcome.rewards for _, outcome in episode_steps(player, batch, rng)))
