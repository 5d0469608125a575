"""Converts the shared flags into rules, policy options, counting options and file lists."""

import glob
import inspect
import os
import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

from bj_gym._inputs.errors import InputError, short_repr, slug
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.game.counting import Counting
from bj_gym.game.rule_loading import SHORT_NAMES, RulesSource, load_rules, rule_changes
from bj_gym.game.rules import Rules

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions

Command = Callable[..., None]


def _text_option(flag: str, metavar: str, help_text: str) -> Any:
    return Annotated[str | None, option(flag, metavar=metavar, help=help_text)]


def _shared_flags(
    name: str, make: Callable[..., object], **shared: Any
) -> Callable[[Command], Command]:
    """A decorator that adds the `shared` flags, and passes `make(**flags)` as argument `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            value = make(**{flag: given.pop(flag) for flag in shared})
            command(**given, **{name: value})

        parameters = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        for flag, annotation in shared.items():
            default = False if annotation is flags.Stochastic else None
            parameters.append(
                Parameter(flag, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def assignments(
    texts: list[str] | None, usage: str = "--set takes FIELD=VALUE, such as decks=2"
) -> dict[str, str]:
    texts = [f"{text}=yes" if slug(text) in SHORT_NAMES else text for text in texts or ()]
    for text in texts:
        if "=" not in text:
            raise InputError(f"{usage}, not {short_repr(text)}")
    return {name.strip(): value.strip() for name, value in (t.split("=", 1) for t in texts)}


def chosen_rules(
    source: str | None, changes: list[str] | None, default: RulesSource = "stardust"
) -> Rules:
    rules = load_rules(default if source is None else source)
    return load_rules(rules, **rule_changes(assignments(changes)))


def matching_files(names: list[str]) -> list[str]:
    """Expand glob patterns into file names, because Windows shells do not."""
    paths = []
    for name in names:
        if re.search(r"[*?]", name) and not os.path.exists(name):  # noqa: PTH110
            matches = sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207
            if not matches:
                raise InputError(f"no file matches {name}")
            paths += matches
        else:
            paths.append(name)
    return paths


def refuse_unused(reason: str, **given: object) -> None:
    """Raise an `InputError` that gives `reason` if any of these flags was set."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def read_policy_options(
    rules: str | None, changes: list[str] | None, env: list[str] | None, stochastic: bool = False
) -> "PolicyOptions":
    from bj_gym.loading.options import PolicyOptions

    arguments = assignments(env, "--env takes KEY=VALUE, such as count=zen")
    if rules and "rules" in arguments:
        raise InputError("name the rules once: with --rules, or with --env")
    rules, new_rules = arguments.pop("rules", rules), rule_changes(assignments(changes))
    return PolicyOptions(rules, arguments, changes=new_rules, deterministic=not stochastic)


with_policy_options = _shared_flags(
    "options",
    read_policy_options,
    rules=flags.RulesOption,
    changes=flags.SetOption,
    env=flags.Env,
    stochastic=flags.Stochastic,
)

with_counting = _shared_flags(
    "counting",
    Counting,
    ramp=_text_option(
        "--ramp",
        "2:2,3:4",
        "A counter's bets, as COUNT:BET pairs. 2:2,3:4 bets 2 minimum bets from a count of +2, "
        "and 4 from +3. A bet of 0 sits the round out. For bets in money, use single quotes: "
        "'2:$45'.",
    ),
    indices=_text_option(
        "--indices",
        "SET",
        "Which indices (plays that change with the count) a counter uses: all, none, i18 (the "
        "Illustrious 18), fab4 (the Fab 4 surrenders), a union such as i18+fab4, a number N for "
        "the N most valuable, or a file.",
    ),
    side_count=_text_option(
        "--side-count", "aces", "Count aces separately, and adjust bets for the aces that remain."
    ),
    true_count=_text_option(
        "--true-count",
        "HOW",
        "How a counter estimates the remaining decks for the true count: exact, half-deck or "
        "whole-deck. Give running to use the running count without dividing.",
    ),
    rounding=_text_option(
        "--rounding",
        "HOW",
        "How the true count is rounded to a whole number: floor, truncate or round.",
    ),
)
