"""The `bj-gym train` command."""

import os
import re
import shlex
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.files import RUN_RECORD
from bj_gym._inputs.settings import read_settings, resolve_path
from bj_gym._system.console import printable
from bj_gym._system.progress import note, progress_bar
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import assignments
from bj_gym.cli.output import output_result
from bj_gym.game.casino_pools import load_casinos
from bj_gym.game.rule_loading import load_rules, rule_changes, rules_name
from bj_gym.game.rules import Rules

if TYPE_CHECKING:
    from bj_agents.base.settings import Settings
    from bj_agents.runs.agent import Agent
    from bj_agents.runs.training import Status

_MAX_RULES_LABEL_LENGTH = 60


def train(
    algorithm: Annotated[
        str | None,
        typer.Argument(
            help="The algorithm: ppo, dqn, counter, recurrent, tabular or linear. Optional if "
            "--config names it, or if you --resume the run in --out.",
            show_default=False,
        ),
    ] = None,
    config: Annotated[
        Path | None,
        option(
            "--config",
            metavar="FILE",
            help="Read settings from this TOML file, or from an earlier run's run.json. Flags "
            "override the file.",
        ),
    ] = None,
    task: Annotated[
        str | None,
        option("--task", metavar="TASK", help="Train in the env of this benchmark task."),
    ] = None,
    memory: flags.Memory = None,
    rules: flags.RulesOption = None,
    changes: Annotated[
        list[str] | None,
        option(
            "--set",
            metavar="FIELD=VALUE",
            help="Change one rule or training setting, as in decks=2. May be repeated.",
        ),
    ] = None,
    seed: Annotated[
        str | None, option("--seed", metavar="N", help="The random seed.  [default: 0]")
    ] = None,
    steps: Annotated[
        str | None, option("--steps", metavar="N", help="The number of env steps to train for.")
    ] = None,
    reward: Annotated[
        str | None,
        option(
            "--reward",
            metavar="KIND",
            help="The reward to learn from: payout (the money won) or expected (its mean over "
            "the dealer's cards, which has less variance).",
        ),
    ] = None,
    count: Annotated[
        str | None,
        option(
            "--count",
            metavar="SYSTEM",
            help="The counting system whose count the agent observes, such as hi-lo, or none.",
        ),
    ] = None,
    bets: Annotated[
        str | None,
        option(
            "--bets",
            metavar="1,2,4,8",
            help="Also learn to choose among these bets, as multiples of the table minimum.",
        ),
    ] = None,
    no_mask: Annotated[
        bool,
        option(
            "--no-mask",
            help="Train without action masks. For ppo, this uses SB3's PPO instead of MaskablePPO.",
        ),
    ] = False,
    out: Annotated[
        Path | None,
        option(
            "--out",
            metavar="FOLDER",
            help="The run folder.  [default: runs/RULES-ALGORITHM-SEED, or "
            "runs/TASK-ALGORITHM-SEED]",
        ),
    ] = None,
    resume: Annotated[
        bool, option("--resume", help="Continue from the run's last checkpoint.")
    ] = False,
    overwrite: Annotated[
        bool, option("--overwrite", help="Replace the run that is already in the folder.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Train an agent, and save it in a run folder."""
    from bj_agents.runs.algorithms import make_settings, normalize_keys, read_algorithm
    from bj_agents.runs.folder import Run, contains_run
    from bj_agents.runs.migration import migrate_config
    from bj_agents.runs.training import SavedAndStopped
    from bj_agents.runs.training import train as train_agent

    given = _read_config(config) if config else {}
    stored = Run.open(out).settings if resume and out and contains_run(out) else None
    in_config = next((value for key, value in given.items() if slug(key) == "algorithm"), None)
    named = algorithm or in_config or (stored and stored.algorithm)
    if not named:
        raise InputError(
            "name the algorithm: bj-gym train ppo, dqn, counter, recurrent, tabular or linear"
        )
    kind = read_algorithm(named)
    named_flags = {
        "task": task,
        "memory": memory,
        "rules": rules,
        "seed": seed,
        "steps": steps,
        "reward": reward,
        "count": count,
        "bets": bets,
        "mask": False if no_mask else None,
    }
    new_rules, setting_changes = _split_rules_and_settings(assignments(changes), kind)
    given = migrate_config(kind, normalize_keys(kind, given))
    if config and "rules" in given:
        given["rules"] = resolve_path(config, given["rules"])
    given |= {k: v for k, v in named_flags.items() if v is not None} | setting_changes
    if new_rules:
        given["rules"] = load_rules(
            given.get("rules", stored.rules if stored else "stardust"), **new_rules
        )
    changes_rules = bool(rules or new_rules)
    folder = out or _default_folder(make_settings(kind, given), given, config, changes_rules)
    memory_spec = given.get("memory", "")
    memory_flag = f" --memory {shlex.quote(memory_spec)}" if ":" in str(memory_spec) else ""
    quoted = shlex.quote(os.fspath(folder))
    if resume and not contains_run(folder) and not given and out:
        Run.open(folder)
    if resume and config and contains_run(folder):  # A config file describes the whole run.
        Run.open(folder).check_is_run_of(make_settings(kind, given), given)

    with progress_bar(f"training {kind}") as update:

        def report(status: "Status") -> None:
            update(*status_line(status))

        try:
            agent = train_agent(
                kind, folder, resume=resume, overwrite=overwrite, progress=report, **given
            )
        except SavedAndStopped:
            note(
                f"Saved a checkpoint. To continue: bj-gym train {kind} --resume --out "
                f"{quoted}{memory_flag}"
            )
            raise
    record = agent.training
    lines = [f"Trained in {record['seconds']:.0f} s{_final_figure(agent)}."]
    task = record["settings"]["task"]
    if task:
        next_step = f"bj-gym score {task} {quoted}{memory_flag}"
    elif memory_flag:
        next_step = f"bj_agents.load({os.fspath(folder)!r}, memory={memory_spec!r})"
    elif agent.config.rounds:
        next_step = f"bj-gym session {quoted}"
    else:
        next_step = f"bj-gym {'grade' if agent.config.casinos[1:] else 'evaluate'} {quoted}"
    if agent.tags:
        lines.append(
            f"Learned counting tags, ace to ten: {' '.join(f'{tag:.1f}' for tag in agent.tags)}"
        )
    lines.append(printable(f"Next: {next_step}"))
    output_result({"run": str(folder), **record}, "\n".join(lines), None, as_json)


def _read_config(path: Path) -> dict[str, Any]:
    """The settings in a config file, or those that repeat the run whose record it is."""
    from bj_agents.runs.folder import Run
    from bj_agents.runs.migration import in_env_steps

    if path.name != RUN_RECORD:
        return read_settings(path)
    run = Run.open(path.parent)
    return in_env_steps({"algorithm": run.settings.algorithm} | vars(run.settings), run.budgets)


def _final_figure(agent: "Agent") -> str:
    """The end of the run's learning curve: its lead, or its regret if it has no leads."""
    from bj_agents.runs.training import regret_label
    from bj_gym.evaluation.figure_text import with_interval

    leads, regrets = agent.training["lead_curve"], agent.training["curve"]
    if leads:
        lead = with_interval(leads[-1]["lead"], leads[-1]["stderr"])
        return f", to a lead over basic strategy of {lead}"
    return f", to a {regret_label(agent.config)} of {regrets[-1]['regret']:.4%}" if regrets else ""


def status_line(status: "Status") -> tuple[float, str]:
    """The fraction of training that is done, and the text for its progress bar."""
    text = f"{status.steps / 1e6:.1f}M steps"
    if status.lead is not None:
        text += f", lead over basic strategy {status.lead:+.3%}"
    elif status.regret is not None:
        text += f", {status.regret_label} {status.regret:.3%}"
    return status.steps / status.total_steps, text


def _default_folder(
    settings: "Settings", given: dict[str, Any], config: Path | None, changes_rules: bool
) -> Path:
    """The run folder to use without `--out`. A config file's name replaces the settings in it."""
    if config and config.name != RUN_RECORD:
        parts = [config.stem, *([_rules_label(settings)] if changes_rules else [])]
    else:
        cell = vars(settings)["memory"].split()[-1:] if "memory" in given else []
        parts = [settings.task or _rules_label(settings), settings.algorithm, *cell]
    return Path("runs", "-".join([*parts, str(settings.seed)]))


def _rules_label(settings: "Settings") -> str:
    """A label such as `stardust-hit_soft_17-true`. A long one is cut, and ends in a checksum."""
    names = " ".join(map(rules_name, load_casinos(settings.rules)))
    label = re.sub(r"[^\w.]+", "-", names)
    if len(label) <= _MAX_RULES_LABEL_LENGTH:
        return label
    return f"{label[: _MAX_RULES_LABEL_LENGTH // 2]}-{zlib.crc32(label.encode()):08x}"


def _split_rules_and_settings(
    changes: dict[str, str], algorithm: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the `--set` items into rule changes and training settings."""
    from bj_agents.runs.algorithms import setting_names

    rules = asdict(Rules())
    known = rule_changes(changes, setting_names(algorithm), f"rule or {algorithm} setting")
    return {k: v for k, v in known.items() if k in rules}, {
        k: v for k, v in known.items() if k not in rules
    }
