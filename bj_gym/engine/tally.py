"""Running sums of rounds, by the true count before the deal."""

from typing import Annotated

from bj_gym._compiled.jit import inlined
from bj_gym.game.true_count import count_bucket

MAX_TALLIED = 10


class Sums:
    rounds: float
    profit: float
    squares: float
    bets: float


class Tally:
    """Running sums for one table. Every field is a float, so tallies add up as flat arrays.

    The rounds of a shoe are correlated, so the standard error is computed over shoes.
    """

    shoe_rounds: float  # of the shoe in play
    shoe_profit: float
    # The number of finished shoes; the next three fields are sums of products over them.
    shoes: float
    rounds_rounds: float
    rounds_profit: float
    profit_profit: float
    by_count: Annotated[list[Sums], Sums, 2 * MAX_TALLIED + 1]


@inlined
def add_round(tally: Tally, true_count: float, bet: float, profit: float, last: bool) -> None:
    sums = tally.by_count[count_bucket(true_count, MAX_TALLIED)]
    sums.rounds += 1
    sums.profit += profit
    sums.squares += profit * profit
    sums.bets += bet
    tally.shoe_rounds += 1
    tally.shoe_profit += profit
    if last:
        tally.shoes += 1
        tally.rounds_rounds += tally.shoe_rounds * tally.shoe_rounds
        tally.rounds_profit += tally.shoe_rounds * tally.shoe_profit
        tally.profit_profit += tally.shoe_profit * tally.shoe_profit
        tally.shoe_rounds = tally.shoe_profit = 0.0
