"""`grade`, `ceiling`, `simulate`, `evaluate` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.extras import require
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.signals import INTERRUPTED
from bj_gym.cli.options import (
    POLICY_HELP,
    Bankroll,
    Bets,
    Chosen,
    Env,
    Json,
    Kelly,
    Others,
    Precision,
    Rounds,
    RulesOption,
    Seed,
    SetOption,
    Threads,
    WholeShoe,
    chosen_policies,
    chosen_rules,
    option,
)
from bj_gym.cli.output import counting_rounds, deliver, falling_error, note, prints_aside, show

if TYPE_CHECKING:
    from bj_gym.evaluation.comparison import Comparison

Report = Annotated[
    list[Path] | None,
    option("--out", metavar="FILE", help="Write a report, as .html or .json; may be repeated."),
]
ResultFile = Annotated[
    list[Path] | None, option("--out", metavar="FILE", help="Write the result as .json.")
]


def grade(
    policy: Annotated[str, typer.Argument(help=POLICY_HELP, show_default=False)],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    whole_shoe: WholeShoe = False,
    bets: Bets = None,
    precision: Precision = None,
    other_players: Others = "0",
    seed: Seed = "0",
    threads: Threads = None,
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Give a policy's regret and mistakes: exactly for one round, or through whole shoes."""
    from bj_gym.evaluation.grading import grade as grade_policy
    from bj_gym.evaluation.whole_shoe import grade_shoe
    from bj_gym.report.text import grade_text, shoe_grade_text

    check_outputs(out or (), (".json",), [rules, policy])
    if not whole_shoe and (precision or bets or other_players != "0"):
        raise InputError("--bets, --precision and --other-players need --whole-shoe")
    with prints_aside():
        (player,), chosen, arguments = chosen_policies([policy], rules, changes, env)
    if not whole_shoe:
        with prints_aside():
            result = grade_policy(player, chosen, env_kwargs=arguments)
        deliver(result, grade_text(result), out, as_json)
        return
    text: dict[str, Any] = {
        "seed": seed,
        "other_players": other_players,
        "precision": precision,
        "threads": threads,
    }
    with prints_aside(), falling_error() as progress:
        found = grade_shoe(player, chosen, bets, env_kwargs=arguments, progress=progress, **text)
    deliver(found, shoe_grade_text(found), out, as_json)
    raise typer.Exit(INTERRUPTED * found.interrupted)


def ceiling(
    rules: RulesOption = None,
    changes: SetOption = None,
    bets: Bets = None,
    precision: Precision = None,
    other_players: Others = "0",
    seed: Seed = "0",
    threads: Threads = None,
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Estimate what a player who remembers every card wins."""
    from bj_gym.evaluation import whole_shoe
    from bj_gym.report.text import ceiling_text

    check_outputs(out or (), (".json",), [rules])
    text: dict[str, Any] = {
        "seed": seed,
        "other_players": other_players,
        "precision": precision,
        "threads": threads,
    }
    with falling_error() as progress:
        found = whole_shoe.ceiling(chosen_rules(rules, changes), bets, progress=progress, **text)
    deliver(found, ceiling_text(found), out, as_json)
    raise typer.Exit(INTERRUPTED * found.interrupted)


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
) -> None:
    """Play a policy through whole shoes, and show what it wins."""
    from bj_gym.evaluation import simulation
    from bj_gym.evaluation.loading import bind, takes_bets
    from bj_gym.report.text import simulation_text

    total = simulation.read_rounds(rounds)
    check_outputs(out or (), (".json",), [rules, policy])
    text: dict[str, Any] = {
        "seed": seed,
        "threads": threads,
        "bankroll": bankroll,
        "other_players": other_players,
    }
    with prints_aside(), counting_rounds(total) as progress:
        (opened,), chosen, arguments = chosen_policies([policy], rules, changes, env)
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

    _check_reports(out, [rules, run])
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


def compare(
    policies: Annotated[
        list[str],
        typer.Argument(help=f"Each is paired with the first: {POLICY_HELP}", show_default=False),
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
) -> None:
    """Grade and simulate several policies, side by side."""
    _check_reports(out, [rules, *policies])
    text = {
        "rounds": rounds,
        "seed": seed,
        "bets": bets,
        "bankroll": bankroll,
        "whole_shoe": whole_shoe or bool(precision),
        "precision": precision,
    }
    with prints_aside():
        result = _compare(
            chosen_policies(policies, rules, changes, env), other_players=other_players, **text
        )
    publish([result], out, as_json)


def _check_reports(out: list[Path] | None, inputs: list[str | None]) -> None:
    check_outputs(out or (), (".html", ".json"), inputs)
    if any(path.suffix.lower() == ".html" for path in out or ()):
        require("train", "matplotlib")


def _compare(chosen: Chosen, **text: Any) -> "Comparison":
    from bj_gym.evaluation import comparison
    from bj_gym.evaluation.simulation import read_rounds

    policies, rules, arguments = chosen
    with counting_rounds(read_rounds(text["rounds"]) * len(policies)) as progress:
        text["shoe_progress"] = lambda done, _: progress(0, f"solving shoes: {done:.0%}")
        return comparison.compare(policies, rules, env_kwargs=arguments, progress=progress, **text)


def publish(
    results: "list[Comparison]", out: list[Path] | None, as_json: bool, whole: Any = None
) -> None:
    """Print comparisons and write their reports. The JSON is `whole`, or else the one result."""
    from rich.console import Group

    from bj_gym.report.page import report_html
    from bj_gym.report.text import comparison_text

    text, page = Group(*map(comparison_text, results)), {".html": lambda: report_html(results)}
    deliver(results[0] if whole is None else whole, text, out, as_json, page)
