"""Episodes over the engine's rounds, compiled: what every Gymnasium and SB3 adapter calls.

The agent has the last seat, so it sees the other players' hands before it plays its own.
"""

import math
from typing import Annotated

from bj_gym.actions import HIT, PLAYS, STAND
from bj_gym.engine.others import play_others
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.state import BETTING, OVER, Table
from bj_gym.engine.viewing import fill_view
from bj_gym.envs.vector_form import Layout, write_vector
from bj_gym.jit import entry, inlined, kernel, rarely_called, unsigned
from bj_gym.records import Array, Int8
from bj_gym.view import View, read_count
from bj_gym.wagers import MAX_BETS

RUINED_BANKROLL = 0.01
"""Log utility counts a smaller bankroll as this, since the log of 0 is no number."""
REWARD, PAYOUT, RUNNING_COUNT, TRUE_COUNT, DEPLETION = range(5)  # rows of `numbers`
DONE, ILLEGAL = range(2)  # rows of `flags`
NO_ACTION = -1


class Spec:
    layout: Layout
    bets: Annotated[Array, float, MAX_BETS]
    bankroll: float  # at the start of an episode; infinite when there is none
    smallest_bet: Int8  # an index into `bets`
    log_utility: bool
    whole_shoe: bool


@inlined
def _as_played(spec: Spec, view: View, action: int) -> int:
    if (action < 0) | (view.legal >> (action & 31) & 1):
        return action
    return STAND if view.total else PLAYS + spec.smallest_bet


@kernel
def _deal_to_bet(table: Table) -> None:
    rarely_called()
    deal(table)


@inlined
def _step(table: Table, spec: Spec, plays: Array, action: int) -> tuple[float, float, bool]:
    """Take a legal action, or begin an episode. Returns the reward, the payout and the end flag."""
    seat = table.seats[unsigned(table.seat_count - 1)]
    reward = payout = 0.0
    if action == NO_ACTION:
        seat.bankroll, seat.profit = spec.bankroll, 0.0
    else:
        before = seat.profit
        if table.phase == BETTING:
            seat.bet = spec.bets[action - PLAYS]
            _deal_to_bet(table)
        else:
            act(table, action)
        play_others(table, plays)
        reward, payout, wealth = seat.reward, seat.profit - before, seat.bankroll + seat.profit
        seat.reward = 0.0
        if spec.log_utility:
            reward = math.log(max(wealth, RUINED_BANKROLL) / max(wealth - payout, RUINED_BANKROLL))
        if table.phase != OVER:
            return reward, payout, False
        if not spec.whole_shoe or table.spent or wealth < spec.bets[spec.smallest_bet]:
            return reward, payout, True
        seat.bankroll, seat.profit = wealth, 0.0
    open_round(table)
    if not spec.layout.bets:
        deal(table)
        play_others(table, plays)
    return reward, payout, False


@kernel
def _offer_bets(table: Table, spec: Spec, view: View, mask: Array) -> None:
    rarely_called()
    for bet in range(spec.layout.bets):
        mask[PLAYS + bet] = legal = table.phase == BETTING and spec.bets[bet] <= view.bankroll
        view.legal |= legal << PLAYS + bet


@inlined
def _observe(
    table: Table, spec: Spec, view: View, vector: Array, mask: Array
) -> tuple[float, float, float]:
    """Fill the view, the vector and the mask. Returns both counts and the depletion."""
    fill_view(table, unsigned(table.seat_count - 1), view)
    if spec.layout.bets:
        _offer_bets(table, spec, view, mask)
    running, true = read_count(spec.layout.counter, view.unseen)
    write_vector(view, spec.layout, running, true, vector)
    for play in range(PLAYS):
        mask[play] = view.legal >> play & 1
    return running, true, view.dealt / spec.layout.counter.cards


@entry
def step_one(
    tables: Array, specs: Array, plays: Array, views: Array, action: int, vector: Array, mask: Array
) -> tuple[int, float, float, bool, float, float, float]:
    """Step the first table, or begin an episode on `NO_ACTION`."""
    table, spec, view = tables[0], specs[0], views[0]
    action = _as_played(spec, view, action)
    reward, payout, done = _step(table, spec, plays, action)
    running, true, depletion = _observe(table, spec, view, vector, mask)
    return action, reward, payout, done, running, true, depletion


@entry
def step_many(
    tables: Array, specs: Array, plays: Array, views: Array, actions: Array, out: tuple[Array, ...]
) -> None:
    """Step each table, or begin an episode where the action is `NO_ACTION`.

    Tables with a lower action are only observed. `actions` is changed to those played.
    """
    spec, (vectors, masks, numbers, flags, queue) = specs[0], out
    for index in range(len(tables)):
        asked = actions[index]
        actions[index] = _as_played(spec, views[index], asked)
        flags[DONE, index], flags[ILLEGAL, index] = False, actions[index] != asked
        numbers[REWARD, index] = numbers[PAYOUT, index] = 0.0
    # Tables that do the same thing are stepped together, so the processor foresees their branches.
    for low, high in ((NO_ACTION, NO_ACTION), (STAND, STAND), (HIT, PLAYS + MAX_BETS)):
        found = 0
        for index in range(len(tables)):
            queue[unsigned(found)] = index
            found += (low <= actions[index]) & (actions[index] <= high)
        for index in queue[:found]:
            reward, payout, done = _step(tables[index], spec, plays, actions[index])
            numbers[REWARD, index], numbers[PAYOUT, index] = reward, payout
            flags[DONE, index] = done
    for index in range(len(tables)):
        running, true, depletion = _observe(
            tables[index], spec, views[index], vectors[index], masks[index]
        )
        numbers[RUNNING_COUNT, index], numbers[TRUE_COUNT, index] = running, true
        numbers[DEPLETION, index] = depletion
