"""The compiled step functions, which build episodes from rounds for every Gymnasium and SB3 env.

The agent has the last seat, so it sees the other players' hands before it plays its own.
"""

import math
from typing import Annotated

import numpy as np

from bj_gym._compiled.intrinsics import copy_into, prefetch
from bj_gym._compiled.jit import brief_entry, entry, inlined, kernel, rarely_called, unsigned
from bj_gym._compiled.records import Array, Int8, Int32, dtype_of
from bj_gym.engine.advance import OUTCOMES, advance_of, may_have_advance
from bj_gym.engine.other_players import play_others
from bj_gym.engine.rounds import act, clear_table, deal, ends_episode, open_round
from bj_gym.engine.shoe import random_below
from bj_gym.engine.state import BETTING, OVER, RuleRecord, Seat, Table
from bj_gym.engine.viewing import fill_view, take_shown
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.cards import DECK, TEN
from bj_gym.game.true_count import Counts, read_counts
from bj_gym.game.view import View, as_played, legal_bets, legal_masks
from bj_gym.game.wagers import MAX_BETS
from bj_gym.observation.vector_form import Layout, write_vector

RUINED_BANKROLL = 0.01
"""The floor on the bankroll under log utility, since log(0) is undefined."""
REWARD, PAYOUT, RUNNING_COUNT, TRUE_COUNT, DEPLETION = range(5)  # rows of `numbers`
DONE, ILLEGAL = range(2)  # rows of `flags`
NO_ACTION, ONLY_OBSERVE, TAKE_OVER = -1, -2, -3
"""Pseudo-actions: begin an episode; only observe; begin an episode at a table already set up."""
LOOK_AHEAD = 8
"""`step_many` prefetches this far past the end of a queue, so each queue is padded by as much."""


_MASKS = legal_masks(np.arange(2**PLAYS), PLAYS).astype(np.int8)
_HOT_BYTES = dtype_of(Table).fields["seats"][1] + dtype_of(Seat).itemsize  # type: ignore[index]
"""The size of the frequently used start of a `Table`, up to the end of the first seat."""


class StepConfig:
    """The env's settings for one casino. Only the first three fields differ between casinos."""

    rules: RuleRecord
    layout: Layout
    fresh_odds: Annotated[Array, float, TEN, OUTCOMES]
    bets: Annotated[Array, float, MAX_BETS]
    bankroll: float  # at the start of an episode; infinite when there is none
    goal: float  # NaN when there is none, so that every comparison is false
    rounds: Int32  # of a session, or 0
    is_session: bool  # it has a goal, or rounds
    pays_goal: bool
    bet_count: Int8  # 0 in the env without bets
    smallest_bet: Int8  # an index into `bets`
    log_utility: bool
    whole_shoe: bool
    shows_cards: bool


@kernel
def _deal_to_bet(table: Table) -> None:
    rarely_called()
    deal(table)


@kernel
def _choose_shoe(table: Table, configs: Array, must_be_new: bool) -> None:
    """Force a shuffle if `must_be_new`, and pick a random casino whenever a shuffle is due."""
    rarely_called()
    clear_table(table)
    table.spent |= must_be_new
    if table.spent and len(configs) > 1:
        table.casino = random_below(table.rng, len(configs))
        table.rules = configs[table.casino].rules
        for place in range(table.rules.shoe_cards):
            table.cards[place] = place % DECK


@kernel
def _end_round_of_session(table: Table, config: StepConfig, wealth: float) -> tuple[float, bool]:
    """Count off a round of a session. Returns the bankroll, and whether the session is over.

    The bankroll is rounded, so that floating-point error in payouts such as 6:5 cannot miss a goal.
    """
    rarely_called()
    wealth = np.rint(wealth * 1e9) / 1e9
    if not config.rounds:
        return wealth, wealth >= config.goal or ends_episode(table, config.whole_shoe)
    table.rounds_left -= 1
    return wealth, wealth >= config.goal or table.rounds_left == 0


@inlined
def _advance_paid(table: Table, seat: Seat, configs: Array) -> float:
    if may_have_advance(table, seat):
        return advance_of(table, table.seat_count - 1, configs[table.casino].fresh_odds)
    return 0.0


@inlined
def _step(table: Table, configs: Array, plays: Array, action: int) -> tuple[float, float, bool]:
    """Take a legal action, or begin an episode. Returns `(reward, payout, done)`."""
    config, seat = configs[0], table.seats[unsigned(table.seat_count - 1)]
    reward = payout = 0.0
    if action < 0:
        seat.bankroll, seat.profit = config.bankroll, 0.0
        if config.is_session:
            table.rounds_left = config.rounds
        if action == TAKE_OVER:
            return reward, payout, False
    elif table.phase == OVER:  # Reached only if another thread has just ended the episode.
        return reward, payout, True
    else:
        before, advanced = seat.profit, _advance_paid(table, seat, configs)
        if table.phase == BETTING:
            seat.bet = config.bets[action - PLAYS]
            _deal_to_bet(table)
        else:
            act(table, action)
        play_others(table, plays)
        reward = seat.reward + (_advance_paid(table, seat, configs) - advanced)
        payout, wealth = seat.profit - before, seat.bankroll + seat.profit
        seat.reward = 0.0
        if config.log_utility:
            reward = math.log(max(wealth, RUINED_BANKROLL) / max(wealth - payout, RUINED_BANKROLL))
        elif config.pays_goal:
            reward = 0.0
        if table.phase != OVER:
            return reward, payout, False
        is_over = ends_episode(table, config.whole_shoe)
        if config.is_session:
            wealth, is_over = _end_round_of_session(table, config, wealth)
            reward += config.pays_goal & (wealth >= config.goal)
        if is_over or wealth < config.bets[config.smallest_bet]:
            return reward, payout, True
        seat.bankroll, seat.profit = wealth, 0.0
    if len(configs) > 1 or config.shows_cards:
        _choose_shoe(table, configs, config.shows_cards and action == NO_ACTION)
    open_round(table)
    if not config.bet_count:
        deal(table)
        play_others(table, plays)
    return reward, payout, False


@inlined
def _update_view(table: Table, config: StepConfig, view: View) -> None:
    fill_view(table, unsigned(table.seat_count - 1), view)
    if table.phase == BETTING:
        _offer_bets(config, view)
    if config.shows_cards:
        take_shown(table, view)
    if config.is_session:
        view.rounds_left = table.rounds_left
        view.insured = table.seats[unsigned(table.seat_count - 1)].insured


@kernel
def _offer_bets(config: StepConfig, view: View) -> None:
    rarely_called()
    view.legal = legal_bets(config.bets[: config.bet_count], view.bankroll)


@inlined
def _encode(config: StepConfig, view: View, vector: Array, mask: Array) -> Counts:
    counts = read_counts(config.layout.counter, view)
    write_vector(view, counts, config.layout, vector)
    copy_into(mask, 0, _MASKS[unsigned(view.legal % 2**PLAYS)])
    if config.bet_count:
        for action in range(PLAYS, PLAYS + config.bet_count):
            mask[action] = view.legal >> action & 1
    return counts


@brief_entry
def step_one(
    tables: Array,
    configs: Array,
    plays: Array,
    views: Array,
    action: int,
    vector: Array,
    mask: Array,
) -> tuple[int, float, float, bool, float, float, float]:
    """Step the first table, or begin an episode on `NO_ACTION`."""
    table, config, view = tables[0], configs[0], views[0]
    if action >= 0:
        action = as_played(view.legal, action, config.smallest_bet)
    reward, payout, done = _step(table, configs, plays, action)
    _update_view(table, config, view)
    running, true, depletion, _, _ = _encode(configs[view.casino], view, vector, mask)
    return action, reward, payout, done, running, true, depletion


@inlined
def _fetch_ahead(tables: Array, queue: Array, place: int) -> None:
    """Prefetch upcoming tables, since a large batch does not fit in the processor's cache.

    A table's next card is prefetched later, because its position is stored in the table.
    """
    later = tables[queue[unsigned(place + LOOK_AHEAD)]]
    sooner = tables[queue[unsigned(place + LOOK_AHEAD // 2)]]
    for byte in range(0, _HOT_BYTES, 64):
        prefetch(later, byte)
    prefetch(later, _HOT_BYTES - 1)
    prefetch(later.hands, 0)
    prefetch(later.holders, 0)
    prefetch(sooner.cards, sooner.position)


@entry
def step_many(
    tables: Array,
    configs: Array,
    plays: Array,
    views: Array,
    arrays: tuple[Array, ...],
    part: tuple[int, int, Array],
) -> bool:
    """Step a range of tables. A nonzero override selects the pseudo-action `-override` instead.

    `arrays` holds the actions, the overrides and the output arrays. The actions are overwritten
    with those really played. `part` holds the range of tables and scratch space. If any action in
    the range is outside the action space, nothing is stepped and the result is False.
    """
    actions, overrides, vectors, masks, numbers, flags = arrays
    config, (first, last, queues) = configs[0], part
    in_range, rows = True, range(unsigned(first), unsigned(last))
    for index in rows:
        in_range &= (actions[index] >= 0) & (actions[index] < PLAYS + config.bet_count)
    if not in_range:
        return False
    # Group the tables by the kind of action, so that branch prediction works.
    starting = standing = others = 0
    for index in rows:
        action = as_played(views[index].legal, actions[index], config.smallest_bet)
        # Branchless, since it is unpredictable which tables have an override.
        flags[ILLEGAL, index] = (action != actions[index]) & (overrides[index] == 0)
        actions[index] = action = action * (overrides[index] == 0) - overrides[index]
        queues[0, unsigned(starting)] = queues[1, unsigned(standing)] = index
        queues[2, unsigned(others)] = index
        starting, standing = starting + (action < STAND), standing + (action == STAND)
        others += action > STAND
    for queue, length in enumerate((starting, standing, others)):
        for place in range(length):
            _fetch_ahead(tables, queues[queue], place)
            index = queues[queue, unsigned(place)]
            table, reward, payout, done = tables[index], 0.0, 0.0, False
            if actions[index] != ONLY_OBSERVE:  # Otherwise keep the view, with its `shown` cards.
                reward, payout, done = _step(table, configs, plays, actions[index])
                _update_view(table, config, views[index])
            numbers[REWARD, index], numbers[PAYOUT, index] = reward, payout
            flags[DONE, index] = done
    for index in rows:
        view = views[index]
        running, true, depletion, _, _ = _encode(
            configs[view.casino], view, vectors[index], masks[index]
        )
        numbers[RUNNING_COUNT, index], numbers[TRUE_COUNT, index] = running, true
        numbers[DEPLETION, index] = depletion
    return True
