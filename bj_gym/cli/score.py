"""`score`."""

from typing import Annotated

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym.benchmark.tasks import TASKS
from bj_gym.cli import flags
from bj_gym.cli.output import deliver, falling_error, prints_aside


def score(
    task: Annotated[str, typer.Argument(help=f"{', '.join(TASKS)}.", show_default=False)],
    policy: flags.Policy,
    stochastic: flags.Stochastic = False,
    out: flags.ResultFile = None,
    as_json: flags.Json = False,
) -> None:
    """Score a policy on a task of the benchmark."""
    from bj_gym.benchmark import scoring
    from bj_gym.report.terminal.results import score_text

    check_outputs(out or (), (".json",), [policy])
    with prints_aside(), falling_error() as progress:
        found = scoring.score(task, policy, deterministic=not stochastic, progress=progress)
    deliver(found, score_text(found), out, as_json)
