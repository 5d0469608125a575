"""`simulate`, `evaluate` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym.cli.options import (
    POLICY_HELP,
    Bankroll,
    Bets,
    Chosen,
    Counting,
    Env,
    Json,
    Kelly,
    Others,
    Precision,
    ResultFile,
    Rounds,
    RulesOption,
    Seed,
    SetOption,
    Threads,
    WholeShoe,
    chosen_policies,
    counting_options,
    option,
)
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    counting_rounds,
    deliver,
    note,
    picture_makers,
    prints_aside,
    save,
    show,
)

if TYPE_CHECKING:
    from bj_gym.evaluation.comparison import Comparison

Report = Annotated[
    list[Path] | None,
    option(
        "--out",
        metavar="FILE",
        help="Write a report (.html, .json), or its pictures (.svg, .pdf, .png); may be repeated.",
    ),
]


@counting_options
def simulate(
    policy: Annotated[str, option("--policy", metavar="POLICY", help=POLICY_HELP)] = "basic",
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    threads: Threads = None,
    bets: Bets = None,
    kelly: Kelly = False,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: ResultFile = None,
    as_json: Json = False,
    counting: Counting = None,
) -> None:
    """Play a policy through whole shoes, and show what it wins."""
    from bj_gym.evaluation import simulation
    from bj_gym.loading.binding import bind, takes_bets
    from bj_gym.report.text import simulation_text

    total = simulation.read_rounds(rounds)
    check_outputs(out or (), (".json",), [rules, policy, env, counting])
    text: dict[str, Any] = {
        "seed": seed,
        "threads": threads,
        "bankroll": bankroll,
        "other_players": other_players,
    }
    with prints_aside(), counting_rounds(total) as progress:
        (opened,), chosen, arguments = chosen_policies([policy], rules, changes, env, counting)
        if kelly and not (takes_bets(opened) and bets and policy != "perfect"):
            raise InputError(
                "--kelly needs a counting system and its bets, as in --policy hi-lo --bets 1,2,4,8"
            )
        player = bind(opened, chosen, arguments, bets=bets, kelly=bankroll if kelly else None)
        result = simulation.simulate(
            player, None, total, env_kwargs=arguments, progress=progress, **text
        )
    deliver(result, simulation_text(result), out, as_json)


def evaluate(
    run: Annotated[
        str, typer.Argument(help="A run folder, or any other policy.", show_default=False)
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: Report = None,
    as_json: Json = False,
) -> None:
    """Put a trained agent beside basic strategy."""
    from bj_gym.report.figures import count_rows
    from bj_gym.report.tables import table
    from bj_gym.report.text import grade_text

    _check_reports(out, [rules, run, env])
    with prints_aside():
        # A run folder may have the name of a built-in policy.
        chosen = chosen_policies(
            [f"./{run}" if Path(".", run).is_dir() and "/" not in run else run], rules, changes, env
        )
        chosen.policies[:0] = chosen_policies(
            ["basic", *["hi-lo"] * ("bets" in chosen.policies[0].env_kwargs)], None, None
        ).policies
        result = _compare(
            chosen, rounds=rounds, seed=seed, bankroll=bankroll, other_players=other_players
        )
    publish([result], out, as_json)
    agent = result.entries[-1]
    if agent.training and not agent.training["finished"]:
        note(f"{run} is unfinished; this is its last checkpoint")
    if agent.grade and not as_json:
        show("", grade_text(agent.grade))
    if len(agent.bets) > 1 and not as_json:
        show("", table(count_rows(agent.simulation)))


@counting_options
def compare(
    policies: Annotated[
        list[str],
        typer.Argument(
            help=f"Each is paired with the first: {POLICY_HELP} "
            "NAME=A,B,C is one algorithm's seeds.",
            show_default=False,
        ),
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    bets: Bets = None,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    whole_shoe: WholeShoe = False,
    precision: Precision = None,
    out: Report = None,
    as_json: Json = False,
    counting: Counting = None,
) -> None:
    """Grade and simulate several policies, side by side."""
    from bj_gym.loading.binding import named

    _check_reports(out, [rules, policies, env, counting])
    text = {
        "rounds": rounds,
        "seed": seed,
        "bets": bets,
        "bankroll": bankroll,
        "whole_shoe": whole_shoe or bool(precision),
        "precision": precision,
    }
    with prints_aside():
        groups = [_seeds_in(each) for each in policies]
        chosen = chosen_policies(
            [each for _, group in groups for each in group], rules, changes, env, counting
        )
        rest = iter(chosen.policies)
        listed = [
            [named(next(rest), name) for _ in group] if name else next(rest)
            for name, group in groups
        ]
        result = _compare(chosen, listed, other_players=other_players, **text)
    publish([result], out, as_json)


def _seeds_in(text: str) -> tuple[str, list[str]]:
    name, _, seeds = text.partition("=")
    return (name, seeds.split(",")) if name and seeds and not Path(text).exists() else ("", [text])


def _check_reports(out: list[Path] | None, inputs: list[object]) -> None:
    check_outputs(out or (), (".html", ".json", *PICTURE_SUFFIXES), inputs)
    if any(path.suffix.lower() != ".json" for path in out or ()):
        require("train", "matplotlib")


def _compare(chosen: Chosen, listed: list[Any] | None = None, **text: Any) -> "Comparison":
    from bj_gym.evaluation import comparison
    from bj_gym.evaluation.simulation import read_rounds

    policies, rules, arguments = chosen
    with counting_rounds(read_rounds(text["rounds"]) * len(policies)) as progress:
        text["shoe_progress"] = lambda done, _: progress(0, f"solving shoes: {done:.0%}")
        return comparison.compare(
            listed or policies, rules, env_kwargs=arguments, progress=progress, **text
        )


def publish(
    results: "list[Comparison]", out: list[Path] | None, as_json: bool, whole: Any = None
) -> None:
    """Print comparisons and write their reports. The JSON is `whole`, or else the one result."""
    from rich.console import Group

    from bj_gym.report.page import report_html
    from bj_gym.report.pictures import comparison_pictures
    from bj_gym.report.text import comparison_text

    text, page = Group(*map(comparison_text, results)), {".html": lambda: report_html(results)}
    reports = [path for path in out or () if path.suffix.lower() not in PICTURE_SUFFIXES]
    for path in set(out or ()) - set(reports):
        for name, figure in comparison_pictures(results[0]).items():
            save([path.with_stem(f"{path.stem}-{name}")], picture_makers(lambda _, f=figure: f))  # type: ignore[misc]
    deliver(results[0] if whole is None else whole, text, reports, as_json, page)
