"""Sweeps."""

import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import bj_agents

CONFIG = """
casinos = ["stardust", "european"]
algorithms = ["tabular"]
seeds = [0, 1]
rounds = 2e4

[settings]
grades = 1

[tabular]
steps = 1e5
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "sweep.toml").write_text(CONFIG, "utf-8")
    return tmp_path / "sweep.toml"


@pytest.mark.slow
def test_a_failed_run_stops_no_other_and_a_restart_skips_finished_ones(cli, config, tmp_path):
    out = tmp_path / "out"
    blocked = out / "european-tabular-1"
    blocked.mkdir(parents=True)
    (blocked / "notes.txt").write_text("mine", "utf-8")
    result = json.loads(cli("sweep", config, "--out", out, "--json", status=1))
    assert list(result["failures"]) == [blocked.name]
    assert [len(comparison["entries"]) for comparison in result["comparisons"]] == [3, 2]
    (blocked / "notes.txt").unlink()
    written = (out / "stardust-tabular-0" / "model.npz").stat().st_mtime_ns
    assert blocked.name in cli("sweep", config, "--out", out)
    assert (out / "stardust-tabular-0" / "model.npz").stat().st_mtime_ns == written
    assert (out / "report.html").read_text("utf-8").count("<article") == 2


@pytest.mark.full
def test_ray_gives_the_same_results_as_local_processes(cli, config, tmp_path, monkeypatch):
    from ray.cluster_utils import Cluster

    # That server asks cloud metadata addresses where it is running, even with statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)

    config.write_text(
        CONFIG.replace(', "european"', "")
        .replace('["tabular"]', '["tabular", "ppo"]')
        .replace("0, 1", "3")
        + "[ppo]\nsteps = 8192\nn_envs = 256\n",
        "utf-8",
    )
    cluster = Cluster(
        initialize_head=True,
        head_node_args={
            "num_cpus": 2,
            "include_dashboard": False,
            "node_ip_address": "127.0.0.1",
            "object_store_memory": 10**8,
        },
    )
    try:
        remote = cli(
            "sweep", config, "--out", tmp_path / "ray", "--ray-address", cluster.address, "--json"
        )
        greedy = tmp_path / "greedy.toml"
        greedy.write_text("[ppo]\nthreads = 3", "utf-8")
        monkeypatch.setattr("bj_gym.cli.sweep.note", lambda _: None)
        flags = "--out", tmp_path / "greedy", "--ray-address", cluster.address
        assert "no Ray node has more than 2" in cli("sweep", greedy, *flags, status=2)
    finally:
        cluster.shutdown()
    local = cli("sweep", config, "--out", tmp_path / "local", "--json")
    local_rows, ray_rows = (
        [
            (e["name"], e["simulation"], e["grade"])
            for e in json.loads(text)["comparisons"][0]["entries"]
        ]
        for text in (local, remote)
    )
    assert local_rows == ray_rows
    assert len(local_rows) == 3
    tables = [
        np.load(tmp_path / where / "stardust-tabular-3" / "model.npz")["plays"]
        for where in ("ray", "local")
    ]
    assert np.array_equal(*tables)


def test_a_wrong_ray_address_is_refused_at_once(cli, config, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "no-port"):
            flags = "--out", tmp_path / "out", "--ray-address", address
            assert "cannot reach Ray" in cli("sweep", config, *flags, status=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("european", "europeen", "did you mean 'european'"),
        ("steps", "stepz", "did you mean 'steps'"),
        ("[0, 1]", "[]", "from 1 to 10,000"),
        ("grades", "seed", "list casinos and seeds"),
    ],
)
def test_a_bad_config_is_refused_before_any_training(cli, config, tmp_path, old, new, message):
    config.write_text(CONFIG.replace(old, new), "utf-8")
    assert message in cli("sweep", config, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_restart_with_other_settings_or_a_damaged_run_keeps_the_report(cli, config, tmp_path):
    config.write_text(CONFIG.replace(', "european"', "").replace("0, 1", "0"), "utf-8")
    cli("sweep", config, "--out", tmp_path / "out")
    report = (tmp_path / "out" / "report.json").read_text("utf-8")
    (tmp_path / "out" / "stardust-tabular-0" / "model.npz").unlink()
    cli("sweep", config, "--out", tmp_path / "out", status=1)
    config.write_text(config.read_text("utf-8").replace("1e5", "2e5"), "utf-8")
    assert "was started with steps" in cli("sweep", config, "--out", tmp_path / "out", status=2)
    assert (tmp_path / "out" / "report.json").read_text("utf-8") == report


@pytest.mark.slow
def test_sigterm_makes_the_workers_save_and_stop(config, tmp_path):
    config.write_text("algorithms = ['tabular']\n[tabular]\nsteps = 2e8\ngrades = 1000", "utf-8")
    run = tmp_path / "out" / "stardust-tabular-0"
    with subprocess.Popen(
        [sys.executable, "-m", "bj_gym", "sweep", config, "--out", run.parent]
    ) as sweep:
        while sum(path.stat().st_size for path in run.glob("tensorboard/events*")) < 100:
            assert sweep.poll() is None
            time.sleep(0.1)
        sweep.terminate()
    assert sweep.returncode == 130
    assert not bj_agents.load(run).training["finished"]


def test_a_ray_of_another_version_gets_one_line(cli, config, tmp_path, monkeypatch):
    def refuse(**_):
        raise RuntimeError("Version mismatch: The cluster was started with:\n Ray: 2.0")

    monkeypatch.setattr("ray.init", refuse)
    monkeypatch.setattr("bj_gym.cli.sweep.note", lambda _: None)
    flags = "--out", tmp_path / "out", "--ray-address", "auto"
    assert "Version mismatch" in cli("sweep", config, *flags, status=2)
