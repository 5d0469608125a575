"""Compiled Q-learning, shared by the tabular and the linear learner.

A cell of the Q table belongs to one state and action. It holds a value, a visit count and, for the
linear learner, a weight per shoe feature. The value of a split is the sum of its two hands' values.
"""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np

from bj_agents.base.learner import StepCallback
from bj_agents.base.settings import Settings, bets_setting, tuned
from bj_gym._compiled.jit import entry, inlined, kernel
from bj_gym._compiled.records import Array, Int16, Int32, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import number
from bj_gym.engine.legal import ONLY_STAND, legal_actions
from bj_gym.engine.other_players import play_others
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.shoe import random_below
from bj_gym.engine.state import MAX_CARDS, OVER, PEEK_ACE, Table, seed_tables
from bj_gym.engine.viewing import current_situation, fill_unseen
from bj_gym.envs.tables import others_plays, tables_for
from bj_gym.game.actions import INSURANCE, PLAYS, SPLIT, STAND
from bj_gym.game.cards import DECK, PER_DECK
from bj_gym.game.rules import MAX_HANDS
from bj_gym.game.situations import SITUATIONS
from bj_gym.game.true_count import CountRecord, count_bucket, read_counts
from bj_gym.game.view import View
from bj_gym.observation.encoding import encoding_of
from bj_gym.observation.features import MAX_COUNT

_STEPS_PER_CALLBACK = 250_000
VALUE, VISITS, WEIGHTS = range(3)
SHOE_FEATURES = 11
_DECK_SHARES = np.array(PER_DECK) / DECK


@dataclass(frozen=True, kw_only=True)
class QSettings(Settings):
    reads_engine = True

    bets: tuple[float, ...] | None = bets_setting(None)
    epsilon: float = tuned(number(0, 1), "the probability of exploring with a random legal action")
    recency: float = tuned(number(1, 100), "r in the nth update's step size, r / (n + r - 1)")


class Step:
    features: Annotated[Array, float, SHOE_FEATURES]
    state: Int32
    legal: Int32
    action: Int16
    hand: Int16
    new_hand: Int16  # the index of the hand that a split creates


class Context:
    counter: CountRecord
    player_view: View
    rng: Annotated[Array, np.uint64, 4]
    features: Annotated[Array, float, SHOE_FEATURES]  # of the shoe before the deal
    scales: Annotated[Array, float, 10]
    epsilon: float
    recency: float
    max_count: Int16
    steps_per_bet: Int16  # 0 in the env without bets
    steps_left: float
    trajectory: Annotated[list[Step], Step, MAX_CARDS]
    hand_values: Annotated[Array, float, MAX_HANDS]


@inlined
def fill_features(unseen: Array, scales: Array, features: Array) -> None:
    """Write each card value's scaled deviation from its full-shoe share, then their mean square."""
    cards, squares = 0.0, 0.0
    for index in range(10):
        cards += unseen[index]
    for index in range(10):
        features[index] = (unseen[index] / max(cards, 1.0) - _DECK_SHARES[index]) * scales[index]
        squares += features[index] ** 2
    features[10] = squares / 10 - 1


@inlined
def _value(cell: Array, features: Array) -> float:
    value = cell[VALUE]
    for index in range(len(cell) - WEIGHTS):
        value += cell[WEIGHTS + index] * features[index]
    return float(value)


@inlined
def _greedy(row: Array, features: Array, legal: int) -> tuple[int, float]:
    best, best_value = -1, -np.inf
    for action in range(len(row)):
        if legal >> action & 1:
            value = _value(row[action], features)
            if value > best_value:
                best, best_value = action, value
    return best, best_value


@kernel
def _choose(ctx: Context, row: Array, features: Array, legal: int) -> int:
    if random_below(ctx.rng, 1000) >= 1000 * ctx.epsilon:
        return _greedy(row, features, legal)[0]
    while True:
        action = random_below(ctx.rng, len(row))
        if legal >> action & 1:
            return action


@inlined
def _update(ctx: Context, cell: Array, features: Array, target: float) -> None:
    """Take a least-mean-squares step toward `target`. Without features, this is a running mean."""
    cell[VISITS] += 1
    squared_norm = 0.0  # Keeps the first steps from overshooting.
    for index in range(len(cell) - WEIGHTS):
        squared_norm += features[index] ** 2
    change = (
        (target - _value(cell, features))
        * ctx.recency
        / (cell[VISITS] + ctx.recency * (1 + squared_norm) - 1)
    )
    cell[VALUE] += change
    for index in range(len(cell) - WEIGHTS):
        cell[WEIGHTS + index] += change * features[index]


@kernel
def _observe(table: Table, ctx: Context, features: Array) -> int:
    """Write the shoe features, if the learner has any, and return the true count's bucket."""
    fill_unseen(table, table.seat_count - 1, ctx.player_view)
    if ctx.scales[0]:
        fill_features(ctx.player_view.unseen, ctx.scales, features)
    return count_bucket(read_counts(ctx.counter, ctx.player_view).true, ctx.max_count)


@kernel
def _play_round(table: Table, ctx: Context, plays: Array, others: Array) -> int:
    """Play a round at a unit bet, record its decisions, and return how many there were."""
    seat, length = table.seats[table.seat_count - 1], 0
    deal(table)
    play_others(table, others)
    while table.phase != OVER:
        legal, action = legal_actions(table, seat, table.hands[seat.hand]), STAND
        if legal != ONLY_STAND:
            step = ctx.trajectory[length]
            length += 1
            # With no peek under a ten, only the first hand pays for a natural, so the rows differ.
            is_later_hand = seat.hand >= table.seat_count and table.rules.peek == PEEK_ACE
            row = is_later_hand * (2 * ctx.max_count + 1) + _observe(table, ctx, step.features)
            step.state = row * SITUATIONS + current_situation(table)
            step.action = action = _choose(ctx, plays[step.state], step.features, legal)
            step.legal, step.hand, step.new_hand = legal, seat.hand, table.hand_count
        act(table, action)
        play_others(table, others)
    return length


@kernel
def _back_up(table: Table, ctx: Context, plays: Array, length: int) -> float:
    """Update the round's decisions, last one first. Returns the round's value under greedy play."""
    seat = table.seat_count - 1
    insurance = table.seats[seat].reward  # The hands' rewards are subtracted below.
    for index in range(table.hand_count):
        if table.hands[index].seat == seat:
            ctx.hand_values[index] = table.hands[index].reward
            insurance -= table.hands[index].reward
    for index in range(length - 1, -1, -1):
        step = ctx.trajectory[index]
        row = plays[step.state]
        if step.legal >> INSURANCE & 1:
            target = insurance if step.action == INSURANCE else 0.0
            _update(ctx, row[step.action], step.features, target)
            ctx.hand_values[seat] += _greedy(row, step.features, step.legal)[1]
            continue
        other_hand = ctx.hand_values[step.new_hand] if step.action == SPLIT else 0.0
        _update(ctx, row[step.action], step.features, ctx.hand_values[step.hand] + other_hand)
        ctx.hand_values[step.hand] = _greedy(row, step.features, step.legal)[1]
    return float(ctx.hand_values[seat])


@entry
def _learn(
    tables: Array, ctxs: Array, values: tuple[Array, Array], bets: Array, others: Array, steps: int
) -> int:
    """Learn from whole rounds until at least `steps` steps are taken, and return their number.

    If the run's budget ends within a round, nothing is learned from that round.
    """
    table, ctx, (plays, wagers), taken = tables[0], ctxs[0], values, 0
    while taken < steps:
        open_round(table)
        table.seats[table.seat_count - 1].reward = 0.0
        row = wagers[_observe(table, ctx, ctx.features)]
        bet = _choose(ctx, row, ctx.features, (1 << len(bets)) - 1)
        length = _play_round(table, ctx, plays, others)
        taken += ctx.steps_per_bet + max(length, 1)
        if taken > ctx.steps_left:
            return int(ctx.steps_left)
        _update(ctx, row[bet], ctx.features, bets[bet] * _back_up(table, ctx, plays, length))
    return taken


class QLearner:
    file_name = "model.npz"
    features = 0

    def __init__(self, settings: QSettings) -> None:
        self.settings, self.total_steps, self.steps = settings, settings.steps, 0
        self._config = settings.env_config
        self._encoding, self._bets = encoding_of(self._config), settings.bets or (1.0,)
        self._max_count = MAX_COUNT if self._config.count else 0
        buckets = 2 * self._max_count + 1
        self._plays = np.zeros((2 * buckets * SITUATIONS, PLAYS, WEIGHTS + self.features))
        self._wagers = np.zeros((buckets, len(self._bets), WEIGHTS + self.features))
        self._scales = np.zeros(10)

    def learn(self, callback: StepCallback, log_folder: Path) -> None:
        settings, tables, ctxs = self.settings, tables_for(self._config, 1), new_records(Context)
        seed_tables(tables, settings.seed, (self.steps, 0))
        ctxs["counter"], ctxs["max_count"] = self._encoding.counters, self._max_count
        seeds = np.random.SeedSequence([settings.seed, self.steps])
        ctxs["rng"] = seeds.generate_state(4, np.uint64)
        ctxs["scales"], ctxs["steps_per_bet"] = self._scales, bool(settings.bets)
        ctxs["epsilon"], ctxs["recency"] = settings.epsilon, settings.recency
        others = others_plays(self._config)
        values, bets = (self._plays, self._wagers), np.array(self._bets, float)
        # Short enough for every point of the learning curves. It does not affect the result.
        per_callback = min(_STEPS_PER_CALLBACK, self.total_steps // (8 * settings.grades) + 1)
        while self.steps < self.total_steps:
            callback()
            ctxs["steps_left"] = self.total_steps - self.steps
            chunk = min(per_callback, self.total_steps - self.steps)
            self.steps += _learn(tables, ctxs, values, bets, others, chunk)

    def save(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, steps=self.steps, plays=self._plays, wagers=self._wagers)
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        with np.load(file) as stored:
            for name, table in (("plays", self._plays), ("wagers", self._wagers)):
                if stored[name].shape != table.shape:
                    raise InputError("its Q table has the wrong shape for the run's settings")
                table[:] = stored[name]
            self.steps = int(stored["steps"])
