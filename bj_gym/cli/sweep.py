"""The `bj-gym sweep` command."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym._system.progress import note
from bj_gym.cli import flags
from bj_gym.cli.compare import output_comparisons
from bj_gym.cli.flags import option
from bj_gym.cli.output import total_progress_bar

if TYPE_CHECKING:
    from bj_agents.sweeps.plan import Sweep
    from bj_gym.evaluation.comparison import Comparison


def sweep(
    config: Annotated[
        Path,
        typer.Argument(
            help="A TOML file that lists the casinos, algorithms and seeds.", show_default=False
        ),
    ],
    out: Annotated[
        Path | None,
        option(
            "--out",
            metavar="FOLDER",
            help="The folder for the runs and the report.  [default: runs/ and the config's name]",
        ),
    ] = None,
    workers: Annotated[
        str | None,
        option(
            "--workers", metavar="N", help="The number of local processes.  [default: one per core]"
        ),
    ] = None,
    ray_address: Annotated[
        str | None,
        option(
            "--ray-address",
            metavar="ADDRESS",
            help="Train on the Ray cluster at this address, instead of locally.",
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Train and compare a grid of casinos, algorithms and seeds."""
    from bj_agents.sweeps.plan import Sweep
    from bj_gym.evaluation.comparison import ROUNDS
    from bj_gym.evaluation.rollout.simulation import read_rounds

    plan, folder = Sweep.read(config), out or Path("runs", config.stem)
    rounds = ROUNDS if plan.rounds is None else read_rounds(plan.rounds)
    require("train", "matplotlib", "tensorboard")
    reports = [folder / "report.html", folder / "report.json"]
    check_outputs(reports, (".html", ".json"), [config])
    failures = plan.train(folder, workers, ray_address, note)
    results = compare_runs(plan, folder, rounds, failures)
    if failures and any(map(Path.exists, reports)):
        note(f"the report in {folder} stays as it is until every run has finished")
        reports = []
    output_comparisons(results, reports, as_json, {"comparisons": results, "failures": failures})
    if failures:
        note(f"{len(failures)} of {len(plan.jobs)} runs failed: {', '.join(failures)}")
        raise typer.Exit(1)


def compare_runs(
    plan: "Sweep", folder: Path, rounds: int, failed: Collection[str] = ()
) -> "list[Comparison]":
    """A comparison for each of the sweep's casinos."""
    from bj_agents.runs.agent import load
    from bj_gym.evaluation.comparison import compare

    casinos, results = dict.fromkeys(job.env_config.rules for job in plan.jobs.values()), []
    with total_progress_bar(rounds * (len(plan.jobs) + len(casinos))) as progress:
        for rules in casinos:
            names = [n for n, job in plan.jobs.items() if job.rules == rules and n not in failed]
            agents = [load(folder / name) for name in names]
            baseline = "hi-lo" if any("bets" in agent.env_kwargs for agent in agents) else "basic"
            results.append(compare([baseline, *agents], rules, rounds, progress=progress))
    return results
