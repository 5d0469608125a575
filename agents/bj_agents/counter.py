"""A card counter that learns from real money in minutes, by parting the problem in two.

1. What does each card do when it is dealt? That needs no memory. Each play's results are tallied
   with the cards that followed, which gives its value, and how that moves with each card's share.
2. Which cards are coming? A memory learns to predict them from those that it has been shown.

A play is then worth its value, plus its slopes times how far the coming cards are from the usual.
It meets the game through `gymnasium.make_vec` alone. docs/counting-net.md lists what is built in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import torch
from torch import nn

from bj_agents.base.settings import STEPS, tuned
from bj_agents.base.torch_tools import seeded, torch_threads
from bj_agents.memory.checks import INPUTS, Cell
from bj_agents.memory.learner import Env, ShoeLearner, ShoeSettings
from bj_gym._compiled.records import Array
from bj_gym._inputs.values import one_of, setting, whole
from bj_gym.actions import HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.policy.protocol import State

# A state is a hand's total, softness and up card, with its legal plays. State 0 is before the deal.
_HANDS, _LEGAL_SETS = 19 * 2 * 11, 2**PLAYS
_STATES = _HANDS * _LEGAL_SETS
_HAND, _LEGAL_SET = np.divmod(np.arange(_STATES), _LEGAL_SETS)
_LEGAL = _LEGAL_SET[:, None] >> np.arange(PLAYS) & 1 == 1

# A cell is a play of a hand. Hands share it whatever else is legal, but for three kinds of step.
_IS_OFFER = _LEGAL[:, INSURANCE]
_KIND = np.select([_IS_OFFER, _LEGAL[:, SURRENDER] & ~_LEGAL[:, HIT], _LEGAL_SET == 1], [1, 2, 3])
_OWN_CELL = (_HAND * 4 + _KIND)[:, None] * PLAYS + np.arange(PLAYS)
_CELLS, _ROUND = _HANDS * 4 * PLAYS, _OWN_CELL[0, STAND]
# Whether to insure is learned for all hands together, in the cells of an offer with no hand.
_CELL = np.where(_IS_OFFER[:, None], _OWN_CELL[1 << INSURANCE], _OWN_CELL)

_UNFINISHED = 6
"""The last steps of a rollout are not tallied, as their rounds may not have ended."""
_SWEEPS, _CLOSE_PLAYS = 16, 256
_STEPS_AN_UPDATE, MAX_GRAD_NORM = 3000, 0.01


@dataclass(frozen=True, kw_only=True)
class CounterSettings(ShoeSettings):
    algorithm = "counter"

    reward: str = setting("payout", one_of("payout"), "it learns from payouts alone")
    memory_updates: int = tuned(STEPS, "the most gradient steps; it takes one per 3,000 env steps")
    horizon: int = tuned(whole(1, 1000), "the steps ahead whose cards the cell predicts")


class Shoes(NamedTuple):
    """A rollout. Arrays are [step, table]."""

    states: Array
    waiting: Array  # split hands yet to be played
    shown: Array  # and then [card]
    plays: Array
    rewards: Array
    ends: Array


class Tallies:
    """Part one: what has followed each play. Nothing is forgotten, so early poor play is no harm.

    A transition is a cell, the next state or 0 if the round ended, and whether a split hand was
    added. Its sums are of 1 and of each card shown in the rest of the round; and of those times the
    reward. The whole rest counts, since the peek tells of the hole card before that is shown.
    """

    def __init__(self) -> None:
        self.keys, self.sums = np.zeros(0, np.int64), np.zeros((0, 2, 11))
        self.values = np.zeros(_CELLS)

    def add(self, shoes: Shoes) -> None:
        states, waiting, shown, plays, rewards, ends = shoes
        follows = np.where(ends[:-1], 0, states[1:])
        cards, returns = np.ones((*follows.shape, 11), np.float32), rewards[:-1].copy()
        cards[..., 1:] = shown[1:]
        for step in range(len(follows) - 2, -1, -1):
            goes_on = follows[step] > 0
            cards[step, :, 1:] += goes_on[:, None] * cards[step + 1, :, 1:]
            returns[step] += goes_on * returns[step + 1]
        # After a split, rewards are of several hands. After a shoe, a step only begins the next.
        loss_mask = np.ones(follows.shape, bool)
        for step in range(1, len(follows)):
            is_unsplit = loss_mask[step - 1] & (plays[step - 1] != SPLIT)
            loss_mask[step] = (is_unsplit | (states[step] == 0)) & ~ends[step - 1]
        loss_mask[-_UNFINISHED:] = False
        at = np.nonzero(loss_mask)
        keys = (_OWN_CELL[states[at], plays[at]] * _STATES + follows[at]) * 2
        self._tally(keys + (follows[at] > 0) * (waiting[1:][at] > 0), rewards[at], cards[at])
        at = np.nonzero(loss_mask & _IS_OFFER[states[:-1]])
        self._tally(_CELL[states[at], plays[at]] * _STATES * 2, returns[at], cards[at])
        self.values = self._backed_up(self.sums[:, 1, :1], self.values[:, None])[:, 0]

    def _tally(self, keys: Array, rewards: Array, cards: Array) -> None:
        known = np.union1d(self.keys, keys)
        sums = np.zeros((len(known), 2, 11))
        sums[np.searchsorted(known, self.keys)] = self.sums
        rows = torch.from_numpy(np.searchsorted(known, keys))
        for place, amounts in enumerate((cards, cards * rewards[:, None].astype(np.float32))):
            sums[:, place] += (
                torch.zeros(len(known), 11).index_add_(0, rows, torch.from_numpy(amounts)).numpy()
            )
        self.keys, self.sums = known, sums

    def _backed_up(self, gains: Array, table: Array) -> Array:
        """[cell, column]: the mean of the transitions' `gains`, and of what the best plays add."""
        cells, times = self.keys // (2 * _STATES), self.sums[:, 0, :1]
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        tried, table = np.add.reduceat(times, firsts), table.copy()
        for _ in range(_SWEEPS * bool(len(cells))):
            table[cells[firsts]] = (
                np.add.reduceat(gains + times * self._later(table), firsts) / tried
            )
        return table

    def _later(self, table: Array) -> Array:
        """By transition: the next hand's best play; and half a split, for a hand that waits."""
        cells, follows, waits = np.unravel_index(self.keys, (_CELLS, _STATES, 2))
        states, places = np.unique(follows, return_inverse=True)
        may = _LEGAL[states] & (np.arange(PLAYS) != INSURANCE)
        best = np.where(may, self.values[_OWN_CELL[states]], -np.inf).argmax(axis=1)
        later = table[_OWN_CELL[states, best]] * (states > 0)[:, None]
        return np.asarray(later[places] + waits[:, None] * table[cells] / 2)

    def usual_shares(self) -> Array:
        cards = self.sums[self.keys // (2 * _STATES) == _ROUND, 0, 1:].sum(axis=0) + 1
        return np.asarray(cards / cards.sum())

    def with_slopes(self) -> Array:
        """[cell, 11]: its value, and then how that moves with each card's share of the shoe.

        A card's share multiplies a round's chance once for each time that it is dealt. So a slope
        is the mean of the surprise in a play's result, times that card's number over its share.
        """
        values = self.values[:, None]
        foreseen = self._later(values) - values[self.keys // (2 * _STATES)]
        surprises = (self.sums[:, 1, 1:] + foreseen * self.sums[:, 0, 1:]) / self.usual_shares()
        return np.hstack([values, self._backed_up(surprises, np.zeros((_CELLS, 10)))])

    def changes_of_play(self, table: Array) -> Array:
        """[change, 11]: what the closest other plays would add to a round, as `table` has it."""
        rounds = self.sums[self.keys // (2 * _STATES) == _ROUND, 0, 0].sum()
        often = np.bincount(self.keys // 2 % _STATES, self.sums[:, 0, 0], _STATES) / max(rounds, 1)
        states = np.flatnonzero(often[1:]) + 1
        plays = table[_CELL[states]]
        best = np.where(_LEGAL[states], plays[..., 0], -np.inf).argmax(axis=1)
        changes = (plays - plays[np.arange(len(states)), best, None])[_LEGAL[states]]
        often = often[states].repeat(_LEGAL[states].sum(axis=1))
        promise = often * np.exp(changes[:, 0] / 0.05) * (changes[:, 0] < 0)
        chosen = (often[:, None] * changes)[np.argsort(-promise)[:_CLOSE_PLAYS]]
        return np.pad(chosen, ((0, _CLOSE_PLAYS - len(chosen)), (0, 0)))


class CardNet(nn.Module):
    """Part two: from the cards that are shown, the chance of each card to come.

    It also holds what the tallies come to, so that it is all that a finished run needs.
    """

    usual: torch.Tensor
    table: torch.Tensor
    changes: torch.Tensor

    def __init__(self, cell: Cell, units: int) -> None:
        super().__init__()
        self.memory, self.cards = cell(INPUTS, units), nn.Linear(units, 10)
        self.register_buffer("usual", torch.full((10,), 0.1))
        self.register_buffer("table", torch.zeros(_CELLS, 11))
        self.register_buffer("changes", torch.zeros(_CLOSE_PLAYS, 11))

    def forward(
        self, shown: torch.Tensor, state: tuple[torch.Tensor, ...] | None = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """[step, table, card]: the logarithms of the chances; and the state after them."""
        outputs, after = self.memory(shown, state)
        return (self.usual.log() + 0.2 * self.cards(outputs)).log_softmax(dim=-1), after


class CounterLearner(ShoeLearner):
    net: CardNet

    def __init__(self, settings: CounterSettings, memory: Any = None) -> None:
        super().__init__(settings, memory)
        self.settings, self._tallies, self._summed_at = settings, Tallies(), 0
        with seeded(settings.seed):
            self.net = CardNet(self._cell, settings.memory_units)
        layout = self._layout
        self._state_weights = np.zeros(layout["legal_plays"].stop, np.float32)
        self._state_weights[layout["total"]] = np.arange(1, 19) * 22 * _LEGAL_SETS
        self._state_weights[layout["soft"]] = 11 * _LEGAL_SETS
        self._state_weights[layout["up_card"]] = np.arange(1, 11) * _LEGAL_SETS
        self._state_weights[layout["legal_plays"]] = 2 ** np.arange(PLAYS)

    def learn(self, tick: Callable[[], None], log_folder: Path) -> None:
        settings, env = self.settings, self._make_env(self.settings.n_envs)
        rng = np.random.default_rng([settings.seed, self.steps])
        optimizer = torch.optim.Adam(self.net.parameters(), betas=(0.9, 0.99), fused=True)
        updates = min(settings.memory_updates, self.total_steps // _STEPS_AN_UPDATE)
        with torch_threads(settings.threads):
            while self.steps < self.total_steps:
                tick()
                first = updates * self.steps // self.total_steps
                shoes = self._play_shoes(env, rng)
                self._tallies.add(shoes)
                self.net.usual[:] = torch.from_numpy(self._tallies.usual_shares())
                for update in range(first, updates * self.steps // self.total_steps):
                    optimizer.param_groups[0]["lr"] = settings.learning_rate * (
                        1 - update / updates
                    )
                    tables = (
                        update * settings.batch_size + np.arange(settings.batch_size)
                    ) % env.num_envs
                    self._fit(shoes.shown[:, tables], shoes.ends[:, tables], optimizer)

    def _play_shoes(self, env: Env, rng: np.random.Generator) -> Shoes:
        """It plays by the values alone: neither part needs the memory to be in use."""
        values = np.where(_LEGAL, self._tallies.values[_CELL], -np.inf).astype(np.float32)
        log = []

        def choose(observations: Array) -> Array:
            states = self._states(observations)
            plays = self._explore(values[states], _LEGAL[states], rng)
            waiting, shown = (observations[:, self._layout[x]].copy() for x in ("waiting", "shown"))
            log.append((states, waiting[:, 0], shown, plays))
            return plays

        results = list(self._shoe_steps(env, rng, choose))
        return Shoes(*map(np.stack, (*zip(*log, strict=True), *zip(*results, strict=True))))

    def _states(self, observations: Array) -> Array:
        return (observations[:, : len(self._state_weights)] @ self._state_weights).astype(int)

    def _fit(self, shown: Array, ends: Array, optimizer: torch.optim.Optimizer) -> None:
        """One gradient step on predicting the next steps' cards, in each table's first shoe."""
        is_first = np.vstack([np.ones_like(ends[:1]), ends.cumsum(axis=0) == ends])[: len(ends)]
        length = is_first.any(axis=1).sum()
        shown = (shown * is_first[..., None])[:length]
        so_far = shown.cumsum(axis=0)
        ahead = np.minimum(np.arange(length) + self.settings.horizon, length - 1)
        coming = torch.from_numpy(so_far[ahead] - so_far)
        probs, _ = self.net(torch.from_numpy(shown))
        optimizer.zero_grad()
        (-(coming * probs).sum() / coming.sum().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(self.net.parameters(), MAX_GRAD_NORM)
        optimizer.step()

    def _sum_up(self) -> None:
        if self._summed_at != self.steps:
            table, self._summed_at = self._tallies.with_slopes(), self.steps
            self.net.table[:] = torch.from_numpy(table)
            self.net.changes[:] = torch.from_numpy(self._tallies.changes_of_play(table))

    @torch.no_grad()
    def _values(self, observations: Array, state: State) -> tuple[Array, State]:
        self._sum_up()
        net, states = self.net, self._states(observations)
        shown = torch.tensor(observations[None, :, self._layout["shown"]])
        probs, after = net(shown, self._state_layout.unpack(state))
        shift = nn.functional.pad(probs[0].exp() - net.usual, (1, 0), value=1.0)
        values = (net.table[_CELL[states]] @ shift[:, :, None])[..., 0]
        # A round is also worth what is gained where these cards change the best play.
        bets = torch.from_numpy(np.flatnonzero(states == 0))
        values[bets, STAND] += (shift[bets] @ net.changes.T).relu().sum(dim=1)
        return values.numpy(), self._state_layout.pack(after)

    def save(self, **more: Any) -> bytes:
        """The tallies are kept only for going on."""
        self._sum_up()
        tallies = self._tallies if self.steps < self.total_steps else Tallies()
        return super().save(keys=tallies.keys, sums=tallies.sums, values=tallies.values)

    def restore(self, file: BinaryIO) -> None:
        super().restore(file)
        file.seek(0)
        with np.load(file) as stored:
            vars(self._tallies).update({name: stored[name] for name in ("keys", "sums", "values")})
        self._summed_at = self.steps
