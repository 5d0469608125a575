"""Many tables that play each round together, so that a policy can be asked in batches."""

from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.envs.tables import others_plays
from bj_gym.evaluation.rollout.kernels import advance, open_rounds, stagger
from bj_gym.policy.bound import BoundPolicy
from bj_gym.view import View
from bj_gym.wagers import check_sitting_out

_CARDS_A_HAND = 2.7


def rounds_a_shoe(config: EnvConfig) -> float:
    """About how many."""
    cut = int(new_tables(config.dealt[0])[0].rules.cut)
    return cut / (_CARDS_A_HAND * (config.seats + 1)) + 0.5


class Played(NamedTuple):
    """One round, by table."""

    bets: Array
    profits: Array


class Steps(NamedTuple):
    """One step, at each of the tables that took it."""

    tables: Array
    views: Array
    actions: Array


class Lockstep:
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
        if config.bankroll or config.rounds:
            raise InputError(
                "simulated play has no limit of money or rounds, so it cannot show a policy its "
                "bankroll or its rounds left; use grade_session"
            )
        check_sitting_out(player.bets, seats)
        self.tables = new_tables(config.dealt[0], count, seats)
        seed_tables(self.tables, seed, (stream,))
        self._memory = player.new_memory(count)
        if staggered and not self._memory:
            stagger(self.tables)
        self._rounds_a_shoe = rounds_a_shoe(config)
        self._whole_shoe, self._sees_bets = config.whole_shoe, bool(config.bets)
        self.before_deal = new_records(View, count)
        self._others, self._seat = others_plays(config), seats - 1
        self._views, self._clones = new_records(View, count), np.empty_like(self.tables)
        self._rng = np.random.default_rng([seed, stream])

    def first_rounds(self) -> Array:
        """The round from which each table counts, so that no part of the shoe counts more often.

        A policy with memory must meet each shoe from its first card, so its tables cannot start at
        different depths. They play their way there instead.
        """
        count, a_shoe = len(self.tables), self._rounds_a_shoe if self._memory else 0
        return np.asarray(np.arange(count) * a_shoe / count, int)

    def open(self) -> None:
        """Clear the tables for a round, and fill `before_deal`."""
        if self._memory:
            self._memory.starts |= self.tables["spent"] | (not self._whole_shoe)
        open_rounds(self.tables, self.before_deal, self._sees_bets)

    def play(
        self,
        player: BoundPolicy,
        *,
        on_clones: bool = False,
        log: list[Steps] | None = None,
        bets: Array | None = None,
    ) -> Played:
        """Play the opened round. On clones, the same cards can then be played by another.

        Each step is added to `log`. Given `bets`, the player is not asked for its own.
        """
        tables, memory = (self._clones, None) if on_clones else (self.tables, self._memory)
        if on_clones:
            np.copyto(tables.view(np.uint8), self.tables.view(np.uint8))
        live = np.arange(len(tables))
        if bets is None:
            bets = player.choose_bets(self.before_deal, self._rng, memory)
        choices = bets
        while count := advance(tables, live, choices, self._others, self._views):
            views, at = self._views[:count], live[:count]
            choices = player.choose(views, self._rng, memory, at).astype(float)
            if log is not None:
                log.append(Steps(at.copy(), copy_records(views), choices))
        return Played(bets, tables["seats"]["profit"][:, self._seat].copy())
