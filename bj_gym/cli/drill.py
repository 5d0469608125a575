"""`drill`."""

import os
import random
from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice, as_int, as_seed
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules, refuse_unused, with_counting
from bj_gym.cli.output import saying_if_stopped
from bj_gym.counting import NO_COUNTING, Counting, load_count

_CHARTS = {"chart": ("hard", "soft", "pair"), "soft": ("soft",), "pairs": ("pair",)}


_CARDS = "rules", "set", "questions", "progress"


_COUNTS = *_CARDS, "count", "true_count", "rounding"


_USES = {
    **dict.fromkeys(_CHARTS, _CARDS),
    "indices": (*_COUNTS, "indices", "ramp"),  # The most valuable indices depend on the ramp.
    "countdown": ("count",),
    "true-count": _COUNTS,
    "bets": (*_COUNTS, "ramp"),
}
"""The flags that each drill has a use for."""


_DRILLS = tuple(_USES)


@with_counting
def drill(
    kind: Annotated[str, typer.Argument(help=f"{', '.join(_DRILLS)}.")] = "chart",
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    count: Annotated[
        str | None, option("--count", metavar="SYSTEM", help="The counting system; else hi-lo.")
    ] = None,
    questions: Annotated[
        str | None, option("--questions", metavar="N", help="In this sitting; 20 if not given.")
    ] = None,
    progress: Annotated[
        Path | None,
        option("--progress", metavar="FILE", help="Where misses are kept between sittings."),
    ] = None,
    seed: Annotated[str | None, option("--seed", metavar="N", help="Fixes the order.")] = None,
    counting: Counting = NO_COUNTING,
) -> None:
    """Practise the chart, indices, the count or bets. What you miss comes back."""
    from bj_gym.strategy.counter import count_strategy
    from bj_gym.terminal import drills

    kind, chosen = as_choice("the drill", kind, _DRILLS), chosen_rules(rules, changes)
    rng = random.Random(seed and as_seed(seed))
    most = as_int("--questions", questions or 20, 1, 10**6)
    given: dict[str, object] = {"rules": rules, "set": changes, "count": count}
    given |= {"questions": questions, "progress": progress, **counting.given}
    unused = {name: value for name, value in given.items() if name not in _USES[kind]}
    refuse_unused(f"changes nothing in the {kind} drill", **unused)
    if kind == "countdown":
        drills.countdown(load_count(count or "hi-lo"), rng)
        return
    if kind == "indices" and not str(counting.indices).isdigit():
        refuse_unused("only chooses the most valuable, as in --indices 10", ramp=counting.ramp)
    if kind == "bets" and counting.ramp is None:
        raise InputError("to drill bets, give your ramp, as in --ramp 2:2,3:4")
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    kept = drills.Progress(progress or home / "bj-gym" / "drills.json")
    if kind in _CHARTS:
        cards = drills.chart_cards(chosen, _CHARTS[kind])
    else:
        options: dict[str, Any] = {"indices": "i18+fab4", **counting.given}
        counter = count_strategy(chosen, count or "hi-lo", **options)
        cards = list(
            drills.index_cards(counter)
            if kind == "indices"
            else drills.true_count_cards(counter, bets=kind == "bets")
        )
    with saying_if_stopped("your misses so far are kept"):
        drills.flash(cards, kept, most, rng)
