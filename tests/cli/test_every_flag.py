"""Every flag of every command, and every `--env` key, changes the result or is refused.

The flags come from the commands themselves, so a new one fails here until it has a sample. Fields
that only repeat what was asked are left out of the result: a dropped flag would still show there.
"""

import io
import json
import pickle
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import minari
import pytest
import typer

from bj_gym._inputs.values import as_float
from bj_gym.cli import app, main
from bj_gym.evaluation.shoes.sampling import ShoeSampler
from bj_gym.game.env_config import BETTING_ARGUMENTS, PLAY_ARGUMENTS
from bj_gym.strategy import ramps

COMMANDS = typer.main.get_command(app).commands

QUICK = "decks = 2\nmax_hands = 1\ncharlie = 4\n"
"""Rules that solve quickly. No other test may use them: the edges cached here are imprecise."""

FILES = {
    "quick.toml": QUICK,
    "other.toml": QUICK + "hit_soft_17 = true\nblackjack_pays = 1.4\nsurrender = 'none'",
    "config.toml": "epsilon = 0.9",
    "sweep.toml": "casinos = ['quick.toml']\nalgorithms = ['tabular']\nseeds = [0]\n"
    "rounds = 100\n[settings]\nsteps = 1000\ngrades = 1",
    # Any change to this policy's observations changes its play.
    "fussy.py": """
import numpy as np

def policy(obs):
    if isinstance(obs, dict):
        return obs["total"] % 2
    return (obs @ np.arange(obs.shape[1]) * 7.3 + obs.shape[1]).astype(int) % 2
""",
}

CASES = [
    "rules quick.toml --json",
    "chart --rules quick.toml --count hi-lo --kelly --json",
    "solve --rules quick.toml --hand 'T 6' --up T --json",
    "grade fussy.py --rules quick.toml --json",
    "ceiling --rules quick.toml --shoes 40 --json",
    "score play mimic --json",
    "distribution fussy.py --rules quick.toml --json",
    "session --rules quick.toml --bankroll 9 --goal 12 --rounds 5 --sessions 999 --json",
    "simulate --policy fussy.py --rules quick.toml --rounds 3000 --json",
    "simulate --policy hi-lo --rules quick.toml --ramp 1:40 --rounds 2e5 --json",
    "demo --rules quick.toml --steps 2000 --json",
    "train tabular --rules quick.toml --steps 2e4 --set grades=1 --json",
    "evaluate mimic --rules quick.toml --rounds 999 --json",
    "compare mimic never-bust --rules quick.toml --rounds 999 --json",
    "weights pretrained-counter --shoes 30 --json",
    "sweep sweep.toml --json",
    "record mimic --rules quick.toml --prompts prompts.jsonl",
    "plan 5000 --rules quick.toml --count hi-lo --json",
    "drill bets --rules quick.toml --ramp 1:2,2:3,3:4,5:9 --seed 0 --questions 99",
    "play --rules quick.toml --set max_hands=2 --seed 0 --rounds 20 --cards '9 T 7 A 8 6 8 T 8 3'",
    "table --rules quick.toml --set max_hands=2 --set face_up=no --seed 0 --rounds 15"
    " --name Ann:2 --name auto --bet 1 --cards '8 T 6 8 T T 3'",
    "rules --json",
    "chart --rules quick.toml --json",
    "chart --rules quick.toml --count hi-lo --json",
    "solve --rules quick.toml --json",
    "grade hi-lo --rules quick.toml --whole-shoe --shoes 40 --json",
    "grade mimic --rules quick.toml --whole-shoe --precision 9% --json",
    "grade mimic --rules quick.toml --pass-mark 1% --json",
    "ceiling --rules quick.toml --bets 1,8 --precision 9% --json",
    "distribution --rules quick.toml --set max_hands=2 --hand '8 8' --up 6 --samples 1000 --json",
    "session fussy.py --rules quick.toml --bankroll 9 --goal 12 --rounds 5 --sessions 999 --json",
    "simulate --policy hi-lo --rules quick.toml --bets 1,40 --bankroll 500 --rounds 2e5 --json",
    "evaluate fussy.py --rules quick.toml --rounds 999 --json",
    "compare mimic fussy.py --rules quick.toml --rounds 999 --json",
    "compare mimic hi-lo --rules quick.toml --rounds 1e5 --json",
    "compare mimic hi-lo --rules quick.toml --ramp 1:40 --rounds 1e5 --json",
    "record fussy.py --rules quick.toml --shoes 2",
    "record hi-lo --rules quick.toml --bets 1,8 --shoes 20",
    "record hi-lo --rules quick.toml --ramp 1:8 --shoes 20",
    "plan 50 --rules quick.toml --goal 52 --rounds 3 --json",
    "drill chart --rules quick.toml --seed 0 --questions 99",
    "drill indices --rules quick.toml --seed 0",
    "play --rules quick.toml --seed 0 --rounds 30 --standard count --ramp 1:2",
    "play --rules quick.toml --seed 0 --rounds 30 --agent fussy.py",
    "table --rules quick.toml --seed 0 --rounds 30 --name Ann --standard count --ramp 1:2",
    "table --rules quick.toml --seed 0 --rounds 30 -p 0 --agent fussy.py",
]
"""Command lines that, between them, give every flag a case in which it applies."""

SAMPLES = {
    "--action": "stand",
    "--agent": "mimic",
    "--bankroll": "7",
    "--bet": "2",
    "--bets": "2,5",
    "--cards": "A T K 7",
    "--chip": "5",
    "--config": "config.toml",
    "--count": "zen",
    "drill --count": "ko",
    "drill --indices": "fab4",
    "--dataset": "blackjack/other-v0",
    "--decks": "5",
    "--double-after-split": "0",
    "--epsilon": "0.5",
    "--goal": "60",
    "--hand": "9 9",
    "--hit-soft-17": "1",
    "--hours": "9",
    "--indices": "none",
    "--kelly": "0.3",
    "--late-surrender": "0",
    "--memory": "gru",
    "--min-bet": "5",
    "--name": "Bob",
    "--other-players": "2",
    "--out": "result.json",
    "--pass-mark": "50%",
    "--peek-tens": "0",
    "--penetration": "30",
    "--players": "3",
    "--policy": "never-bust",
    "--pot": "77",
    "--precision": "0.4%",
    "compare --precision": "9%",
    "--progress": "progress.json",
    "--prompts": "other.jsonl",
    "--questions": "2",
    "--quiz": "2",
    "--ramp": "0:3,2:9",
    "--ray-address": None,
    "--resplit": "1",
    "--reward": "payout",
    "--risk": "30%",
    "--rounding": "round",
    "--rounds": "4",
    "--rounds-per-hour": "55",
    "--rules": "other.toml",
    "drill --rules": "european",
    "--samples": "2000",
    "--seed": "1",
    "--sessions": "50",
    "--set": "blackjack_pays=2",
    "drill --set": "decks=1",
    "--shoe": "5,6,7,8,8,8,8,8,8,30",
    "--shoes": "33",
    "--show-burn": "1",
    "--show-shoe": "0",
    "--shuffle-point": "0.9",
    "--side-count": "aces",
    "--standard": "chart",
    "--steps": "9999",
    "--task": "play",
    "--threads": "1",
    "--time-limit": "99",
    "--true-count": "whole-deck",
    "--up": "5",
    "--utility": "linear",
    "--workers": "1",
}

ENV_SAMPLES = {
    "rules": "other.toml",
    "observation": "dict",
    "count": "zen",
    "composition": "yes",
    "show_cards": "yes",
    "observe_rules": "yes",
    "episode": "shoe",
    "shuffle": "round",
    "reward": "expected",
    "on_illegal": "raise",
    "other_players": "2",
    "render_mode": "ansi",
    "bets": "2,5",
    "bankroll": "30",
    "utility": "log",
    "goal": "40",
    "rounds": "7",
}

JUDGING = "grade", "distribution", "session", "simulate", "evaluate", "compare", "play", "table"

UNSTACKED = "play --rules quick.toml --seed", "table --rules quick.toml --seed"

REASONS = {
    ("--threads, --workers, --fast, --fast-deal", ""): "they change the wait, and never a result",
    ("--stochastic", ""): "it matters to a stochastic policy; test_one_player.py has one",
    ("--time-limit", ""): "it matters to a file that runs out of time; test_marking.py has one",
    ("--env reward, --env on_illegal, --env render_mode, --env episode", JUDGING): (
        "they shape no observation, and are taken so that an env's arguments can be passed whole"
    ),
    ("--env shuffle, --seed", ("grade fussy", "distribution fussy")): (
        "an exact figure is of the first round after any shuffle, and nothing in it is drawn"
    ),
    ("--env episode, --env on_illegal, --env render_mode", "record"): "they go in its env spec",
    ("--side-count", "drill"): "every drill refuses it",
    ("--side-count", "record hi-lo --rules quick.toml --bets"): "here it always bets the most",
    ("--set", "distribution --rules"): "the sample is about naturals, and the hand is a pair",
    (
        "--task, --memory",
        ("train tabular", "score play"),
    ): "test_cells.py uses them where they apply",
    ("--shoes", "score play"): "test_cells.py scores a task that has shoes",
    ("--no-mask", "train tabular"): "only the nets take it; test_learners.py trains one so",
    ("--true-count", "drill indices"): "only a running count has other indices",
    ("--coach", UNSTACKED): "--standard turns the coach on too",
    ("--peek-tens, --double-after-split, --no-double-after-split, --face-up, --bet", UNSTACKED): (
        "they show only with the cards and the players of the other cases"
    ),
    ("--samples", "distribution fussy"): "it never splits, and only splits are sampled",
    ("--seed", "grade mimic --rules quick.toml --pass-mark"): "marks are exact",
    ("--env goal, --env rounds, --env bankroll", "session"): "the flag of that name comes first",
    ("--out", "demo"): "it names the folder; test_tuning.py gives one",
    ("--resume, --overwrite", "train"): "they say what to do with a run that is there already",
}
"""Why a flag may change nothing, keyed by the flags and the prefixes of the exempt cases."""

ECHOES = {"rules", "env_id", "env_kwargs", "counting", "policy", "seed", "other_players"}

ECHOES |= {"settings", "seconds", "sees"}

KEYS = "1\nn\np\np\nd\nh\ns\n" * 150

TABLE_KEYS = "1\nn\ns\nd\n.\n" * 150


@pytest.fixture(scope="module", autouse=True)
def rough_figures():
    def measure(rules, book, guesses, rounds):
        return ramps.measure(rules, book, guesses, 200_000)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bj_gym.strategy.counter.measure", measure)
        patch.setattr("bj_gym.bankroll.planning.measure", measure)
        patch.setattr("bj_gym.evaluation.shoes.sampling.ShoeSampler.batch", few_shoes)
        patch.setattr("bj_gym.evaluation.leads.MAX_SHOES", 40)
        patch.setattr("bj_gym.evaluation.references.MAX_SHOES", 40)
        patch.setattr("bj_gym.evaluation.leads._MAX_TABLES", 100)
        patch.setattr("bj_gym.evaluation.shoes.totals.MIN_BATCHES", 1)
        patch.setattr("bj_gym.evaluation.shoes.grading._read_precision", lambda p, *_: rough(p))
        yield


def few_shoes(sampler, number, tables, batch=ShoeSampler.batch):
    return batch(sampler, number, min(tables, 40))


def rough(precision):
    return as_float("precision", precision or 0.5, 0, 1)


def without_echoes(text):
    try:
        return json.loads(
            text, object_hook=lambda result: {k: result[k] for k in result.keys() - ECHOES}
        )
    except ValueError:
        return text


def outcome(arguments):
    """What a command prints, writes and records, in a new folder; or None if it is refused."""
    folder, out, err = Path(tempfile.mkdtemp()), io.StringIO(), io.StringIO()
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.setattr("sys.stdin", io.StringIO(TABLE_KEYS if arguments[0] == "table" else KEYS))
        patch.setenv("MINARI_DATASETS_PATH", str(folder / "minari"))
        patch.setenv("XDG_STATE_HOME", str(folder))
        with redirect_stdout(out), redirect_stderr(err):
            status = main(arguments)
        episodes = [
            (episode.observations, episode.actions, episode.rewards, list(episode.infos))
            for name in minari.list_local_datasets()
            for episode in minari.load_dataset(name)
        ]
        recorded = (
            hash(pickle.dumps(episodes)),
            [path.read_text("utf-8") for path in folder.glob("*.jsonl")],
        )
    files = sorted(path.name for path in folder.iterdir())
    shutil.rmtree(folder)
    assert status in (0, 2), err.getvalue()
    return None if status else (without_echoes(out.getvalue()), files, recorded)


def additions(case):
    """Each flag of the case's command, with a value that the case does not have."""
    for parameter in COMMANDS[case.split()[0]].params:
        flag = max(parameter.opts, key=len)
        if flag == "--env":
            if "fussy.py" in case:
                for key in PLAY_ARGUMENTS + BETTING_ARGUMENTS:
                    yield f"--env {key}", [flag, f"{key}={ENV_SAMPLES[key]}"]
        elif getattr(parameter, "is_flag", False):
            if flag not in case.split():
                yield flag, [flag]
        elif flag.startswith("-") and SAMPLES[flag] is not None:
            yield flag, [flag, SAMPLES.get(f"{case.split()[0]} {flag}", SAMPLES[flag])]


def has_reason(case, flag):
    return any(flag in flags.split(", ") and case.startswith(cases) for flags, cases in REASONS)


@pytest.mark.slow
@pytest.mark.parametrize("command", [name for name, item in COMMANDS.items() if item.params])
def test_every_flag_changes_the_result_or_is_refused(command):
    cases = [case for case in CASES if case.split()[0] == command]
    assert cases, "a new command needs a case"
    dropped, refused, used = [], set(), set()
    for case in cases:
        plain = outcome(shlex.split(case))
        assert plain is not None, case
        assert outcome(shlex.split(case)) == plain, (
            f"a change proves nothing, as this varies: {case}"
        )
        used |= set(case.split())
        for flag, added in additions(case):
            if has_reason(case, flag):
                used.add(flag)
                continue
            result = outcome(shlex.split(case) + added)
            (refused if result is None else used).add(flag)
            if result == plain:
                dropped.append(f"{case}  +  {flag}")
    # A sample that is always refused would prove nothing.
    always_refused = {flag for flag in refused - used if not flag.startswith("--env")}
    assert not dropped and not always_refused, "\n".join([*dropped, *always_refused])
