"""The `bj-gym compare` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import matching_files, with_counting, with_policy_options
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    output_result,
    picture_renderers,
    save,
    stdout_to_stderr,
    total_progress_bar,
)
from bj_gym.game.counting import NO_COUNTING, Counting, are_tags

if TYPE_CHECKING:
    from bj_gym.evaluation.comparison import Comparison
    from bj_gym.evaluation.contenders import Contender
    from bj_gym.loading.options import PolicyOptions


Report = Annotated[
    list[Path] | None,
    option(
        "--out",
        metavar="FILE",
        help="Write the report (.html, .json), or one file for each of its plots (.svg, .pdf, "
        ".png). May be repeated.",
    ),
]


@with_policy_options
@with_counting
def compare(
    policies: Annotated[
        list[str],
        typer.Argument(
            help="The policies to compare. In the simulation, each is compared with the first. "
            "Write NAME=A,B,C to average the runs A, B and C as seeds of one algorithm. "
            f"{flags.POLICY_HELP}",
            show_default=False,
        ),
    ],
    rounds: flags.Rounds = "5e5",
    seed: flags.Seed = "0",
    bets: flags.Bets = None,
    bankroll: flags.Bankroll = "1000",
    other_players: flags.TableOthers = None,
    whole_shoe: flags.WholeShoe = False,
    precision: flags.Precision = None,
    shoes: flags.Shoes = None,
    out: Report = None,
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
    *,
    options: "PolicyOptions",
) -> None:
    """Grade and simulate several policies at the same table.

    A policy's lead is how much more it wins per round than basic strategy, as a percentage of the
    bet. To see the policies beside the advice tables and perfect play, use `bj-gym evaluate`.
    """
    from bj_gym.evaluation.comparison import run_comparison
    from bj_gym.evaluation.rollout.simulation import SimulationConfig
    from bj_gym.evaluation.shoes.grading import StoppingRule

    policies = expand_patterns(policies)
    check_reports(out, [options, policies, counting])
    sim_config, contenders = (
        SimulationConfig.read(rounds, seed, bankroll),
        list(map(read_contender, policies)),
    )
    options = replace(options, bets=bets, counting=counting, other_players=other_players)
    stopping_rule = StoppingRule(precision, shoes) if whole_shoe or precision or shoes else None
    total_rounds = sim_config.rounds * sum(len(contender.sources) for contender in contenders)
    with stdout_to_stderr(), total_progress_bar(total_rounds) as progress:

        def report_solving(done: float, _: float) -> None:
            progress(0, f"solving shoes: {done:.0%}")

        result = run_comparison(
            contenders, options, sim_config, progress, stopping_rule, report_solving
        )
    output_comparisons([result], out, as_json)


def expand_patterns(policies: list[str]) -> list[str]:
    return [p for text in policies for p in ([text] if "=" in text else matching_files([text]))]


def read_contender(text: str) -> "Contender":
    from bj_gym.evaluation.contenders import Contender

    name, _, seeds = text.partition("=")
    if name and seeds and not Path(text).exists() and not are_tags(text):
        return Contender(name, matching_files(seeds.split(",")), is_seeds=True)
    return Contender(None, [text])


def check_reports(out: list[Path] | None, inputs: list[object]) -> None:
    check_outputs(out or (), (".html", ".json", *PICTURE_SUFFIXES), inputs)
    if any(path.suffix.lower() != ".json" for path in out or ()):
        require("train", "matplotlib")


def output_comparisons(
    results: "Sequence[Comparison]", out: list[Path] | None, as_json: bool, json_result: Any = None
) -> None:
    """Print comparisons and write their reports.

    The JSON output is `json_result` if that is given, and otherwise the first comparison.
    """
    from rich.console import Group

    from bj_gym.report.html.comparison import report_html
    from bj_gym.report.plots.pictures import comparison_pictures
    from bj_gym.report.terminal.results import comparison_text

    text, page = Group(*map(comparison_text, results)), {".html": lambda: report_html(results)}
    reports = [path for path in out or () if path.suffix.lower() not in PICTURE_SUFFIXES]
    for path in set(out or ()) - set(reports):
        for name, figure in comparison_pictures(results[0]).items():
            save([path.with_stem(f"{path.stem}-{name}")], picture_renderers(lambda f=figure: f))  # type: ignore[misc]
    output_result(results[0] if json_result is None else json_result, text, reports, as_json, page)
