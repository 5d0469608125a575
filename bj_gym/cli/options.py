"""What the shared flags come to: rules, terms, a counter's options, and files."""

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
from bj_gym.counting import Counting
from bj_gym.rules import SHORT_NAMES, Rules, RulesSource, load_rules, rule_changes

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions

Command = Callable[..., None]


def _text(flag: str, form: str, meaning: str) -> Any:
    return Annotated[str | None, option(flag, metavar=form, help=meaning)]


def _sharing(name: str, make: Callable[..., object], **shared: Any) -> Callable[[Command], Command]:
    """Gives a command some flags, which arrive made into its one argument `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            made = make(**{flag: given.pop(flag) for flag in shared})
            command(**given, **{name: made})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        for flag, annotation in shared.items():
            default = False if annotation is flags.Stochastic else None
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
            raise InputError(f"{form}, not {short_repr(text)}")
    return {name.strip(): value.strip() for name, value in (t.split("=", 1) for t in texts)}


def chosen_rules(
    source: str | None, changes: list[str] | None, default: RulesSource = "stardust"
) -> Rules:
    rules = load_rules(default if source is None else source)
    return load_rules(rules, **rule_changes(assignments(changes)))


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


def refuse_unused(why: str, **given: object) -> None:
    """Refuse any of these flags that was given."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {why}")


def read_policy_options(
    rules: str | None, changes: list[str] | None, env: list[str] | None, stochastic: bool = False
) -> "PolicyOptions":
    from bj_gym.loading.options import PolicyOptions

    arguments = assignments(env, "--env takes KEY=VALUE, such as count=zen")
    if rules and "rules" in arguments:
        raise InputError("name the rules once: with --rules, or with --env")
    rules, new_rules = arguments.pop("rules", rules), rule_changes(assignments(changes))
    return PolicyOptions(rules, arguments, changes=new_rules, deterministic=not stochastic)


with_policy_options = _sharing(
    "options",
    read_policy_options,
    rules=flags.RulesOption,
    changes=flags.SetOption,
    env=flags.Env,
    stochastic=flags.Stochastic,
)

with_counting = _sharing(
    "counting",
    Counting,
    ramp=_text(
        "--ramp",
        "2:2,3:4",
        "The bet from each count up, in minimum bets or, within single quotes, in money: '2:$45'. "
        "0 sits out.",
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
