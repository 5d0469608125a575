"""The `bj-gym chart` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._system.version import __version__
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules, refuse_unused, with_counting
from bj_gym.cli.output import PICTURE_SUFFIXES, output_result, picture_renderers
from bj_gym.game.counting import NO_COUNTING, Counting
from bj_gym.game.rule_loading import rules_name


@with_counting
def chart(
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    count: Annotated[
        str | None,
        option(
            "--count",
            metavar="SYSTEM",
            help="Add the indices of a counting system: a name such as hi-lo, or ten tags, one "
            "per card from ace to ten.",
        ),
    ] = None,
    bets: flags.Bets = None,
    kelly: flags.Kelly = False,
    bankroll: Annotated[
        str | None,
        option(
            "--bankroll",
            metavar="N",
            help="The bankroll that --kelly sizes bets for, in minimum bets.  [default: 1000]",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        option(
            "--out",
            metavar="FILE",
            help="Write the chart as data (.csv, .json) or as a card to print (.png, .svg, "
            ".pdf). May be repeated.",
        ),
    ] = None,
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Show the basic strategy chart for any rules.

    The chart gives the best play for each hand against each dealer up card. With --count, it adds a
    card counter's indices: the counts at which the best play changes.
    """
    table_rules = chosen_rules(rules, changes)
    check_outputs(out or (), (".csv", ".json", *PICTURE_SUFFIXES), [rules, counting])
    if count is None and (bets is not None or kelly or counting.given):
        raise InputError(
            "--bets, --kelly, --ramp and the other counting flags need a counting system, such "
            "as --count hi-lo"
        )
    if not kelly:
        refuse_unused("is for sizing bets with --kelly", bankroll=bankroll)
    from rich.console import Group

    from bj_gym._system.tables import heading
    from bj_gym.charts.html import displayed_codes
    from bj_gym.game.wagers import DEFAULT_BETS
    from bj_gym.report.card_words import card_lines, table_in_words
    from bj_gym.report.data_files import as_csv, chart_rows
    from bj_gym.report.plots.chart_png import chart_png
    from bj_gym.report.terminal.charts import chart_text, counting_text
    from bj_gym.strategy.chart import basic_strategy
    from bj_gym.strategy.counter import count_strategy

    counter = None
    if count is not None:
        sizes = [bet for bet in DEFAULT_BETS if bet * table_rules.min_bet <= table_rules.max_bet]
        counter = count_strategy(
            table_rules,
            count,
            bets=sizes if kelly and bets is None and counting.ramp is None else bets,
            kelly=(bankroll or 1000) if kelly else None,
            **counting.given,
        )
    basic = basic_strategy(table_rules)
    codes, footer = displayed_codes(basic.codes(), table_rules), card_lines(table_rules, counter)
    title = f"Basic strategy for {rules_name(table_rules)}: edge {basic.ev:+.3%}"
    result: dict[str, Any] = {
        "version": __version__,
        "env_id": "CasinoBlackjack-v0",
        "rules": table_rules,
        "ev": basic.ev,
        "chart": chart_rows(basic.codes()),
    }
    if counter:
        result |= {
            "count": counter.stored_count(),
            "indices": [asdict(i) for i in counter.indices],
        }
        for name in (
            "edges",
            "ramp",
            "effects_of_removal",
            "betting_correlation",
            "betting_correlation_here",
            "insurance_correlation",
        ):
            result[name] = getattr(counter, name)

    def picture() -> object:
        from bj_gym.report.plots.chart import chart

        return chart(title, codes, beneath=footer)

    renderers = {
        **picture_renderers(picture),
        ".png": lambda: chart_png(codes, title, footer),
        ".csv": lambda: as_csv(result["indices" if counter else "chart"]),
    }
    parts = heading(title), table_in_words(table_rules), chart_text(codes)
    text = Group(*parts, "", counting_text(counter)) if counter else Group(*parts)
    output_result(result, text, out, as_json, renderers)
