"""The simulator's compiled loops."""

from bj_gym._compiled.jit import entry
from bj_gym._compiled.records import Array
from bj_gym.engine.other_players import deal_or_sit_out, play_others
from bj_gym.engine.rounds import act, open_round
from bj_gym.engine.shoe import draw, show, value_of
from bj_gym.engine.state import BETTING, DEALER, OVER
from bj_gym.engine.tally import add_round
from bj_gym.engine.viewing import fill_view, take_shown


@entry
def stagger(tables: Array) -> None:
    """Start each table at a different depth, so that no part of the shoe gets more rounds."""
    for index in range(len(tables)):
        table = tables[index]
        open_round(table)
        while table.position < table.rules.cut * index // len(tables):
            show(table, value_of(draw(table, DEALER)))


@entry
def open_rounds(tables: Array, views: Array, is_observed: bool) -> None:
    """Start a round at each table, and fill `views` with what the player sees before the deal."""
    for index in range(len(tables)):
        table = tables[index]
        open_round(table)
        fill_view(table, table.seat_count - 1, views[index])
        if is_observed:
            take_shown(table, views[index])


@entry
def apply_choices(tables: Array, live: Array, choices: Array, others: Array, views: Array) -> int:
    """Apply one bet or play at each live table, and return how many tables are still in play.

    The indices of those tables move to the front of `live`, and their views to the front of
    `views`.
    """
    remaining = 0
    for slot in range(len(choices)):
        table = tables[live[slot]]
        last = table.seat_count - 1
        if table.phase == BETTING:
            table.seats[last].bet = choices[slot]
            deal_or_sit_out(table, others)
        else:
            act(table, int(choices[slot]))
        play_others(table, others)
        if table.phase != OVER:
            live[remaining] = live[slot]
            fill_view(table, last, views[remaining])
            take_shown(table, views[remaining])
            remaining += 1
    return remaining


@entry
def add_rounds(
    tallies: Array, counted: Array, true_counts: Array, bets: Array, profits: Array, last: Array
) -> None:
    """Add each `counted` table's round to its tally. `last` marks the last round of a shoe."""
    for index in range(len(profits)):
        if counted[index]:
            add_round(tallies[index], true_counts[index], bets[index], profits[index], last[index])
