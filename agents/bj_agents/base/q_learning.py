"""Compiled Q-learning, for the tabular and the linear learner.

A cell is a situation and an action. It holds a value and, for the linear learner, a weight for
each of the shoe's features. Each hand is backed up by itself, and a split is worth its two hands.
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
from bj_gym.actions import INSURANCE, PLAYS, SPLIT, STAND
from bj_gym.cards import DECK, PER_DECK
from bj_gym.engine.legal import ONLY_STAND, legal_actions
from bj_gym.engine.others import play_others
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.shoe import random_below
from bj_gym.engine.state import MAX_CARDS, OVER, PEEK_ACE, Table, seed_tables
from bj_gym.engine.viewing import current_situation, fill_unseen
from bj_gym.envs.tables import others_plays, tables_for
from bj_gym.observation.encoding import encoding_of
from bj_gym.observation.features import MAX_COUNT
from bj_gym.rules import MAX_HANDS
from bj_gym.situations import SITUATIONS
from bj_gym.true_count import CountRecord, count_bucket, read_counts
from bj_gym.view import View

_CHUNK = 250_000
VALUE, VISITS, WEIGHTS = range(3)
SHOE_FEATURES = 11
_SHARES = np.array(PER_DECK) / DECK


@dataclass(frozen=True, kw_only=True)
class QSettings(Settings):
    reads_engine = True

    bets: tuple[float, ...] | None = bets_setting(None)
    epsilon: float = tuned(number(0, 1), "the probability of a random legal action")
    recency: float = tuned(number(1, 100), "r, where the nth update has step size r / (n + r - 1)")


class Step:
    features: Annotated[Array, float, SHOE_FEATURES]
    state: Int32
    legal: Int32
    action: Int16
    hand: Int16
    split_off: Int16  # the hand that a split made


class Work:
    counter: CountRecord
    seen: View
    rng: Annotated[Array, np.uint64, 4]
    features: Annotated[Array, float, SHOE_FEATURES]  # before the deal
    scales: Annotated[Array, float, 10]
    epsilon: float
    recency: float
    max_count: Int16
    steps_per_bet: Int16  # 0 in the env without bets
    steps_left: float
    trail: Annotated[list[Step], Step, MAX_CARDS]
    worth: Annotated[Array, float, MAX_HANDS]


@inlined
def fill_features(unseen: Array, scales: Array, features: Array) -> None:
    """How far each value's share is from a full shoe's, and how far all are together."""
    cards, squares = 0.0, 0.0
    for index in range(10):
        cards += unseen[index]
    for index in range(10):
        features[index] = (unseen[index] / max(cards, 1.0) - _SHARES[index]) * scales[index]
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
    best, most = -1, -np.inf
    for action in range(len(row)):
        if legal >> action & 1:
            value = _value(row[action], features)
            if value > most:
                best, most = action, value
    return best, most


@kernel
def _choose(work: Work, row: Array, features: Array, legal: int) -> int:
    if random_below(work.rng, 1000) >= 1000 * work.epsilon:
        return _greedy(row, features, legal)[0]
    while True:
        action = random_below(work.rng, len(row))
        if legal >> action & 1:
            return action


@inlined
def _update(work: Work, cell: Array, features: Array, target: float) -> None:
    """A step of least mean squares, which without features is a running mean."""
    cell[VISITS] += 1
    size = 0.0  # Keeps the first steps from overshooting.
    for index in range(len(cell) - WEIGHTS):
        size += features[index] ** 2
    change = (
        (target - _value(cell, features))
        * work.recency
        / (cell[VISITS] + work.recency * (1 + size) - 1)
    )
    cell[VALUE] += change
    for index in range(len(cell) - WEIGHTS):
        cell[WEIGHTS + index] += change * features[index]


@kernel
def _look(table: Table, work: Work, features: Array) -> int:
    """Fill the features, if there are any, and return the count's bucket."""
    fill_unseen(table, table.seat_count - 1, work.seen)
    if work.scales[0]:
        fill_features(work.seen.unseen, work.scales, features)
    return count_bucket(read_counts(work.counter, work.seen).true, work.max_count)


@kernel
def _play_round(table: Table, work: Work, plays: Array, others: Array) -> int:
    """Play a round at a unit bet, noting each decision. Returns their number."""
    seat, length = table.seats[table.seat_count - 1], 0
    deal(table)
    play_others(table, others)
    while table.phase != OVER:
        legal, action = legal_actions(table, seat, table.hands[seat.hand]), STAND
        if legal != ONLY_STAND:
            step = work.trail[length]
            length += 1
            # An unchecked ten charges only a seat's first hand, so later ones are kept apart.
            later = seat.hand >= table.seat_count and table.rules.peek == PEEK_ACE
            row = later * (2 * work.max_count + 1) + _look(table, work, step.features)
            step.state = row * SITUATIONS + current_situation(table)
            step.action = action = _choose(work, plays[step.state], step.features, legal)
            step.legal, step.hand, step.split_off = legal, seat.hand, table.hand_count
        act(table, action)
        play_others(table, others)
    return length


@kernel
def _back_up(table: Table, work: Work, plays: Array, length: int) -> float:
    """Learn from the trail, last step first. Returns the round's worth under greedy play."""
    place = table.seat_count - 1
    insurance = table.seats[place].reward  # less the hands' rewards, below
    for index in range(table.hand_count):
        if table.hands[index].seat == place:
            work.worth[index] = table.hands[index].reward
            insurance -= table.hands[index].reward
    for index in range(length - 1, -1, -1):
        step = work.trail[index]
        row = plays[step.state]
        if step.legal >> INSURANCE & 1:
            _update(
                work,
                row[step.action],
                step.features,
                insurance if step.action == INSURANCE else 0.0,
            )
            work.worth[place] += _greedy(row, step.features, step.legal)[1]
            continue
        other_hand = work.worth[step.split_off] if step.action == SPLIT else 0.0
        _update(work, row[step.action], step.features, work.worth[step.hand] + other_hand)
        work.worth[step.hand] = _greedy(row, step.features, step.legal)[1]
    return float(work.worth[place])


@entry
def _learn(
    tables: Array, works: Array, values: tuple[Array, Array], bets: Array, others: Array, steps: int
) -> int:
    """Learn from whole rounds until `steps` are taken. Returns how many were.

    The budget cuts the last round short, and nothing is learned from that round.
    """
    table, work, (plays, wagers), taken = tables[0], works[0], values, 0
    while taken < steps:
        open_round(table)
        table.seats[table.seat_count - 1].reward = 0.0
        row = wagers[_look(table, work, work.features)]
        bet = _choose(work, row, work.features, (1 << len(bets)) - 1)
        length = _play_round(table, work, plays, others)
        taken += work.steps_per_bet + max(length, 1)
        if taken > work.steps_left:
            return int(work.steps_left)
        _update(work, row[bet], work.features, bets[bet] * _back_up(table, work, plays, length))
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

    def learn(self, tick: StepCallback, log_folder: Path) -> None:
        settings, tables, works = self.settings, tables_for(self._config, 1), new_records(Work)
        seed_tables(tables, settings.seed, (self.steps, 0))
        works["counter"], works["max_count"] = self._encoding.counters, self._max_count
        works["rng"] = np.random.SeedSequence([settings.seed, self.steps]).generate_state(
            4, np.uint64
        )
        works["scales"], works["steps_per_bet"] = self._scales, bool(settings.bets)
        works["epsilon"], works["recency"] = settings.epsilon, settings.recency
        others = others_plays(self._config)
        values, bets = (self._plays, self._wagers), np.array(self._bets, float)
        while self.steps < self.total_steps:
            tick()
            works["steps_left"] = self.total_steps - self.steps
            chunk = min(_CHUNK, self.total_steps - self.steps)
            self.steps += _learn(tables, works, values, bets, others, chunk)

    def save(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, steps=self.steps, plays=self._plays, wagers=self._wagers)
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        with np.load(file) as stored:
            for name, mine in (("plays", self._plays), ("wagers", self._wagers)):
                if stored[name].shape != mine.shape:
                    raise InputError("its table does not fit the run's settings")
                mine[:] = stored[name]
            self.steps = int(stored["steps"])
