"""The `bj-gym sweep` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym._system.progress import note
from bj_gym.cli import flags
from bj_gym.cli.compare import output_comparisons
from bj_gym.cli.flags import option
from bj_gym.cli.output import note_on_interrupt, output_result, save


def sweep(
    config: Annotated[
        Path,
        typer.Argument(
            help="A TOML file that lists the casinos or task, algorithms, seeds and any grid.",
            show_default=False,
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
    """Train and compare a grid of casinos, algorithms, settings and seeds."""
    from bj_agents.sweeps.plan import Sweep
    from bj_gym.cli.sweep_results import evaluate_runs, score_runs
    from bj_gym.evaluation.rollout.simulation import read_rounds
    from bj_gym.report.data_files import as_csv
    from bj_gym.report.terminal.results import sweep_scores_text

    plan, folder = Sweep.read(config), out or Path("runs", config.stem)
    rounds = None if plan.rounds is None else read_rounds(plan.rounds)
    require("train", "matplotlib", "tensorboard")
    has_task = any(job.task for job in plan.jobs.values())
    files = [folder / "results.csv", folder / "report.json", folder / "report.html"][: 3 - has_task]
    check_outputs(files, (".csv", ".json", ".html"), [config])
    with note_on_interrupt("to continue the sweep, run the same command again"):
        failures = plan.train(folder, workers, ray_address, note)
        results: Any
        if has_task:
            results, rows = score_runs(plan, folder, failures)
        else:
            results, rows = evaluate_runs(plan, folder, rounds, failures)
    if failures and any(map(Path.exists, files)):
        note(f"the report in {folder} stays as it is until every run has finished")
        files = []
    save(files[:1], {".csv": lambda: as_csv(rows)})
    summary = {"scores" if has_task else "comparisons": results, "rows": rows, "failures": failures}
    if has_task:
        output_result(summary, sweep_scores_text(results), files[1:], as_json)
    else:
        output_comparisons(results, files[1:], as_json, summary)
    if failures:
        note(f"{len(failures)} of {len(plan.jobs)} runs failed: {', '.join(failures)}")
        raise typer.Exit(1)
