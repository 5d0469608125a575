"""The `bj-gym plan` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules, with_counting
from bj_gym.cli.output import output_result
from bj_gym.game.counting import NO_COUNTING, Counting


@with_counting
def plan(
    bankroll: Annotated[
        str, typer.Argument(help="The money that you start with.", show_default=False)
    ],
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    count: Annotated[
        str | None,
        option(
            "--count",
            metavar="SYSTEM",
            help="The counting system, such as hi-lo. Without one, you play basic strategy and "
            "always bet the same.",
        ),
    ] = None,
    bet: Annotated[
        str | None,
        option(
            "--bet",
            metavar="MONEY",
            help="Your bet in every round, if you do not count.  [default: the table minimum]",
        ),
    ] = None,
    chip: Annotated[
        str | None,
        option(
            "--chip",
            metavar="MONEY",
            help="The step between a counter's bet sizes.  [default: the table minimum]",
        ),
    ] = None,
    risk: Annotated[
        str | None,
        option(
            "--risk",
            metavar="PROB",
            help="The highest probability of ever going broke that you accept as a counter.  "
            "[default: 5%]",
        ),
    ] = None,
    kelly: Annotated[
        str | None,
        option(
            "--kelly",
            metavar="FRACTION",
            help="Instead of --risk, accept the same risk as betting this fraction of the Kelly "
            "bet, such as 0.5.",
        ),
    ] = None,
    rounds_per_hour: Annotated[
        str, option("--rounds-per-hour", metavar="N", help="The number of rounds dealt per hour.")
    ] = "100",
    hours: Annotated[
        str, option("--hours", metavar="N", help="The number of hours that you will play.")
    ] = "4",
    goal: Annotated[
        str | None,
        option(
            "--goal",
            metavar="MONEY",
            help="Also show the probability that your bankroll reaches this amount.",
        ),
    ] = None,
    rounds: Annotated[
        str | None,
        option(
            "--rounds",
            metavar="N",
            help="The number of rounds in which to reach --goal.  [default: all the rounds in "
            "--hours]",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        option(
            "--out",
            metavar="FILE",
            help="Write the plan as a page to print (.html) or as data (.json). May be repeated.",
        ),
    ] = None,
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Estimate your hourly win or loss, and risk of going broke.

    With --count, it also finds the ramp (the bet for each count) that wins most within the risk
    that you accept. All amounts are in money.
    """
    from bj_gym.bankroll import planning
    from bj_gym.report.html.plan import plan_html
    from bj_gym.report.terminal.results import plan_text

    check_outputs(out or (), (".html", ".json"), [rules, counting])
    arguments: dict[str, Any] = {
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
    table_rules = chosen_rules(rules, changes)
    result = planning.plan(rules=table_rules, count=count, **arguments, **counting.given)
    output_result(result, plan_text(result), out, as_json, {".html": lambda: plan_html(result)})
