"""The `bj-gym score` command."""

from typing import Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import matching_files
from bj_gym.cli.output import output_result, precision_progress_bar, stdout_to_stderr
from bj_gym.game.tasks import TASKS


def score(
    task: Annotated[
        str, typer.Argument(help=f"The benchmark task: {', '.join(TASKS)}.", show_default=False)
    ],
    policies: Annotated[
        list[str],
        typer.Argument(
            help="The policy to score, or several runs of one learner with different seeds. "
            f"{flags.POLICY_HELP}",
            show_default=False,
        ),
    ],
    shoes: Annotated[
        str | None,
        option(
            "--shoes",
            metavar="N",
            help="Play only this many shoes, for a quicker but noisier score. Applies to tasks "
            "that are scored by their share of the ceiling.",
        ),
    ] = None,
    memory: flags.Memory = None,
    stochastic: flags.Stochastic = False,
    out: flags.ResultFile = None,
    as_json: flags.Json = False,
) -> None:
    """Score a policy, or several seeds, on a benchmark task."""
    from bj_gym.benchmark import scoring
    from bj_gym.report.terminal.results import score_text

    runs: list[Any] = matching_files(policies)
    check_outputs(out or (), (".json",), [runs])
    with stdout_to_stderr(), precision_progress_bar() as progress:
        if memory is not None:
            from bj_agents.runs.agent import load

            runs = [load(run, memory=memory) for run in runs]
        options: dict[str, Any] = {"shoes": shoes, "deterministic": not stochastic}
        result = scoring.score(task, runs if runs[1:] else runs[0], progress=progress, **options)
    output_result(result, score_text(result), out, as_json)
