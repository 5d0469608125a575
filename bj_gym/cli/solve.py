"""The `bj-gym solve` command."""

from typing import Annotated

from bj_gym._inputs.errors import InputError
from bj_gym._system.version import __version__
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules
from bj_gym.cli.output import output_result
from bj_gym.game.rule_loading import rules_name


def solve(
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    shoe: Annotated[
        str | None,
        option(
            "--shoe",
            metavar="COUNTS",
            help="The cards in the shoe before the deal, as ten counts from aces to tens.  "
            "[default: a full shoe]",
        ),
    ] = None,
    hand: Annotated[
        str | None,
        option(
            "--hand",
            metavar="CARDS",
            help="Show the value of each play of this hand, such as 'T 6'. Needs --up.",
        ),
    ] = None,
    up: Annotated[
        str | None,
        option("--up", metavar="CARD", help="The dealer's up card, such as T for a ten."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Compute the exact value of a round, or of a hand's plays."""
    table_rules = chosen_rules(rules, changes)
    if (hand is None) != (up is None):
        raise InputError("--hand and --up go together, as in --hand 'T 6' --up T")
    from bj_gym.solver.solution import solve as solve_round

    solution = solve_round(table_rules, shoe)
    action_values = {} if hand is None or up is None else solution.values(hand, up)
    values = {
        play.name.lower(): action_values[play]
        for play in sorted(action_values, key=lambda p: -action_values[p])
    }
    result = {name: getattr(solution, name) for name in ("ev", "exact", "note", "shoe")}
    result |= {"version": __version__, "rules": table_rules} | (
        {"values": values} if values else {}
    )
    lines = [f"{rules_name(table_rules)}: {solution.ev:+.5%} of a bet per round, with optimal play"]
    lines += [] if solution.exact else [f"Not exact: {solution.note}."]
    lines += [f"  {play:<10}{value:+10.4%}" for play, value in values.items()]
    output_result(result, "\n".join(lines), None, as_json)
