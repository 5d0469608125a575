"""The commands, their files and their errors."""

import base64
import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict, fields
from pathlib import Path

import gymnasium as gym
import pytest
import typer
from PIL import Image

from bj_agents.runs.algorithms import make_settings
from bj_agents.sweeps.plan import Sweep
from bj_gym import grade, load_rules, simulate, solve
from bj_gym._inputs.settings import read_settings
from bj_gym.cli import app
from places import ROOT
from playing import PLAY

CONFIGS = ROOT / "configs"


def test_rules_lists_shows_and_writes(cli, tmp_path):
    assert "could not be found" in " ".join(cli("rules").split())
    assert "1999 trip report" in " ".join(cli("rules", "Horseshoe").split())
    wanted = load_rules("european", blackjack_pays=1.2)
    for name in ("mine.toml", "mine.json"):
        shown = cli(
            "rules",
            "--rules",
            "european",
            "--set",
            "blackjack_pays=6:5",
            "--out",
            tmp_path / name,
            "--json",
        )
        assert json.loads(shown) == asdict(wanted)
        assert load_rules(tmp_path / name) == wanted


def test_chart_prints_and_writes_three_formats(cli, tmp_path):
    text = cli(
        "chart",
        *(
            word
            for kind in ("csv", "json", "png")
            for word in ("--out", tmp_path / f"chart.{kind}")
        ),
    )
    assert "15  S  S  S  S  S  H  H  H  Rh H" in text
    rows = list(csv.DictReader((tmp_path / "chart.csv").read_text("utf-8").splitlines()))
    assert {"hand_type": "soft", "hand": "18", "up_card": "6", "action": "Ds"} in rows
    assert (
        len(json.loads((tmp_path / "chart.json").read_text("utf-8"))["chart"]) == len(rows) == 340
    )
    assert (135, 215, 135) in {
        colour for _, colour in Image.open(tmp_path / "chart.png").getcolors(10**6)
    }


def test_chart_shows_indices(cli):
    assert "insurance A:+3" in " ".join(cli("chart", "--count", "hi-lo").split())
    assert (
        json.loads(cli("chart", "--count", "Hi Lo", "--bets", "1,12", "--json"))["ramp"]["4"] == 12
    )


def test_solve_and_simulate_print_the_python_result(cli):
    solved = json.loads(cli("solve", "--set", "decks=2", "--hand", "T 6", "--up", "T", "--json"))
    assert (solved["ev"], solved["values"]["surrender"]) == (solve(load_rules(decks=2)).ev, -0.5)
    assert "Not exact" in cli("solve", "--shoe", "1,1,1,1,1,1,0,0,0,2")
    result = simulate("hi-lo", rounds=10**5, seed=3, bets=(1, 8))
    flags = "--rounds", "1e5", "--seed", 3, "--bets", "1,8"
    printed = json.loads(cli("simulate", "--policy", "hi-lo", *flags, "--json"))
    assert list(printed) == [field.name for field in fields(result)]
    assert printed["ev"] == result.ev
    assert (
        json.loads(cli("simulate", "--policy=-1,1,1,1,1,1,0,0,0,-1", *flags, "--json"))["ev"]
        == result.ev
    )
    assert (
        json.loads(cli("simulate", "--policy", "hi-lo", *flags, "--kelly", "--json"))["mean_bet"]
        < result.mean_bet
    )
    assert "SCORE" in cli("simulate", "--rounds", 1000)


@pytest.mark.slow
def test_train_takes_a_config_under_flags_and_grade_marks_differences(cli, tmp_path):
    (tmp_path / "mine.toml").write_text("decks = 2", "utf-8")
    (tmp_path / "run.toml").write_bytes(
        b'\xef\xbb\xbfAlgorithm = "Tabular"\r\nrules = "mine.toml"\r\nSTEPS = 1e9\r\nseed = "4"\r\n'
    )
    flags = (
        "--config",
        tmp_path / "run.toml",
        "--steps",
        "1e5",
        "--set",
        "hit_soft_17=yes",
        "--set",
        "grades=1",
        "--out",
        tmp_path / "run",
    )
    settings = json.loads(cli("train", *flags, "--json"))["settings"]
    assert (settings["steps"], settings["seed"], settings["grades"]) == (10**5, 4, 1)
    assert load_rules(settings["rules"]) == load_rules({"decks": 2, "hit_soft_17": True})
    assert "--overwrite" in cli("train", *flags, status=2)
    assert "Trained in" in cli("train", "--resume", "--out", tmp_path / "run")
    text = cli("evaluate", tmp_path / "run", "--rounds", 20_000)
    assert text.count("+/-") == 6  # two leads, basic strategy's win, two payouts and their gap
    text = cli("grade", tmp_path / "run")
    assert text.count("*") - 1 == int(text.split("differs from basic strategy: ")[1].split()[0]) > 0


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_the_report_is_self_contained_and_names_stay_text(cli, counter_run, tmp_path):
    run = shutil.copytree(counter_run, tmp_path / "<script>[red]$x^$\x1b[2J\u65e5\u672c")
    text = cli(
        "compare",
        "hi-lo",
        run,
        "random",
        "--rounds",
        50_000,
        "--out",
        tmp_path / "r.html",
        "--out",
        tmp_path / "r.json",
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "\x1b" not in text + page
    assert "<script" not in page
    pictures = re.findall(r'base64,([^"]*)', page)
    assert "http" not in re.sub(r'base64,[^"]*', "", page)
    for picture in (base64.b64decode(text).decode() for text in pictures):
        assert not re.search(r'<script|href="[^#]|\x1b', picture)
    assert "&lt;script&gt;[red]$x^$" in page
    assert page.count("<img") == page.count('src="data:image/svg') == 5
    for word in ("indices", "bankrolls", "costliest mistakes", "learning curves"):
        assert word in page.lower()
    entries = json.loads((tmp_path / "r.json").read_text("utf-8"))["entries"]
    assert [entry["bets"] for entry in entries] == [[1, 8], [1, 8], [1]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve --rules stardst", "did you mean 'stardust'?"),
        ("solve --set deks=2", "did you mean 'decks'?"),
        ("solve --set decks=0", "from 1 to 8"),
        ("solve --set decks", "FIELD=VALUE"),
        ("solve --hand T,6", "go together"),
        ("simulate --set penetration=nan", "from 0 to below 1"),
        ("simulate --rounds 1e30", "from 1 to 1,000,000,000,000"),
        ("simulate --policy hilow", "did you mean 'hi-lo'?"),
        ("simulate --policy hi-lo --bets 1,5000", "from 1 to 1,000"),
        ("simulate --policy hi-lo --bets=", "must list 1 to 24"),
        ("simulate --frobnicate", "No such option"),
        ("chart --out chart.doc", ".csv or .json or .svg"),
        ("evaluate runs/nothing", "there is no run folder at runs/nothing"),
        ("compare basic runs/nothing", "there is no run folder"),
        ("train", "name the algorithm"),
        ("train a2c", "'ppo', 'dqn', 'counter'"),
        ("train ppo --set n_envs=1e9", "from 1 to 65,536"),
        (
            "train ppo --set n_envs=1 --set n_steps=129 --set batch_size=64 --steps 999",
            "batch of one",
        ),
        ("train dqn --set batch_size=1048576 --set net_arch=4096", "batch_size x the widths"),
        ("train tabular --count .1,.1,.1,.1,.1,.1,.1,.1,.1,.1 --steps 99", "all alike"),
        ("train dqn --bets 1,8", "dqn takes no bets"),
        ("train ppo --resume --out runs/nothing", "there is no run folder"),
        ("train ppo --config nothing.toml", "cannot read nothing.toml"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli(*command.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_the_install_command(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("bj_gym._system.extras.find_spec", lambda name: None)
    assert 'pip install ".[train]"' in cli("train", "ppo", "--out", tmp_path / "run", status=2)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.stem)
def test_every_config_reads(path):
    if path.stem.startswith("sweep"):
        assert Sweep.read(path).jobs
    elif path.stem.startswith("rules"):
        assert load_rules(path) != load_rules()
    else:
        given = read_settings(path)
        assert make_settings(given["algorithm"], given).algorithm in path.read_text("utf-8")


def test_help_groups_the_commands_by_job_and_cuts_no_line_short(cli):
    text = cli("--help")
    assert re.search(r"Train agents.*:\n  demo .*\n  train .*\n  evaluate ", text)
    for command in typer.main.get_command(app).commands.values():
        assert f"{command.name} {command.help.splitlines()[0]}" in " ".join(text.split())


def test_help_names_only_flags_that_its_command_has():
    commands = typer.main.get_command(app).commands
    flags = {
        name: {flag for param in command.params for flag in param.opts}
        for name, command in commands.items()
    }
    for name, command in commands.items():
        for text in (command.help, *(param.help or "" for param in command.params)):
            # Another command's flag is written after that command, as in `bj-gym chart --count`.
            for other, flag in re.findall(r"(?:bj-gym ([\w-]+) )?(--[a-z][a-z-]*)", text):
                assert flag in flags[other or name], (name, text)


def test_the_help_of_grade_lists_q_table_files(cli):
    assert "Q table file (.npy, .npz, .json)" in " ".join(cli("grade", "--help").split())


def test_help_imports_nothing_heavy():
    code = "import sys, bj_gym.cli; bj_gym.cli.main(['--help']);"
    code += "assert not {'numba', 'torch'} & set(sys.modules)"
    assert b"simulate" in subprocess.check_output([sys.executable, "-c", code])


@pytest.mark.slow
def test_ctrl_c_stops_a_simulation_quietly():
    code = "import sys, bj_gym.cli, bj_gym.cli.output as o;"
    code += "o._LOG_SECONDS = 0; sys.exit(bj_gym.cli.main())"
    command = [sys.executable, "-c", code, "simulate", "--rounds", "1e11"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "simulating" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


@pytest.mark.slow
def test_it_runs_with_nowhere_to_keep_compiled_code():
    nowhere = dict.fromkeys(("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), os.devnull)
    done = subprocess.run(
        [sys.executable, "-m", "bj_gym", "solve"],
        env=os.environ | nowhere,
        capture_output=True,
        text=True,
    )
    assert "-0.33027%" in done.stdout
    assert done.stderr == ""  # The wait is explained at a terminal alone.


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(tmp_path):
    command, environment = (
        [sys.executable, "-m", "bj_gym", "solve"],
        os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    subprocess.run(command, env=environment, check=True)
    for kind, share in (("nbi", 0), ("nbc", 0.5)):
        for path in sorted(tmp_path.rglob(f"*.{kind}"))[bool(share) :: 2]:
            os.truncate(path, int(path.stat().st_size * share))
    for compiles in (True, False):
        reader, terminal = os.openpty()
        output = subprocess.check_output(command, env=environment, stderr=terminal)
        os.write(terminal, b"the end\n")
        assert (b"-0.33027%" in output, b"compiling" in os.read(reader, 999)) == (True, compiles)


def test_ctrl_c_during_the_imports_is_quiet(tmp_path):
    (tmp_path / "gymnasium.py").write_text(
        "import signal; signal.raise_signal(signal.SIGINT)", "utf-8"
    )
    for command in ([sys.executable, "-m", "bj_gym"], [Path(sys.executable).with_name("bj-gym")]):
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True
        )
        assert (done.returncode, done.stderr) == (130, b"")


def test_a_fault_of_the_programs_own_is_not_called_bad_input(cli, monkeypatch):
    monkeypatch.setattr("bj_gym.solver.solution.read_shoe", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        cli("solve")


def test_an_escape_code_in_a_runs_name_stays_text(cli, tmp_path):
    run = tmp_path / "a\x1b[2Jb"
    text = cli("train", "tabular", "--steps", 1000, "--set", "grades=1", "--out", run)
    text += cli("table", "-p0", "--agent", run, "--rounds", 1)
    assert ("a?[2Jb" in text, "\x1b" in text) == (True, False)


@pytest.mark.slow
def test_what_the_docs_allow_is_not_refused(cli):
    assert "in 32 casinos" in cli("grade", "mimic", "--rules", "test-pool", "--set", "max_hands=1")
    marks = json.loads(cli("grade", "hi-lo", "zen", "--ramp", "2:2", "--indices", "none", "--json"))
    assert [row["regret"] for row in marks] == [grade("basic").regret] * 2
    for options in ({"peeked": True}, {"peeked": True, "hand": "A T"}):
        assert gym.make_vec(PLAY, 400).reset(seed=0, options=options)[0].shape == (400, 51)
