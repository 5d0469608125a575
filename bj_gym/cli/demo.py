"""The `bj-gym demo` command, which trains and compares two agents in one step."""

import shlex
import time
from pathlib import Path
from typing import Annotated

from bj_gym._inputs.errors import InputError
from bj_gym._system.progress import note, progress_bars
from bj_gym.cli import flags
from bj_gym.cli.compare import check_reports, output_comparisons
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules
from bj_gym.cli.output import note_on_interrupt
from bj_gym.cli.train import status_line

_ALGORITHMS = "ppo", "dqn"


def demo(
    rules: flags.RulesOption = None,
    steps: Annotated[
        str, option("--steps", metavar="N", help="The number of env steps to train each agent for.")
    ] = "3e6",
    seed: flags.Seed = "0",
    out: Annotated[
        Path | None,
        option(
            "--out",
            metavar="FOLDER",
            help="The folder for the runs and the report.  [default: a new folder in runs/]",
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Train PPO and DQN, and measure them against the advice tables.

    The command prints the table and verdict of `bj-gym evaluate`, and saves both runs and an HTML
    report.
    """
    from bj_agents.runs.algorithms import make_settings
    from bj_agents.runs.training import Status
    from bj_agents.sweeps.plan import Sweep
    from bj_gym.cli.sweep_results import evaluate_runs

    folder = out or Path("runs", time.strftime("demo-%Y%m%d-%H%M%S"))
    settings = {"rules": chosen_rules(rules, None), "steps": steps, "seed": seed}
    jobs = {name: make_settings(name, settings) for name in _ALGORITHMS}
    plan, reports = Sweep(jobs, dict.fromkeys(jobs, settings)), [folder / "report.html"]
    check_reports(reports, [rules])
    note(f"Training PPO and DQN side by side, for {jobs['ppo'].steps:,} steps each.")
    again = ["--steps", steps, "--seed", seed, *(["--rules", rules] if rules else [])]
    to_continue = f"to continue: {shlex.join(['bj-gym', 'demo', *again, '--out', str(folder)])}"
    with note_on_interrupt(to_continue), progress_bars() as update:

        def report(run: Path, status: Status) -> None:
            update(f"training {run.name}", *status_line(status))

        failures = plan.train(folder, len(jobs), None, lambda _: None, report)
    for name, cause in failures.items():
        raise InputError(f"training {name} failed: {cause}")
    with note_on_interrupt(to_continue):
        output_comparisons(evaluate_runs(plan, folder)[0], reports, as_json)
