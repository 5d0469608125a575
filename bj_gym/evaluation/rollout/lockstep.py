"""Many tables that play each round together, so that a policy can be queried in batches."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.envs.tables import others_plays
from bj_gym.evaluation.rollout.kernels import apply_choices, open_rounds, stagger
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.view import View
from bj_gym.game.wagers import check_sitting_out
from bj_gym.policy.bound import BoundPolicy

_CARDS_PER_HAND = 2.7


def rounds_per_shoe(config: EnvConfig) -> float:
    """Estimate the number of rounds that are dealt between two shuffles."""
    cut = int(new_tables(config.dealt[0])[0].rules.cut)
    return cut / (_CARDS_PER_HAND * (config.seats + 1)) + 0.5


class RoundResults(NamedTuple):
    """The bet and the profit of one round at each table."""

    bets: Array
    profits: Array


class Steps(NamedTuple):
    """One step at several tables: their indices, their views and the actions taken."""

    tables: Array
    views: Array
    actions: Array


def select_steps(step: Steps, mask: Array) -> Steps:
    rows = np.flatnonzero(mask)
    return Steps(step.tables[rows], copy_records(step.views, rows), step.actions[rows].astype(int))


class Lockstep:
    """A batch of tables that all finish one round before any starts the next."""

    def __init__(
        self,
        player: BoundPolicy,
        count: int,
        seed: int,
        stream: int = 0,
        *,
        staggered: bool = True,
    ) -> None:
        config, seats = player.config, player.config.seats
        player.check_not_in_session()
        check_sitting_out(player.bets, seats)
        self.tables = new_tables(config.dealt[0], count, seats)
        seed_tables(self.tables, seed, (stream,))
        self._memory = player.new_memory(count)
        if staggered and not self._memory:
            stagger(self.tables)
        self._rounds_per_shoe = rounds_per_shoe(config)
        self._whole_shoe, self._sees_bets = config.whole_shoe, bool(config.bets)
        self.before_deal = new_records(View, count)
        self._others, self._seat = others_plays(config), seats - 1
        self._views, self._clones = new_records(View, count), np.empty_like(self.tables)
        self._rng = np.random.default_rng([seed, stream])

    def first_rounds(self) -> Array:
        """Return the first round to record at each table, so that shoe depths are sampled evenly.

        A policy with memory must see each shoe from its first card, so its tables cannot start at
        different depths. Each table plays a different number of unrecorded rounds instead.
        """
        count, warm_up_rounds = len(self.tables), self._rounds_per_shoe if self._memory else 0
        return np.asarray(np.arange(count) * warm_up_rounds / count, int)

    def open(self) -> None:
        """Clear the tables for a round, and fill `before_deal`."""
        if self._memory:
            self._memory.starts |= self.tables["spent"] | (not self._whole_shoe)
        open_rounds(self.tables, self.before_deal, self._sees_bets)

    def clone(self, rows: Array) -> Self:
        """Copy these tables, on which a policy without memory can then play the open round."""
        clone = copy(self)
        clone.tables = copy_records(self.tables, rows)
        clone.before_deal = copy_records(self.before_deal, rows)
        return clone

    def play(
        self,
        player: BoundPolicy,
        *,
        on_clones: bool = False,
        log: list[Steps] | None = None,
        bets: Array | None = None,
    ) -> RoundResults:
        """Play the round that `open` started.

        With `on_clones`, the round is played on copies of the tables, so that another policy can
        then play the same cards. Each step is appended to `log`. If `bets` is given, it replaces
        the policy's bets.
        """
        tables, memory = (self._clones, None) if on_clones else (self.tables, self._memory)
        if on_clones:
            np.copyto(tables.view(np.uint8), self.tables.view(np.uint8))
        live = np.arange(len(tables))
        if bets is None:
            bets = player.choose_bets(self.before_deal, self._rng, memory)
        choices = bets
        while count := apply_choices(tables, live, choices, self._others, self._views):
            views, table_ids = self._views[:count], live[:count]
            choices = player.choose(views, self._rng, memory, table_ids).astype(float)
            if log is not None:
                log.append(Steps(table_ids.copy(), copy_records(views), choices))
        return RoundResults(bets, tables["seats"]["profit"][:, self._seat].copy())
