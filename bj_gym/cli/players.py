"""`plan` and `drill`."""

import os
import random
from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_choice, as_int, as_seed
from bj_gym.cli.options import (
    Json,
    RulesOption,
    SetOption,
    casino_name,
    chosen_rules,
    counting_options,
    option,
    refuse_unused,
)
from bj_gym.cli.output import deliver, saying_if_stopped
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


@counting_options
def plan(
    bankroll: Annotated[str, typer.Argument(help="In money.", show_default=False)],
    rules: RulesOption = None,
    changes: SetOption = None,
    count: Annotated[
        str | None, option("--count", metavar="SYSTEM", help="A flat bet if not given.")
    ] = None,
    bet: Annotated[
        str | None, option("--bet", metavar="MONEY", help="The flat bet; the minimum if not given.")
    ] = None,
    chip: Annotated[
        str | None,
        option("--chip", metavar="MONEY", help="The step between bets; the minimum if not given."),
    ] = None,
    risk: Annotated[
        str | None, option("--risk", metavar="CHANCE", help="Of ever going broke.  [default: 5%]")
    ] = None,
    kelly: Annotated[
        str | None, option("--kelly", metavar="FRACTION", help="In place of --risk.")
    ] = None,
    rounds_per_hour: Annotated[
        str, option("--rounds-per-hour", metavar="N", help="The table's pace.")
    ] = "100",
    hours: Annotated[str, option("--hours", metavar="N", help="The length of the trip.")] = "4",
    goal: Annotated[
        str | None, option("--goal", metavar="MONEY", help="Add the chance of reaching this sum.")
    ] = None,
    rounds: Annotated[
        str | None, option("--rounds", metavar="N", help="For --goal; the trip's if not given.")
    ] = None,
    out: Annotated[
        list[Path] | None, option("--out", metavar="FILE", help="Write .html to print, or .json.")
    ] = None,
    as_json: Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Give a bankroll's cost or win an hour, its risk, and a counter's best ramp."""
    from bj_gym.bankroll import planning
    from bj_gym.report.plans import plan_html, plan_text

    check_outputs(out or (), (".html", ".json"), [rules, counting])
    text: dict[str, Any] = {
        "bankroll": bankroll,
        "bet": bet,
        "chip": chip,
        "risk": risk,
        "kelly": kelly,
        "hours": hours,
        "goal": goal,
        "rounds": rounds,
        "rounds_per_hour": rounds_per_hour,
    }
    chosen = chosen_rules(rules, changes)
    found = planning.plan(rules=chosen, count=count, **text, **counting.given)
    name = casino_name(rules, changes, chosen)
    deliver(found, plan_text(found, name), out, as_json, {".html": lambda: plan_html(found, name)})


@counting_options
def drill(
    kind: Annotated[str, typer.Argument(help=f"{', '.join(_DRILLS)}.")] = "chart",
    rules: RulesOption = None,
    changes: SetOption = None,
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
