"""Flags that several commands share. Values stay strings, which the library validates."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


RulesOption = Annotated[
    str | None,
    option(
        "--rules",
        metavar="CASINO|FILE",
        help="The table's rules: a casino's name, or a TOML or JSON file. `bj-gym rules` lists "
        "the casinos.",
    ),
]

SetOption = Annotated[
    list[str] | None,
    option("--set", metavar="FIELD=VALUE", help="Change one rule, as in decks=2. May be repeated."),
]

Env = Annotated[
    list[str] | None,
    option(
        "--env",
        metavar="KEY=VALUE",
        help="An env argument that sets what the policy observes, as in count=zen. May be "
        "repeated.",
    ),
]

POLICY_HELP = (
    "A policy is a built-in (basic, composition, mimic, never-bust, random, perfect), a counting "
    "system (a name such as hi-lo, or ten tags, one per card from ace to ten), a bundled agent "
    "(pretrained-ppo, pretrained-dqn, pretrained-composition, pretrained-counter), a run folder, "
    "a chart file, a Q table file (.npy, .npz, .json), an SB3 model (.zip), or a Python object as "
    "file.py:name. Loading a Python file runs its code."
)

Seed = Annotated[
    str, option("--seed", metavar="N", help="The random seed. The same seed gives the same result.")
]

Json = Annotated[bool, option("--json", help="Print only the result, as JSON.")]

Rounds = Annotated[str, option("--rounds", metavar="N", help="The number of rounds to simulate.")]

Bets = Annotated[
    str | None,
    option(
        "--bets",
        metavar="1,2,4,8",
        help="The allowed bets, as multiples of the table minimum. A counting system picks the "
        "best for each count. To set the bet for each count yourself, use --ramp.",
    ),
]

ResultFile = Annotated[
    list[Path] | None, option("--out", metavar="FILE", help="Write the result to a .json file.")
]

PictureFile = Annotated[
    list[Path] | None,
    option(
        "--out",
        metavar="FILE",
        help="Write the result (.json) or a plot (.svg, .pdf, .png). May be repeated.",
    ),
]

WholeShoe = Annotated[
    bool,
    option(
        "--whole-shoe",
        help="Evaluate every round between shuffles, against the ceiling: what a player who "
        "remembers every card wins.",
    ),
]

Precision = Annotated[
    str | None,
    option(
        "--precision",
        metavar="ERROR",
        help="Sample until the standard error falls to this share of a bet, such as 0.02% or "
        "0.0002.",
    ),
]

Shoes = Annotated[
    str | None,
    option(
        "--shoes",
        metavar="N",
        help="Play this many shoes, instead of sampling to a --precision. A shoe is all the "
        "rounds between two shuffles.",
    ),
]

Threads = Annotated[
    str | None,
    option("--threads", metavar="N", help="The number of CPU threads.  [default: all cores]"),
]

Others = Annotated[
    str,
    option(
        "--other-players",
        metavar="N",
        help="The number of other players at the table, 0 to 6. They play basic strategy.",
    ),
]

TableOthers = Annotated[
    str | None,
    option(
        "--other-players",
        metavar="N",
        help="The number of other players at the table, 0 to 6. They play basic strategy.  "
        "[default: as many as the agents trained with]",
    ),
]

Bankroll = Annotated[
    str,
    option(
        "--bankroll",
        metavar="N",
        help="The bankroll for which the risk of ruin is reported, in minimum bets.",
    ),
]

Kelly = Annotated[
    bool,
    option(
        "--kelly",
        help="Choose among --bets by the Kelly criterion, which maximises the growth rate of "
        "--bankroll.",
    ),
]


Memory = Annotated[
    str | None,
    option(
        "--memory",
        metavar="CELL",
        help="The recurrent agent's memory cell: lstm, gru, diagonal, sum, none, or your own "
        "class as FILE.py:CLASS.",
    ),
]
Stochastic = Annotated[
    bool,
    option(
        "--stochastic",
        help="Sample actions from the policy's probabilities, instead of taking the most "
        "probable action.",
    ),
]

Policy = Annotated[str, typer.Argument(help=POLICY_HELP)]
