"""A card counter that learns from payouts in minutes, by splitting the problem in two.

1. Statistics of the transitions give each play a value, and ten slopes: the derivatives of that
   value with respect to each card's share of the shoe. This part needs no memory.
2. A recurrent net learns to predict the coming cards from the cards shown so far.

A play's Q-value is its value, plus its slopes times the predicted shares minus the mean shares.
The learner uses only `gymnasium.make_vec`. docs/counting-net.md lists its built-in assumptions.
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
from bj_agents.recurrence.base_learner import Env, ShoeLearner, ShoeSettings
from bj_agents.recurrence.checks import INPUTS, Cell
from bj_gym._compiled.records import Array
from bj_gym._inputs.values import one_of, setting, whole
from bj_gym.game.actions import HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.policy.protocol import State

# A state is a total, softness, up card and set of legal plays. State 0 is before the deal.
_HANDS, _LEGAL_SETS = 19 * 2 * 11, 2**PLAYS
_STATES = _HANDS * _LEGAL_SETS
_HAND, _LEGAL_SET = np.divmod(np.arange(_STATES), _LEGAL_SETS)
_LEGAL = _LEGAL_SET[:, None] >> np.arange(PLAYS) & 1 == 1

# A cell is a (hand, play) pair. Insurance offers, early surrender and forced stands have their own.
_IS_OFFER = _LEGAL[:, INSURANCE]
_KIND = np.select([_IS_OFFER, _LEGAL[:, SURRENDER] & ~_LEGAL[:, HIT], _LEGAL_SET == 1], [1, 2, 3])
_HAND_CELL = (_HAND * 4 + _KIND)[:, None] * PLAYS + np.arange(PLAYS)
_CELLS, _ROUND_CELL = _HANDS * 4 * PLAYS, _HAND_CELL[0, STAND]
# Insurance is learned for all hands together, in the cells of an offer with no hand.
_CELL = np.where(_IS_OFFER[:, None], _HAND_CELL[1 << INSURANCE], _HAND_CELL)

_DROPPED_STEPS = 6
"""How many steps at the end of a rollout are dropped, as their rounds may be unfinished."""
_SWEEPS, _CLOSE_PLAYS = 16, 256
_STEPS_PER_UPDATE, MAX_GRAD_NORM = 3000, 0.01


@dataclass(frozen=True, kw_only=True)
class CounterSettings(ShoeSettings):
    algorithm = "counter"

    reward: str = setting("payout", one_of("payout"), "this learner accepts only `payout`")
    memory_updates: int = tuned(STEPS, "the limit on gradient steps (one per 3,000 env steps)")
    horizon: int = tuned(whole(1, 1000), "how many steps ahead the cell predicts cards")


class Rollout(NamedTuple):
    """The steps played at all tables. Arrays have shape [step, table]."""

    states: Array
    waiting: Array  # split hands yet to be played
    shown: Array  # [step, table, card]
    plays: Array
    rewards: Array
    dones: Array


class TransitionStats:
    """Part one: sums over all transitions so far. Backups are greedy, so old data stays valid.

    A key encodes a cell, the next state (0 if the round ended) and whether a split hand waits.
    `sums[key, 0]` holds the visits, then the count of each card shown in the rest of the round, and
    `sums[key, 1]` the same times the reward. Later cards count since a peek hints at the hole card.
    """

    def __init__(self) -> None:
        self.keys, self.sums = np.zeros(0, np.int64), np.zeros((0, 2, 11))
        self.values = np.zeros(_CELLS)

    def add(self, rollout: Rollout) -> None:
        states, waiting, shown, plays, rewards, dones = rollout
        next_states = np.where(dones[:-1], 0, states[1:])
        cards, returns = np.ones((*next_states.shape, 11), np.float32), rewards[:-1].copy()
        cards[..., 1:] = shown[1:]
        for step in range(len(next_states) - 2, -1, -1):
            continues = next_states[step] > 0
            cards[step, :, 1:] += continues[:, None] * cards[step + 1, :, 1:]
            returns[step] += continues * returns[step + 1]
        # Skip steps after a split, whose rewards mix hands, and the reset step after a shoe ends.
        valid = np.ones(next_states.shape, bool)
        for step in range(1, len(next_states)):
            is_unsplit = valid[step - 1] & (plays[step - 1] != SPLIT)
            valid[step] = (is_unsplit | (states[step] == 0)) & ~dones[step - 1]
        valid[-_DROPPED_STEPS:] = False
        idx = np.nonzero(valid)
        keys = (_HAND_CELL[states[idx], plays[idx]] * _STATES + next_states[idx]) * 2
        keys += (next_states[idx] > 0) * (waiting[1:][idx] > 0)
        self._accumulate(keys, rewards[idx], cards[idx])
        idx = np.nonzero(valid & _IS_OFFER[states[:-1]])
        self._accumulate(_CELL[states[idx], plays[idx]] * _STATES * 2, returns[idx], cards[idx])
        self.values = self._back_up(self.sums[:, 1, :1], self.values[:, None])[:, 0]

    def _accumulate(self, keys: Array, rewards: Array, cards: Array) -> None:
        merged = np.union1d(self.keys, keys)
        sums = np.zeros((len(merged), 2, 11))
        sums[np.searchsorted(merged, self.keys)] = self.sums
        rows = torch.from_numpy(np.searchsorted(merged, keys))
        for column, amounts in enumerate((cards, cards * rewards[:, None].astype(np.float32))):
            sums[:, column] += (
                torch.zeros(len(merged), 11).index_add_(0, rows, torch.from_numpy(amounts)).numpy()
            )
        self.keys, self.sums = merged, sums

    def _back_up(self, gains: Array, table: Array) -> Array:
        """Run value iteration on `table` [cell, column], with `gains` as the summed rewards."""
        cells, visits = self.keys // (2 * _STATES), self.sums[:, 0, :1]
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        totals, table = np.add.reduceat(visits, starts), table.copy()
        for _ in range(_SWEEPS * bool(len(cells))):
            table[cells[starts]] = (
                np.add.reduceat(gains + visits * self._next_values(table), starts) / totals
            )
        return table

    def _next_values(self, table: Array) -> Array:
        """Return each transition's greedy next value, plus half a split's if a split hand waits."""
        cells, next_states, waits = np.unravel_index(self.keys, (_CELLS, _STATES, 2))
        states, inverse = np.unique(next_states, return_inverse=True)
        legal = _LEGAL[states] & (np.arange(PLAYS) != INSURANCE)
        best = np.where(legal, self.values[_HAND_CELL[states]], -np.inf).argmax(axis=1)
        values = table[_HAND_CELL[states, best]] * (states > 0)[:, None]
        return np.asarray(values[inverse] + waits[:, None] * table[cells] / 2)

    def mean_shares(self) -> Array:
        cards = self.sums[self.keys // (2 * _STATES) == _ROUND_CELL, 0, 1:].sum(axis=0) + 1
        return np.asarray(cards / cards.sum())

    def with_slopes(self) -> Array:
        """Return [cell, 11]: each cell's value, then its slope for each card's share of the shoe.

        A card's share is a factor of a round's probability once for each time the card is dealt. So
        a slope is the mean of the TD error times the number of such cards, divided by their share.
        """
        values = self.values[:, None]
        bootstrap = self._next_values(values) - values[self.keys // (2 * _STATES)]
        td_sums = (self.sums[:, 1, 1:] + bootstrap * self.sums[:, 0, 1:]) / self.mean_shares()
        return np.hstack([values, self._back_up(td_sums, np.zeros((_CELLS, 10)))])

    def deviation_gains(self, table: Array) -> Array:
        """Return [deviation, 11]: the gain per round, and its slopes, of the near-best plays."""
        rounds = self.sums[self.keys // (2 * _STATES) == _ROUND_CELL, 0, 0].sum()
        freqs = np.bincount(self.keys // 2 % _STATES, self.sums[:, 0, 0], _STATES) / max(rounds, 1)
        states = np.flatnonzero(freqs[1:]) + 1
        plays = table[_CELL[states]]
        best = np.where(_LEGAL[states], plays[..., 0], -np.inf).argmax(axis=1)
        changes = (plays - plays[np.arange(len(states)), best, None])[_LEGAL[states]]
        freqs = freqs[states].repeat(_LEGAL[states].sum(axis=1))
        priority = freqs * np.exp(changes[:, 0] / 0.05) * (changes[:, 0] < 0)
        chosen = (freqs[:, None] * changes)[np.argsort(-priority)[:_CLOSE_PLAYS]]
        return np.pad(chosen, ((0, _CLOSE_PLAYS - len(chosen)), (0, 0)))


class CardNet(nn.Module):
    """Part two: predicts the probability of each coming card from the cards shown.

    Its buffers hold part one's results, so that a finished run needs only this net.
    """

    usual: torch.Tensor  # from `mean_shares`
    table: torch.Tensor  # from `with_slopes`
    changes: torch.Tensor  # from `deviation_gains`

    def __init__(self, cell: Cell, units: int) -> None:
        super().__init__()
        self.memory, self.cards = cell(INPUTS, units), nn.Linear(units, 10)
        self.register_buffer("usual", torch.full((10,), 0.1))
        self.register_buffer("table", torch.zeros(_CELLS, 11))
        self.register_buffer("changes", torch.zeros(_CLOSE_PLAYS, 11))

    def forward(
        self, shown: torch.Tensor, state: tuple[torch.Tensor, ...] | None = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """Return log-probabilities [step, table, card], and the next recurrent state."""
        outputs, next_state = self.memory(shown, state)
        return (self.usual.log() + 0.2 * self.cards(outputs)).log_softmax(dim=-1), next_state


class CounterLearner(ShoeLearner):
    net: CardNet

    def __init__(self, settings: CounterSettings, memory: Any = None) -> None:
        super().__init__(settings, memory)
        self.settings, self._stats, self._synced_at = settings, TransitionStats(), 0
        with seeded(settings.seed):
            self.net = CardNet(self._cell, settings.memory_units)
        layout = self._layout
        self._state_weights = np.zeros(layout["legal_plays"].stop, np.float32)
        self._state_weights[layout["total"]] = np.arange(1, 19) * 22 * _LEGAL_SETS
        self._state_weights[layout["soft"]] = 11 * _LEGAL_SETS
        self._state_weights[layout["up_card"]] = np.arange(1, 11) * _LEGAL_SETS
        self._state_weights[layout["legal_plays"]] = 2 ** np.arange(PLAYS)

    def learn(self, callback: Callable[[], None], log_folder: Path) -> None:
        settings, env = self.settings, self._make_env(self.settings.n_envs)
        rng = np.random.default_rng([settings.seed, self.steps])
        optimizer = torch.optim.Adam(self.net.parameters(), betas=(0.9, 0.99), fused=True)
        updates = min(settings.memory_updates, self.total_steps // _STEPS_PER_UPDATE)
        with torch_threads(settings.threads):
            while self.steps < self.total_steps:
                callback()
                first = updates * self.steps // self.total_steps
                rollout = self._collect_rollout(env, rng)
                self._stats.add(rollout)
                self.net.usual[:] = torch.from_numpy(self._stats.mean_shares())
                for update in range(first, updates * self.steps // self.total_steps):
                    progress_remaining = 1 - update / updates
                    optimizer.param_groups[0]["lr"] = settings.learning_rate * progress_remaining
                    start = update * settings.batch_size
                    tables = (start + np.arange(settings.batch_size)) % env.num_envs
                    self._fit(rollout.shown[:, tables], rollout.dones[:, tables], optimizer)

    def _collect_rollout(self, env: Env, rng: np.random.Generator) -> Rollout:
        """Play a shoe at each table by the values alone. Neither part needs the net to act."""
        values = np.where(_LEGAL, self._stats.values[_CELL], -np.inf).astype(np.float32)
        log = []

        def choose(observations: Array) -> Array:
            states = self._states(observations)
            plays = self._explore(values[states], _LEGAL[states], rng)
            waiting, shown = (observations[:, self._layout[x]].copy() for x in ("waiting", "shown"))
            log.append((states, waiting[:, 0], shown, plays))
            return plays

        results = list(self._shoe_steps(env, rng, choose))
        return Rollout(*map(np.stack, (*zip(*log, strict=True), *zip(*results, strict=True))))

    def _states(self, observations: Array) -> Array:
        return (observations[:, : len(self._state_weights)] @ self._state_weights).astype(int)

    def _fit(self, shown: Array, dones: Array, optimizer: torch.optim.Optimizer) -> None:
        """Take a gradient step on predicting the coming cards, in each table's first shoe."""
        is_first = np.vstack([np.ones_like(dones[:1]), dones.cumsum(axis=0) == dones])[: len(dones)]
        length = is_first.any(axis=1).sum()
        shown = (shown * is_first[..., None])[:length]
        cumulative = shown.cumsum(axis=0)
        ahead = np.minimum(np.arange(length) + self.settings.horizon, length - 1)
        targets = torch.from_numpy(cumulative[ahead] - cumulative)
        log_probs, _ = self.net(torch.from_numpy(shown))
        optimizer.zero_grad()
        (-(targets * log_probs).sum() / targets.sum().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(self.net.parameters(), MAX_GRAD_NORM)
        optimizer.step()

    def _sync_tables(self) -> None:
        if self._synced_at != self.steps:
            table, self._synced_at = self._stats.with_slopes(), self.steps
            self.net.table[:] = torch.from_numpy(table)
            self.net.changes[:] = torch.from_numpy(self._stats.deviation_gains(table))

    @torch.no_grad()
    def _values(self, observations: Array, state: State) -> tuple[Array, State]:
        self._sync_tables()
        net, states = self.net, self._states(observations)
        shown = torch.tensor(observations[None, :, self._layout["shown"]])
        log_probs, next_state = net(shown, self._state_layout.unpack(state))
        shift = nn.functional.pad(log_probs[0].exp() - net.usual, (1, 0), value=1.0)
        values = (net.table[_CELL[states]] @ shift[:, :, None])[..., 0]
        # A round's value includes the gains of the deviations that these cards make profitable.
        bets = torch.from_numpy(np.flatnonzero(states == 0))
        values[bets, STAND] += (shift[bets] @ net.changes.T).relu().sum(dim=1)
        return values.numpy(), self._state_layout.pack(next_state)

    def save(self, **extra: Any) -> bytes:
        """Save the net. The transition statistics are included only if training can resume."""
        self._sync_tables()
        stats = self._stats if self.steps < self.total_steps else TransitionStats()
        return super().save(keys=stats.keys, sums=stats.sums, values=stats.values)

    def restore(self, file: BinaryIO) -> None:
        super().restore(file)
        file.seek(0)
        with np.load(file) as stored:
            vars(self._stats).update({name: stored[name] for name in ("keys", "sums", "values")})
        self._synced_at = self.steps
