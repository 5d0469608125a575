"""Options that several commands share. They arrive as text, for the library's readers to check."""

import glob
import inspect
import os
import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError, shown, slug
from bj_gym.counting import Counting
from bj_gym.rules import SHORT_NAMES, Rules, RulesSource, load_rules, rule_changes, rules_name

if TYPE_CHECKING:
    from bj_gym.loading.settling import Terms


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
Bankroll = Annotated[
    str,
    option("--bankroll", metavar="N", help="In minimum bets, for the risk of ruin and --kelly."),
]
Kelly = Annotated[
    bool, option("--kelly", help="Size --bets by the Kelly criterion for --bankroll.")
]


Stochastic = Annotated[
    bool, option("--stochastic", help="Play by a policy's chances, and not its likeliest action.")
]
Policy = Annotated[str, typer.Argument(help=POLICY_HELP)]
Command = Callable[..., None]


def _text(flag: str, form: str, meaning: str) -> Any:
    return Annotated[str | None, option(flag, metavar=form, help=meaning)]


def _sharing(name: str, make: Callable[..., object], **flags: Any) -> Callable[[Command], Command]:
    """Gives a command some flags, which arrive made into its one argument `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            made = make(**{flag: given.pop(flag) for flag in flags})
            command(**given, **{name: made})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        for flag, annotation in flags.items():
            default = False if annotation is Stochastic else None
            own.append(
                Parameter(flag, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
        vars(run)["__signature__"] = inspect.Signature(own)
        run.__annotations__ = {each.name: each.annotation for each in own}
        return run

    return decorate


def assignments(
    texts: list[str] | None, form: str = "--set takes FIELD=VALUE, such as decks=2"
) -> dict[str, str]:
    texts = [f"{text}=yes" if slug(text) in SHORT_NAMES else text for text in texts or ()]
    for text in texts:
        if "=" not in text:
            raise InputError(f"{form}, not {shown(text)}")
    return {name.strip(): value.strip() for name, value in (t.split("=", 1) for t in texts)}


def chosen_rules(
    source: str | None, changes: list[str] | None, default: RulesSource = "stardust"
) -> Rules:
    rules = load_rules(default if source is None else source)
    return load_rules(rules, **rule_changes(assignments(changes)))


def casino_name(source: str | None, changes: list[str] | None, rules: Rules) -> str:
    """For a title. A rules file goes by its own name, and not by the nearest casino's."""
    if source and Path(source).expanduser().is_file():
        return ", ".join([Path(source).stem, *(changes or ())])
    return rules_name(rules)


def matching_files(names: list[str]) -> list[str]:
    """Each pattern's files. Windows shells leave that to the program."""
    found = []
    for name in names:
        if re.search(r"[*?]", name) and not os.path.exists(name):  # noqa: PTH110
            matches = sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207
            if not matches:
                raise InputError(f"no file matches {name}")
            found += matches
        else:
            found.append(name)
    return found


def refuse_unused(why: str, **flags: object) -> None:
    """Refuse any of these flags that was given."""
    for name, value in flags.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {why}")


def terms_of(
    rules: str | None, changes: list[str] | None, env: list[str] | None, stochastic: bool = False
) -> "Terms":
    from bj_gym.loading.settling import Terms

    arguments = assignments(env, "--env takes KEY=VALUE, such as count=zen")
    if rules and "rules" in arguments:
        raise InputError("name the rules once: with --rules, or with --env")
    rules, new_rules = arguments.pop("rules", rules), rule_changes(assignments(changes))
    return Terms(rules, arguments, changes=new_rules, deterministic=not stochastic)


with_terms = _sharing(
    "terms", terms_of, rules=RulesOption, changes=SetOption, env=Env, stochastic=Stochastic
)
with_counting = _sharing(
    "counting",
    Counting,
    ramp=_text(
        "--ramp", "2:2,3:4", "The bet from each count up, in minimum bets or as $45; 0 sits out."
    ),
    indices=_text(
        "--indices",
        "SET",
        "all, none, i18, fab4, these joined by +, the N most valuable, or a file.",
    ),
    side_count=_text("--side-count", "aces", "Adjust bets by the aces that are left."),
    true_count=_text(
        "--true-count", "HOW", "Judge the decks: exact, half-deck or whole-deck. Or running."
    ),
    rounding=_text("--rounding", "HOW", "Of the true count: floor, truncate or round."),
)
