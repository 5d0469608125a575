"""Many tables that play each round together, so that a policy can be asked in batches."""

from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.envs.config import others_plays
from bj_gym.evaluation.kernels import advance, open_rounds, stagger
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules
from bj_gym.view import View


class Played(NamedTuple):
    """One round, by table."""

    bets: Array
    profits: Array


class Lockstep:
    def __init__(self, rules: Rules, count: int, seats: int, seed: int, stream: int = 0) -> None:
        self.tables = new_tables(rules, count, seats)
        seed_tables(self.tables, seed, (stream,))
        stagger(self.tables)
        self.before_deal = new_records(View, count)
        self._others, self._seat = others_plays(rules, seats), seats - 1
        self._views, self._clones = new_records(View, count), np.empty_like(self.tables)
        self._rng = np.random.default_rng([seed, stream])

    def open(self) -> None:
        """Clear the tables for a round, and fill `before_deal`."""
        open_rounds(self.tables, self.before_deal)

    def play(self, player: BoundPolicy, *, on_clones: bool = False) -> Played:
        """Play the opened round. On clones, the same cards can then be played by another."""
        tables = self._clones if on_clones else self.tables
        if on_clones:
            np.copyto(tables.view(np.uint8), self.tables.view(np.uint8))
        bets = player.choose_bets(self.before_deal, self._rng)
        live, choices = np.arange(len(tables)), bets
        while count := advance(tables, live, choices, self._others, self._views):
            choices = player.choose(self._views[:count], self._rng).astype(float)
        return Played(bets, tables["seats"]["profit"][:, self._seat].copy())
