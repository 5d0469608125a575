"""The `bj-gym plan` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules, with_counting
from bj_gym.cli.output import output_result
from bj_gym.counting import NO_COUNTING, Counting


@with_counting
def plan(
    bankroll: Annotated[str, typer.Argument(help="In money.", show_default=False)],
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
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
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Give a bankroll's cost or win an hour, its risk, and a counter's best ramp."""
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
