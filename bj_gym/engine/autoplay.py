"""Plays a lookup table for many rounds, without calling Python."""

from bj_gym._compiled.jit import entry, inlined, unsigned, widened
from bj_gym._compiled.records import Array
from bj_gym.engine.luck import note_round
from bj_gym.engine.other_players import deal_or_sit_out
from bj_gym.engine.rounds import act, open_round
from bj_gym.engine.state import OVER, Table
from bj_gym.engine.tally import add_round
from bj_gym.engine.viewing import current_situation, fill_unseen
from bj_gym.game.true_count import (
    CountRecord,
    count_bucket,
    count_cards,
    estimated_true_count,
    read_counts,
)
from bj_gym.game.view import View


@inlined
def _play_round(
    table: Table, counter: CountRecord, view: View, plays: Array, varies: Array, others: Array
) -> None:
    max_count, last = len(plays) // 2, table.seat_count - 1
    deal_or_sit_out(table, others)
    while table.phase != OVER:
        situation = unsigned(current_situation(table))
        if table.turn != last:
            action = others[situation]
        elif varies[situation]:
            fill_unseen(table, last, view)
            true_count = estimated_true_count(counter, read_counts(counter, view))
            action = plays[count_bucket(true_count, max_count), situation]
        else:
            action = plays[0, situation]
        act(table, widened(action))


@entry
def play_table(
    tables: Array,
    counters: Array,
    views: Array,
    book: tuple[Array, Array, Array, Array],
    tallies: Array,
    luck: Array,
    rounds: int,
) -> None:
    """Play `rounds` rounds at each table. `book` is from `PolicyTable.book`.

    If `luck` holds a record, each round's variance-reduced profit is also added to that record.
    """
    counter = counters[0]
    for_bets = counters[len(counters) - 1]
    plays, varies, bets, others = book
    for index in range(len(tables)):
        table, tally = tables[index], tallies[index]
        seat = table.seats[table.seat_count - 1]
        seat.bet = bets[0]
        for played in range(1, rounds + 1):
            open_round(table)
            true_count = estimated_true_count(
                for_bets, count_cards(for_bets, table.unseen, widened(table.position))
            )
            if len(bets) > 1:  # With a flat bet, the deal need not wait for the count.
                seat.bet = bets[count_bucket(true_count, len(bets) // 2)]
            left = table.rules.shoe_cards - table.position
            _play_round(table, counter, views[index], plays, varies, others)
            if len(luck):
                note_round(luck[0], table, count_bucket(true_count, len(plays) // 2), left)
            add_round(tally, true_count, seat.bet, seat.profit, table.spent or played == rounds)
