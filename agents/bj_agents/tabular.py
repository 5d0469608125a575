"""Tabular Q-learning, compiled: the classroom baseline.

A state is the hand's total, softness and pair, the up card, the legal plays and, if it is in view,
the floored true count. Each hand is backed up by itself, and a split is worth its two hands.
"""

import io
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np

from bj_agents.learner import Tick
from bj_agents.settings import TabularSettings
from bj_gym._compiled.jit import entry, inlined, kernel
from bj_gym._compiled.records import Array, Int16, Int32, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import INSURANCE, PLAYS, SPLIT, STAND
from bj_gym.engine.legal import ONLY_STAND, legal_actions
from bj_gym.engine.others import play_others
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.shoe import random_below
from bj_gym.engine.state import MAX_CARDS, OVER, PEEK_ACE, Table, seed_tables
from bj_gym.engine.viewing import current_situation, fill_unseen
from bj_gym.envs.config import config_for, others_plays
from bj_gym.observation.features import MAX_COUNT
from bj_gym.policy.table import PolicyTable
from bj_gym.rules import MAX_HANDS
from bj_gym.view import (
    INSURANCE_SITUATION,
    LEGAL_SETS,
    SITUATIONS,
    CountRecord,
    View,
    count_bucket,
    legal_masks,
    read_counts,
)

_CHUNK = 250_000
VALUE, VISITS = range(2)


class Step:
    state: Int32
    legal: Int32
    action: Int16
    hand: Int16
    split_off: Int16  # the hand that a split made


class Work:
    counter: CountRecord
    seen: View
    rng: Annotated[Array, np.uint64, 4]
    epsilon: float
    recency: float
    max_count: Int16
    trail: Annotated[list[Step], Step, MAX_CARDS]
    worth: Annotated[Array, float, MAX_HANDS]


@inlined
def _greedy(row: Array, legal: int) -> int:
    best = -1
    for action in range(len(row)):
        if legal >> action & 1 and (best < 0 or row[action, VALUE] > row[best, VALUE]):
            best = action
    return best


@kernel
def _choose(work: Work, row: Array, legal: int) -> int:
    if random_below(work.rng, 1000) >= 1000 * work.epsilon:
        return _greedy(row, legal)
    while True:
        action = random_below(work.rng, len(row))
        if legal >> action & 1:
            return action


@inlined
def _update(work: Work, cell: Array, target: float) -> None:
    cell[VISITS] += 1
    cell[VALUE] += (target - cell[VALUE]) * work.recency / (cell[VISITS] + work.recency - 1)


@kernel
def _bucket(table: Table, work: Work) -> int:
    fill_unseen(table, table.seat_count - 1, work.seen)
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
            row = later * (2 * work.max_count + 1) + _bucket(table, work)
            step.state = row * SITUATIONS + current_situation(table)
            step.action = action = _choose(work, plays[step.state], legal)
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
            _update(work, row[step.action], insurance if step.action == INSURANCE else 0.0)
            work.worth[place] += row[_greedy(row, step.legal), VALUE]
            continue
        other_hand = work.worth[step.split_off] if step.action == SPLIT else 0.0
        _update(work, row[step.action], work.worth[step.hand] + other_hand)
        work.worth[step.hand] = row[_greedy(row, step.legal), VALUE]
    return float(work.worth[place])


@entry
def _learn(
    tables: Array, works: Array, values: tuple[Array, Array], bets: Array, others: Array, steps: int
) -> int:
    """Learn from whole rounds until `steps` are taken. Returns how many were."""
    table, work, (plays, wagers), taken = tables[0], works[0], values, 0
    while taken < steps:
        open_round(table)
        table.seats[table.seat_count - 1].reward = 0.0
        row = wagers[_bucket(table, work)]
        bet = _choose(work, row, (1 << len(bets)) - 1)
        length = _play_round(table, work, plays, others)
        _update(work, row[bet], bets[bet] * _back_up(table, work, plays, length))
        taken += max(length, 1)
    return taken


class TabularLearner:
    file_name = "model.npz"

    def __init__(self, settings: TabularSettings) -> None:
        self.settings, self.total_steps, self.steps = settings, settings.steps, 0
        self._config = config_for(settings.env_kwargs | {"reward": settings.reward})
        self._bets = settings.bets or (1.0,)
        self._max_count = MAX_COUNT if settings.count else 0
        buckets = 2 * self._max_count + 1
        self._plays = np.zeros((2 * buckets * SITUATIONS, PLAYS, 2))
        self._wagers = np.zeros((buckets, len(self._bets), 2))
        self._book: tuple[int, PolicyTable] | None = None

    def learn(self, tick: Tick, log_folder: Path) -> None:
        settings, tables, works = self.settings, self._config.new_tables(1), new_records(Work)
        seed_tables(tables, settings.seed, (self.steps, 0))
        works["counter"], works["max_count"] = self._config.encoding.counters, self._max_count
        works["rng"] = np.random.SeedSequence([settings.seed, self.steps]).generate_state(
            4, np.uint64
        )
        works["epsilon"], works["recency"] = settings.epsilon, settings.recency
        others = others_plays(settings.rules, self._config.seats)
        values, bets = (self._plays, self._wagers), np.array(self._bets, float)
        while self.steps < self.total_steps:
            tick()
            chunk = min(_CHUNK, self.total_steps - self.steps)
            self.steps += _learn(tables, works, values, bets, others, chunk)

    @property
    def policy_table(self) -> PolicyTable:
        """The greedy policy among the actions that were tried."""
        if self._book is None or self._book[0] != self.steps:
            legal = np.arange(SITUATIONS) % LEGAL_SETS << 1 | 1 << STAND
            legal[INSURANCE_SITUATION] |= 1 << INSURANCE
            cells = self._plays.reshape(2, -1, SITUATIONS, PLAYS, 2)[0]
            plays = _best_tried(cells, legal_masks(legal, PLAYS)).astype(np.int8)
            ramp = _best_tried(self._wagers, np.array(True))
            self._book = (
                self.steps,
                PolicyTable(plays, self._config.encoding.options.count, self._bets, ramp),
            )
        return self._book[1]

    def action_probs(self, observations: Array, deterministic: bool) -> Array:
        encoding = self._config.encoding
        return np.asarray(np.eye(encoding.actions)[self.policy_table.read(observations, encoding)])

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


def _best_tried(cells: Array, legal: Array) -> Array:
    return np.asarray(
        np.where(legal & (cells[..., VISITS] > 0), cells[..., VALUE], -np.inf).argmax(axis=-1)
    )
