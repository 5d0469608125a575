"""The flags that the two games share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice, as_int, as_seed
from bj_gym.cli.flags import option
from bj_gym.game.counting import HI_LO, Counting, load_count
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.rules import Rules

if TYPE_CHECKING:
    from bj_gym.terminal.coach import Coach
    from bj_gym.terminal.session import Options


MAX_MONEY = 10**12


Seed = Annotated[
    str | None,
    option("--seed", metavar="N", help="The random seed. The same seed deals the same cards."),
]


Rounds = Annotated[str | None, option("--rounds", metavar="N", help="Stop after this many rounds.")]


Stack = Annotated[
    str | None, option("--cards", metavar="CARDS", help="Deal these cards first, as in 'A T 9 7'.")
]


Coaching = Annotated[
    bool,
    option("--coach", help="After each mistake, show the better play and what the mistake cost."),
]


Standard = Annotated[
    str | None,
    option(
        "--standard",
        metavar="KIND",
        help="What the coach judges your plays by: perfect (the best play for the unseen cards), "
        "chart (basic strategy) or count (the counting system's indices).  [default: perfect]",
    ),
]


Quiz = Annotated[
    str | None, option("--quiz", metavar="N", help="Ask for the running count every N rounds.")
]


Count = Annotated[
    str,
    option(
        "--count", metavar="SYSTEM", help="The counting system that the quiz and the coach use."
    ),
]


def refuse_table_keys(env_kwargs: Mapping[str, Any]) -> None:
    for key in ("shuffle", "other_players", "rules"):
        if env_kwargs.get(key) is not None:
            raise InputError(f"the game's own flags set the table, so leave out --env {key}")


def game_title(base: Rules, rules: Rules) -> str:
    from bj_gym.report.card_words import rules_in_words

    name = rules_name(base).split(",")[0]
    return f"{name.upper()}   {rules_in_words(rules)}"


def make_coach(
    corrects: bool, standard: str | None, quiz: str | None, count: str, counting: Counting
) -> "Coach":
    from bj_gym.terminal.coach import STANDARDS, Coach

    standard = standard or ("count" if counting.given else None)
    coach = Coach(
        corrects or standard is not None,
        0 if quiz is None else as_int("--quiz", quiz, 1, 1000),
        load_count(count),
        as_choice("--standard", standard or "perfect", STANDARDS),
        counting,
    )
    if coach.system != HI_LO and not coach.quiz_every and coach.standard != "count":
        raise InputError("--count is for --quiz and for --standard count; give one of them")
    if counting.given and coach.standard != "count":
        raise InputError(
            "counting flags such as --ramp make the coach judge by the count; leave --standard out"
        )
    return coach


def read_game_options(
    rules: Rules, seed: str | None, rounds: str | None, cards: str | None, coach: "Coach"
) -> "Options":
    from bj_gym.terminal.session import Options

    if coach.quiz_every:
        rules.require_finite_shoe("--quiz")
    coach.strategy(rules)  # Solve now, so that errors and delays precede the game's screen.
    return Options(
        rules,
        None if seed is None else as_seed(seed),
        None if rounds is None else as_int("--rounds", rounds, 1, 10**12),
        cards,
        coach,
    )
