import os

# Set before numba loads: every test runs with array bounds checked.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, this keeps Ray on loopback.

import io
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

from bj_gym.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the slow tests, and not the quick")
    parser.addoption("--full", action="store_true", help="run every test, at its full size")
    parser.addoption("--rewrite", action="store_true", help="store what the examples print")
    parser.addoption("--entropy", type=int, default=0, help="the seed of all that has no seed")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    """What a test leaves unseeded draws the same on every run, whichever tests came before."""
    seed = item.config.getoption("--entropy")
    np.random.bit_generator.randbits = random.Random(seed).getrandbits  # Where NumPy gets entropy.
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    torch.manual_seed(seed)


pytest_runtest_setup = pytest_runtest_call  # For the fixtures.


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        is_slow = item.get_closest_marker("slow") is not None
        return not item.get_closest_marker("full") and is_slow == config.getoption("--slow")

    if not config.getoption("--full"):
        items[:] = filter(is_wanted, items)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line. Returns its output, or the one line of a refusal if `status` is 2."""
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, keys="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert code == status, err
        if status != 2:
            return out
        (line,) = [line for line in err.splitlines() if "compiling" not in line]
        assert out == ""
        return line

    return run


@pytest.fixture(scope="session")
def tabular_run(tmp_path_factory):
    import bj_agents

    folder = tmp_path_factory.mktemp("runs") / "table"
    bj_agents.train("tabular", folder, steps=2_000_000, grades=3)
    return folder


@pytest.fixture(scope="session")
def counter_run(tmp_path_factory):
    import bj_agents

    folder = tmp_path_factory.mktemp("runs") / "counter"
    bj_agents.train(
        "tabular", folder, steps=14_000_000, grades=2, count="hi-lo", bets=(1, 8), rules="caesars"
    )
    return folder


@pytest.fixture
def tables(tmp_path):
    """The files of three Q tables, which hit below 15, 16 and 17."""
    paths = [tmp_path / f"below-{total}.npy" for total in (15, 16, 17)]
    for path, total in zip(paths, (15, 16, 17), strict=True):
        np.save(path, np.arange(32)[:, None, None] < np.full((32, 11, 2), total))
    return paths


@pytest.fixture
def run(tabular_run, tmp_path):
    return Path(shutil.copytree(tabular_run, tmp_path / "run"))
