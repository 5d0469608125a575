"""Flags that several commands share. Values stay strings, which the library validates."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


RulesOption = Annotated[
    str | None, option("--rules", metavar="CASINO|FILE", help="A casino, or a TOML or JSON file.")
]

SetOption = Annotated[
    list[str] | None,
    option("--set", metavar="FIELD=VALUE", help="Change one rule; may be repeated."),
]

Env = Annotated[
    list[str] | None,
    option(
        "--env",
        metavar="KEY=VALUE",
        help="An env argument that shapes a policy's observations; may be repeated.",
    ),
]

POLICY_HELP = (
    "basic, composition, mimic, never-bust, random, perfect, a counting system such as "
    "hi-lo, ten tags, pretrained-ppo, -dqn or -counter, a run folder, a chart file, "
    "an SB3 .zip, or file.py:name. "
    "The last runs code."
)

Seed = Annotated[str, option("--seed", metavar="N", help="The same seed gives the same result.")]

Json = Annotated[bool, option("--json", help="Print the result as JSON, and nothing else.")]

Rounds = Annotated[str, option("--rounds", metavar="N", help="Rounds to simulate.")]

Bets = Annotated[
    str | None,
    option(
        "--bets",
        metavar="1,2,4,8",
        help="A menu, in minimum bets, from which a counter takes the best. See also --ramp.",
    ),
]

ResultFile = Annotated[
    list[Path] | None, option("--out", metavar="FILE", help="Write the result as .json.")
]

PictureFile = Annotated[
    list[Path] | None,
    option("--out", metavar="FILE", help="Write .json, or a picture (.svg, .pdf, .png)."),
]

WholeShoe = Annotated[
    bool, option("--whole-shoe", help="Measure against the ceiling, through whole shoes.")
]

Precision = Annotated[
    str | None,
    option(
        "--precision", metavar="ERROR", help="The standard error to reach, such as 0.02% or 0.0002."
    ),
]

Shoes = Annotated[
    str | None, option("--shoes", metavar="N", help="Shoes to play, in place of a --precision.")
]

Threads = Annotated[str | None, option("--threads", metavar="N", help="All cores if not given.")]

Others = Annotated[
    str, option("--other-players", metavar="N", help="Basic-strategy players, 0 to 6.")
]

TableOthers = Annotated[
    str | None,
    option(
        "--other-players",
        metavar="N",
        help="Basic-strategy players, 0 to 6; as many as the agents trained with if not given.",
    ),
]

Bankroll = Annotated[
    str,
    option("--bankroll", metavar="N", help="In minimum bets, for the risk of ruin and --kelly."),
]

Kelly = Annotated[
    bool, option("--kelly", help="Size --bets by the Kelly criterion for --bankroll.")
]


Memory = Annotated[
    str | None,
    option(
        "--memory",
        metavar="CELL",
        help="lstm, gru, diagonal, sum, none, or your own FILE.py:CLASS.",
    ),
]
Stochastic = Annotated[
    bool, option("--stochastic", help="Play by a policy's chances, and not its likeliest action.")
]

Policy = Annotated[str, typer.Argument(help=POLICY_HELP)]
