"""The bets that a player may choose from."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_list
from bj_gym.game.rules import Rules

MAX_BETS = 24
DEFAULT_BETS = (1, 2, 4, 8)
Bets = Sequence[float] | str | None


def read_bets(bets: object, rules: Rules, *, or_zero: bool = False) -> tuple[float, ...]:
    """Parse bet sizes, in minimum bets, and check them against the table's limits."""
    given = as_list("bets", [bets] if isinstance(bets, int | float) else bets)
    if not 1 <= len(given) <= MAX_BETS:
        raise InputError(
            f"bets must list 1 to {MAX_BETS} bets, such as 1,2,4,8, but has {len(given)}"
        )
    name = "each of bets, in minimum bets up to the table's max_bet,"
    sizes = []
    for bet in given:
        sits_out = or_zero and bet in (0, "0")
        sizes.append(0.0 if sits_out else as_float(name, bet, 1, rules.max_bet / rules.min_bet))
    return tuple(sizes)


def check_sitting_out(bets: Sequence[float], seats: int) -> None:
    if not max(bets):
        raise InputError("a bet of 0 at every count never plays; bet at least 1 at some count")
    if 0 in bets and seats == 1:
        raise InputError(
            "a bet of 0 sits out while other players use up the cards, so it needs "
            "other_players (--other-players) of 1 or more"
        )


def env_id_for(bets: Sequence[float] | None) -> str:
    """The id of the betting env if there are bets, or else the id of the flat-bet env."""
    return "CasinoBlackjackBetting-v0" if bets else "CasinoBlackjack-v0"


def listed(bets: Sequence[float]) -> str:
    return ",".join(f"{bet:g}" for bet in bets)


def money(amount: float | Fraction, *, signed: bool = False) -> str:
    """Format money as `12` or `7.50`. A `Fraction` may get more decimals, as in `1.875`."""
    exact = amount if isinstance(amount, Fraction) else Fraction(round(100 * amount), 100)
    places = 0 if exact.denominator == 1 else 2 if 100 % exact.denominator == 0 else 4
    text = f"{Decimal(exact.numerator) / exact.denominator:{'+' * signed},.{places}f}"
    return text.removesuffix("0") if places == 4 else text
