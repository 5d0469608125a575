"""The `bj-gym drill` command."""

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
from bj_gym.cli.output import note_on_interrupt
from bj_gym.game.counting import NO_COUNTING, Counting, load_count

_CHART_BLOCKS = {"chart": ("hard", "soft", "pair"), "soft": ("soft",), "pairs": ("pair",)}


_FLASH_CARD_FLAGS = "rules", "set", "questions", "progress"


_COUNTING_FLAGS = *_FLASH_CARD_FLAGS, "count", "true_count", "rounding"


_FLAGS_BY_DRILL = {
    **dict.fromkeys(_CHART_BLOCKS, _FLASH_CARD_FLAGS),
    "indices": (
        *_COUNTING_FLAGS,
        "indices",
        "ramp",
    ),  # The most valuable indices depend on the ramp.
    "countdown": ("count",),
    "true-count": _COUNTING_FLAGS,
    "bets": (*_COUNTING_FLAGS, "ramp"),
}
"""The flags that each drill accepts."""


_DRILLS = tuple(_FLAGS_BY_DRILL)


@with_counting
def drill(
    kind: Annotated[
        str,
        typer.Argument(
            help="What to practise: chart (all of basic strategy), soft (soft hands), pairs, "
            "indices (plays that change with the count), countdown (counting a deck against the "
            "clock), true-count (converting a running count) or bets (your --ramp)."
        ),
    ] = "chart",
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    count: Annotated[
        str | None,
        option("--count", metavar="SYSTEM", help="The counting system.  [default: hi-lo]"),
    ] = None,
    questions: Annotated[
        str | None,
        option("--questions", metavar="N", help="The number of questions to ask.  [default: 20]"),
    ] = None,
    progress: Annotated[
        Path | None,
        option(
            "--progress",
            metavar="FILE",
            help="The file that stores your missed questions between sessions.",
        ),
    ] = None,
    seed: Annotated[
        str | None,
        option(
            "--seed", metavar="N", help="The random seed, which fixes the order of the questions."
        ),
    ] = None,
    counting: Counting = NO_COUNTING,
) -> None:
    """Practise basic strategy, counting or betting.

    Questions that you miss are asked more often, in later sessions too.
    """
    from bj_gym.strategy.counter import count_strategy
    from bj_gym.terminal import drills

    kind, table_rules = as_choice("the drill", kind, _DRILLS), chosen_rules(rules, changes)
    rng = random.Random(seed and as_seed(seed))
    question_count = as_int("--questions", questions or 20, 1, 10**6)
    given: dict[str, object] = {"rules": rules, "set": changes, "count": count}
    given |= {"questions": questions, "progress": progress, **counting.given}
    unused = {name: value for name, value in given.items() if name not in _FLAGS_BY_DRILL[kind]}
    refuse_unused(f"changes nothing in the {kind} drill", **unused)
    if kind == "countdown":
        drills.countdown(load_count(count or "hi-lo"), rng)
        return
    if kind == "indices" and not str(counting.indices).isdigit():
        refuse_unused(
            "affects this drill only by ranking the indices, so it needs a number, as in "
            "--indices 10",
            ramp=counting.ramp,
        )
    if kind == "bets" and counting.ramp is None:
        raise InputError("to drill bets, give your ramp, as in --ramp 2:2,3:4")
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    saved_progress = drills.Progress(progress or home / "bj-gym" / "drills.json")
    if kind in _CHART_BLOCKS:
        cards = drills.chart_cards(table_rules, _CHART_BLOCKS[kind])
    else:
        options: dict[str, Any] = {"indices": "i18+fab4", **counting.given}
        counter = count_strategy(table_rules, count or "hi-lo", **options)
        cards = list(
            drills.index_cards(counter)
            if kind == "indices"
            else drills.true_count_cards(counter, bets=kind == "bets")
        )
    with note_on_interrupt("your missed questions so far are saved"):
        drills.run_flash_cards(cards, saved_progress, question_count, rng)
