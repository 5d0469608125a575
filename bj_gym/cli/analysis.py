"""`rules`, `chart` and `solve`."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.settings import FORMAT
from bj_gym._system.version import __version__
from bj_gym.cli.options import (
    Bets,
    Json,
    Kelly,
    RulesOption,
    SetOption,
    casino_name,
    chosen_rules,
    counting_options,
    option,
    refuse_unused,
)
from bj_gym.cli.output import PICTURE_SUFFIXES, picture_makers, save, show
from bj_gym.counting import NO_COUNTING, Counting
from bj_gym.rules import Rules, casinos, rules_name


def rules(
    casino: Annotated[
        str | None, typer.Argument(help="A casino or a rules file.", show_default=False)
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    out: Annotated[
        Path | None, option("--out", metavar="FILE", help="Write the rules as .toml or .json.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the casinos, or show one set of rules."""
    if casino and rules:
        raise InputError("name the rules once: as an argument, or with --rules")
    if not (casino or rules or changes or out):
        if as_json:
            print(json.dumps({name: asdict(each) for name, each in casinos().items()}, indent=2))
        else:
            _list_casinos()
        return
    chosen = chosen_rules(casino or rules, changes)
    if out:
        stored = {"format": FORMAT, **asdict(chosen)}
        toml = "".join(f"{name} = {json.dumps(value)}\n" for name, value in stored.items())
        check_outputs([out], (".toml", ".json"), [casino, rules])
        save([out], {".toml": lambda: toml, ".json": lambda: json.dumps(stored, indent=2) + "\n"})
    if as_json:
        print(json.dumps(asdict(chosen), indent=2))
    else:
        _show_rules(chosen)


def _list_casinos() -> None:
    from bj_gym.report.tables import table

    rows = [["casino", "differences from the default rules"]]
    for name, casino in casinos().items():
        differences = asdict(casino.rules).items() - asdict(Rules()).items()
        text = ", ".join(f"{rule}={value}".lower() for rule, value in sorted(differences))
        rows.append([f"{name}*" if casino.basis.startswith("Reconstruction") else name, text])
    show(
        table(rows, numbers=False),
        "\n* Reconstructions, typical of the period: the 1989 manual names these casinos, but the "
        "file with their flags could not be found. `bj-gym rules NAME` gives every rule, and what "
        "each casino rests on.",
    )


def _show_rules(chosen: Rules) -> None:
    from bj_gym.report.tables import heading, table

    name = rules_name(chosen)
    rows = [
        [f.name, str(getattr(chosen, f.name)).lower(), f.metadata["meaning"]]
        for f in fields(chosen)
    ]
    show(heading(name), table([["rule", "value", "meaning"], *rows], numbers=False))
    if name in casinos():
        show(f"\n{casinos()[name].title}. {casinos()[name].basis}")


@counting_options
def chart(
    rules: RulesOption = None,
    changes: SetOption = None,
    count: Annotated[
        str | None,
        option(
            "--count",
            metavar="SYSTEM",
            help="Add the indices of a counting system, or of ten tags.",
        ),
    ] = None,
    bets: Bets = None,
    kelly: Kelly = False,
    bankroll: Annotated[
        str | None,
        option("--bankroll", metavar="N", help="In minimum bets, for --kelly.  [default: 1000]"),
    ] = None,
    out: Annotated[
        list[Path] | None,
        option(
            "--out", metavar="FILE", help="Write .csv, .json, .png, .svg or .pdf; may be repeated."
        ),
    ] = None,
    as_json: Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Show the best basic-strategy chart for any rules."""
    chosen = chosen_rules(rules, changes)
    check_outputs(out or (), (".csv", ".json", *PICTURE_SUFFIXES), [rules, counting])
    if count is None and (bets is not None or kelly or counting.given):
        raise InputError(
            "--bets, --kelly, --ramp and the like need a counting system, such as --count hi-lo"
        )
    if not kelly:
        refuse_unused("is for sizing bets with --kelly", bankroll=bankroll)
    from bj_gym.charts.html import shown_codes
    from bj_gym.report import charts
    from bj_gym.report.card import card_lines, table_in_words
    from bj_gym.report.indices import counting_text
    from bj_gym.report.tables import heading
    from bj_gym.strategy.chart import basic_strategy
    from bj_gym.strategy.counter import count_strategy
    from bj_gym.wagers import DEFAULT_BETS

    counter = None
    if count is not None:
        sizes = [bet for bet in DEFAULT_BETS if bet * chosen.min_bet <= chosen.max_bet]
        counter = count_strategy(
            chosen,
            count,
            bets=sizes if bets is None and counting.ramp is None else bets,
            kelly=(bankroll or 1000) if kelly else None,
            **counting.given,
        )
    basic = basic_strategy(chosen)
    codes, beneath = shown_codes(basic.codes(), chosen), card_lines(chosen, counter)
    title = f"Basic strategy for {casino_name(rules, changes, chosen)}: edge {basic.ev:+.3%}"
    result: dict[str, Any] = {
        "version": __version__,
        "env_id": "CasinoBlackjack-v0",
        "rules": asdict(chosen),
        "ev": basic.ev,
        "chart": charts.chart_rows(basic.codes()),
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
    save(
        out or (),
        {
            **picture_makers(lambda plots: plots.chart(title, codes, beneath=beneath)),
            ".png": lambda: charts.chart_png(codes, title, beneath),
            ".csv": lambda: charts.as_csv(result["indices" if counter else "chart"]),
            ".json": lambda: json.dumps(result, indent=2) + "\n",
        },
    )
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        show(
            heading(title),
            table_in_words(chosen),
            charts.chart_text(codes),
            *(["", counting_text(counter)] if counter else []),
        )


def solve(
    rules: RulesOption = None,
    changes: SetOption = None,
    shoe: Annotated[
        str | None,
        option("--shoe", metavar="COUNTS", help="Ten counts, ace to ten, before the deal."),
    ] = None,
    hand: Annotated[
        str | None,
        option("--hand", metavar="CARDS", help="Value each play of a hand, such as 'T 6'."),
    ] = None,
    up: Annotated[str | None, option("--up", metavar="CARD", help="The dealer's up card.")] = None,
    as_json: Json = False,
) -> None:
    """Compute the exact value of a round, or of each play of a hand."""
    chosen = chosen_rules(rules, changes)
    if (hand is None) != (up is None):
        raise InputError("--hand and --up go together, as in --hand 'T 6' --up T")
    from bj_gym.solver.solution import solve as solve_round

    solution = solve_round(chosen, shoe)
    found = {} if hand is None or up is None else solution.values(hand, up)
    values = {play.name.lower(): found[play] for play in sorted(found, key=lambda p: -found[p])}
    if as_json:
        result = {name: getattr(solution, name) for name in ("ev", "exact", "note", "shoe")}
        print(
            json.dumps(
                result
                | {"version": __version__, "rules": asdict(chosen)}
                | ({"values": values} if values else {}),
                indent=2,
            )
        )
        return
    print(f"{rules_name(chosen)}: {solution.ev:+.5%} of a bet a round, with best play")
    if not solution.exact:
        print(f"Not exact: {solution.note}.")
    for play, value in values.items():
        print(f"  {play:<10}{value:+10.4%}")
