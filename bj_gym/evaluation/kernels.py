"""The simulator's compiled loops."""

from bj_gym.engine.others import play_others
from bj_gym.engine.rounds import act, deal, open_round
from bj_gym.engine.shoe import draw, show, value_of
from bj_gym.engine.state import BETTING, DEALER, OVER, Table
from bj_gym.engine.viewing import current_situation, fill_unseen, fill_view
from bj_gym.evaluation.tally import add_round
from bj_gym.jit import entry, inlined, unsigned, widened
from bj_gym.records import Array
from bj_gym.view import Counter, View, count_bucket, read_count


@inlined
def _play_round(table: Table, counter: Counter, view: View, plays: Array, others: Array) -> None:
    reach, last = len(plays) // 2, table.seat_count - 1
    deal(table)
    while table.phase != OVER:
        situation = unsigned(current_situation(table))
        if table.turn != last:
            action = others[situation]
        elif reach:
            fill_unseen(table, last, view)
            action = plays[count_bucket(read_count(counter, view.unseen)[1], reach), situation]
        else:
            action = plays[0, situation]
        act(table, widened(action))


@entry
def play_playbook(
    tables: Array,
    counters: Array,
    views: Array,
    book: tuple[Array, Array, Array],
    tallies: Array,
    rounds: int,
) -> None:
    """Play `rounds` rounds at each table. `book` is the plays, the bets and the others' plays."""
    counter, (plays, bets, others) = counters[0], book
    for index in range(len(tables)):
        table, tally = tables[index], tallies[index]
        seat = table.seats[table.seat_count - 1]
        seat.bet = bets[0]
        for played in range(1, rounds + 1):
            open_round(table)
            true_count = read_count(counter, table.unseen)[1]
            if len(bets) > 1:  # Else the deal need not wait for the count.
                seat.bet = bets[count_bucket(true_count, len(bets) // 2)]
            _play_round(table, counter, views[index], plays, others)
            add_round(tally, true_count, seat.bet, seat.profit, table.spent or played == rounds)


@entry
def stagger(tables: Array) -> None:
    """Start each table at a different depth, so that no part of the shoe gets more rounds."""
    for index in range(len(tables)):
        table = tables[index]
        open_round(table)
        while table.position < table.rules.cut * index // len(tables):
            show(table, value_of(draw(table, DEALER)))


@entry
def open_rounds(tables: Array, views: Array) -> None:
    for index in range(len(tables)):
        table = tables[index]
        open_round(table)
        fill_view(table, table.seat_count - 1, views[index])


@entry
def advance(tables: Array, live: Array, choices: Array, others: Array, views: Array) -> int:
    """Give each live table its bet or its play.

    The tables still in play move to the front of `live`, with their `views`. Returns their number.
    """
    remaining = 0
    for slot in range(len(choices)):
        table = tables[live[slot]]
        last = table.seat_count - 1
        if table.phase == BETTING:
            table.seats[last].bet = choices[slot]
            deal(table)
        else:
            act(table, int(choices[slot]))
        play_others(table, others)
        if table.phase != OVER:
            live[remaining] = live[slot]
            fill_view(table, last, views[remaining])
            remaining += 1
    return remaining


@entry
def add_rounds(
    tallies: Array, true_counts: Array, bets: Array, profits: Array, last: Array
) -> None:
    for index in range(len(profits)):
        add_round(tallies[index], true_counts[index], bets[index], profits[index], last[index])
