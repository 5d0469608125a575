"""Options that several commands share. They arrive as text, for the library's readers to check."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.errors import InputError, shown, unknown
from bj_gym._inputs.values import known_keys
from bj_gym.rules import Rules, RulesSource, load_rules


def option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


RulesOption = Annotated[
    str | None, option("--rules", metavar="CASINO|FILE", help="A casino, or a TOML or JSON file.")
]
SetOption = Annotated[
    list[str] | None,
    option("--set", metavar="FIELD=VALUE", help="Change one rule; may be repeated."),
]
Seed = Annotated[str, option("--seed", metavar="N", help="The same seed gives the same result.")]
Json = Annotated[bool, option("--json", help="Print the result as JSON, and nothing else.")]
Rounds = Annotated[str, option("--rounds", metavar="N", help="Rounds to simulate.")]
Bets = Annotated[
    str | None,
    option("--bets", metavar="1,2,4,8", help="Bets for a counting system, in minimum bets."),
]
Others = Annotated[
    str, option("--other-players", metavar="N", help="Basic-strategy players, 0 to 6.")
]
Bankroll = Annotated[
    str,
    option("--bankroll", metavar="N", help="In minimum bets, for the risk of ruin and --kelly."),
]
Kelly = Annotated[
    bool, option("--kelly", help="Size --bets by the Kelly criterion for --bankroll.")
]


def assignments(texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"--set takes FIELD=VALUE, such as decks=2, not {shown(text)}")
    return {name.strip(): value.strip() for name, value in (t.split("=", 1) for t in texts or ())}


def chosen_rules(
    source: str | None, changes: list[str] | None, default: RulesSource = "stardust"
) -> Rules:
    rules = load_rules(default if source is None else source)
    return load_rules(rules, **known_keys("rule", assignments(changes), asdict(rules)))


def load_agent(folder: str) -> Any:
    from bj_agents.agent import load

    return load(folder)


def policy_from(text: str) -> Any:
    """A built-in policy's name as it is, or the agent in a run folder."""
    from bj_gym.evaluation.loading import BUILT_IN, built_in_name

    if built_in_name(text):
        return text
    if Path(text).name == text and not Path(text).exists():
        raise unknown("policy or run folder", text, BUILT_IN)
    return load_agent(text)
