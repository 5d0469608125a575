"""`sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.extras import require
from bj_gym._system.progress import note
from bj_gym.cli import flags
from bj_gym.cli.compare import publish
from bj_gym.cli.flags import option
from bj_gym.cli.output import counting_rounds


def sweep(
    config: Annotated[
        Path, typer.Argument(help="The casinos, algorithms and seeds, as TOML.", show_default=False)
    ],
    out: Annotated[
        Path | None,
        option(
            "--out", metavar="FOLDER", help="For the runs and the report; runs/CONFIG if not given."
        ),
    ] = None,
    workers: Annotated[
        str | None,
        option("--workers", metavar="N", help="Local processes; one per core if not given."),
    ] = None,
    ray_address: Annotated[
        str | None,
        option("--ray-address", metavar="ADDRESS", help="Train on this Ray cluster instead."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Train casinos x algorithms x seeds, and compare the runs."""
    from bj_agents.sweep import Sweep

    plan, folder = Sweep.read(config), out or Path("runs", config.stem)
    require("train", "matplotlib", "tensorboard")
    reports = [folder / "report.html", folder / "report.json"]
    check_outputs(reports, (".html", ".json"), [config])
    failures = plan.train(folder, workers, ray_address, note)
    with counting_rounds(plan.rounds_in_all) as progress:
        results = plan.compare(folder, failures, progress)
    if failures and any(map(Path.exists, reports)):
        note(f"the report in {folder} stays as it is until every run has finished")
        reports = []
    publish(results, reports, as_json, {"comparisons": results, "failures": failures})
    if failures:
        note(f"{len(failures)} of {len(plan.jobs)} runs failed: {', '.join(failures)}")
        raise typer.Exit(1)
