"""The `bj-gym sweep` command."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym._system.progress import note
from bj_gym.cli import flags
from bj_gym.cli.compare import output_comparisons
from bj_gym.cli.flags import option
from bj_gym.cli.output import note_on_interrupt, total_progress_bar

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
    from bj_gym.evaluation.rollout.simulation import read_rounds

    plan, folder = Sweep.read(config), out or Path("runs", config.stem)
    rounds = None if plan.rounds is None else read_rounds(plan.rounds)
    require("train", "matplotlib", "tensorboard")
    reports = [folder / "report.html", folder / "report.json"]
    check_outputs(reports, (".html", ".json"), [config])
    with note_on_interrupt("to continue the sweep, run the same command again"):
        failures = plan.train(folder, workers, ray_address, note)
        results = evaluate_runs(plan, folder, rounds, failures)
    if failures and any(map(Path.exists, reports)):
        note(f"the report in {folder} stays as it is until every run has finished")
        reports = []
    output_comparisons(results, reports, as_json, {"comparisons": results, "failures": failures})
    if failures:
        note(f"{len(failures)} of {len(plan.jobs)} runs failed: {', '.join(failures)}")
        raise typer.Exit(1)


def evaluate_runs(
    plan: "Sweep", folder: Path, rounds: int | None = None, failed: Collection[str] = ()
) -> "list[Comparison]":
    """An evaluation for each of the sweep's casinos, with each algorithm's seeds averaged."""
    from bj_agents.runs.folder import Run
    from bj_gym.evaluation.contenders import Contender
    from bj_gym.evaluation.evaluating import run_evaluation
    from bj_gym.evaluation.leads import ROUNDS
    from bj_gym.loading.options import PolicyOptions

    casinos: dict[Any, dict[Any, list[str]]] = {job.rules: {} for job in plan.jobs.values()}
    for name, job in plan.jobs.items():
        if name not in failed:  # A run of an earlier release may have other tuned values.
            setup = replace(Run.open(folder / name).settings, seed=0)
            casinos[job.rules].setdefault(setup, []).append(name)
    results: list[Comparison] = []
    total = (rounds or ROUNDS) * (len(plan.jobs) + len(casinos))
    with total_progress_bar(total, "evaluating") as progress:
        for rules, seeds in casinos.items():
            contenders = [
                Contender(setup.algorithm, [folder / name for name in names], True, names)
                if names[1:]
                else Contender(None, [folder / names[0]])
                for setup, names in seeds.items()
            ] or [Contender(None, ["basic"])]
            results.append(
                run_evaluation(contenders, PolicyOptions(rules), rounds, progress=progress)
            )
    return results
