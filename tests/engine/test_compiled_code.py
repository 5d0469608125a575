"""Compiled code does what its plain Python says, and tuning changes no seed's cards."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import bj_agents
import bj_gym
from bj_gym import simulate
from bj_gym._compiled.cache import uses_fast_linking
from bj_gym._compiled.intrinsics import copy_into, weighted_sum
from bj_gym.engine.shoe import value_of
from bj_gym.observation.vector_form import write_vectors
from places import ROOT

compiled_sum = numba.njit(lambda weights, counts: weighted_sum(weights, counts))

compiled_copy = numba.njit(lambda target, start, source: copy_into(target, start, source))


PLAY = """
import hashlib, gymnasium as gym, numpy as np, bj_gym
env = gym.make_vec("CasinoBlackjack-v0", 16, rules="horseshoe", count="halves")
env.reset(seed=1)
digest, rng = hashlib.sha256(), np.random.default_rng(0)
for _ in range(100):
    observations, rewards, done, _, info = env.step(rng.integers(6, size=16))
    for values in (observations, rewards, done, *info.values()):
        digest.update(values.tobytes())
print(digest.hexdigest())
"""


@given(
    arrays(float, 10, elements=st.floats(-20, 20)),
    arrays(np.int16, 10, elements=st.integers(0, 128)),
)
def test_a_weighted_sum_is_the_same_to_the_last_bit(weights, counts):
    assert compiled_sum(weights, counts) == weighted_sum(weights, counts)
    assert weighted_sum(weights, counts) == pytest.approx(
        (weights @ counts, counts.sum()), abs=1e-9
    )


def test_a_kernel_called_from_python_gives_a_python_integer():
    assert [type(value_of(card)) for card in (0, np.uint8(51))] == [int, int]


def test_a_copy_touches_its_own_places_alone():
    target = np.zeros(6, np.float32)
    compiled_copy(target, 2, np.array([1, 2, 3], np.float32))
    assert target.tolist() == [0, 0, 1, 2, 3, 0]
    with pytest.raises(numba.TypingError):
        compiled_copy(target, 0, np.ones(3))


@pytest.mark.parametrize("count", ["hi-lo", None])
def test_every_place_of_an_observation_is_written(count):
    env = gym.make_vec("CasinoBlackjackBetting-v0", 64, count=count, composition=True, bankroll=20)
    env.reset(seed=0)
    batch, rng = env.unwrapped._batch, np.random.default_rng(0)
    for _ in range(20):
        observations = env.step(rng.integers(10, size=64))[0]
        dirty = np.full_like(observations, np.nan)
        write_vectors(batch.views, batch.encoding.layouts, dirty)
        batch.encoding.add_extra_features(batch.views, dirty)
        assert np.array_equal(dirty, observations)


@pytest.mark.slow
def test_the_env_plays_the_same_with_the_jit_off():
    digests = [
        subprocess.check_output(
            [sys.executable, "-c", PLAY], env=os.environ | {"NUMBA_DISABLE_JIT": off}
        )
        for off in "01"
    ]
    assert digests[0] == digests[1]


def test_a_seed_deals_the_cards_that_it_always_has():
    assert simulate("basic", rounds=5_000_000, seed=0).ev == -0.0032568
    env, rng = gym.make_vec("CasinoBlackjack-v0", 64), np.random.default_rng(0)
    env.reset(seed=1)
    assert sum(env.step(rng.integers(6, size=64))[1].sum() for _ in range(3000)) == -28117.0


@pytest.mark.parametrize("mask", [[1, 0, 0], [True], [True] * 4, [[True] * 3]])
def test_a_bad_reset_mask_never_reaches_compiled_code(mask):
    env = gym.make_vec("CasinoBlackjack-v0", 3)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="reset_mask must be 3 booleans"):
        env.reset(options={"reset_mask": np.array(mask)})


def test_a_reset_mask_restarts_the_marked_tables_alone():
    env = gym.make_vec("CasinoBlackjack-v0", 3)
    env.reset(seed=0)
    assert env.step([0, 0, 0])[2].all()
    env.reset(options={"reset_mask": np.array([True, False, True])})
    assert env.step([0, 0, 0])[2].tolist() == [True, False, True]


@pytest.mark.slow
def test_an_edit_to_a_learners_kernel_is_compiled_afresh_and_the_engine_is_kept(tmp_path):
    package = shutil.copytree(Path(bj_agents.__file__).parent, tmp_path / "bj_agents")
    code = """
import numpy as np
from bj_agents.linear import _fill_all
from bj_gym._compiled.cache import cache_folder
_fill_all(np.ones((1, 10)), np.zeros(10), features := np.zeros((1, 11)))
print(features[0, 10], cache_folder())
"""
    environment, found = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, []
    for ending in ("squares / 10 - 1", "squares / 10 - 7"):
        path = package / "base" / "q_learning.py"
        path.write_text(path.read_text("utf-8").replace("squares / 10 - 1", ending), "utf-8")
        command = [sys.executable, "-B", "-c", code]
        found.append(subprocess.check_output(command, cwd=tmp_path, env=environment).split())
    assert [float(each[0]) for each in found] == [-1, -7]
    assert found[0][1] == found[1][1]


def test_an_untried_numba_gets_its_own_compiler(monkeypatch):
    monkeypatch.delenv("BJ_GYM_PLAIN_NUMBA", raising=False)
    for version, expected in (((0, 68), True), ((0, 99), False), ((1, 0), False)):
        monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=version))
        assert uses_fast_linking() == expected


@pytest.mark.slow
def test_a_later_numba_plays_the_same_without_its_private_classes(tmp_path):
    later = """
import sys, numba
numba.version_info = numba.version_info._replace(short=(0, 99))
sys.modules["bj_gym._compiled.private_cache"] = sys.modules["bj_gym._compiled.linking"] = None
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    found = subprocess.check_output([sys.executable, "-c", later + PLAY], env=environment)
    assert found == subprocess.check_output([sys.executable, "-c", PLAY])


@pytest.mark.slow
def test_an_edit_to_anything_that_is_compiled_in_is_compiled_afresh(tmp_path):
    package = shutil.copytree(Path(bj_gym.__file__).parent, tmp_path / "bj_gym")
    command = [
        sys.executable,
        "-c",
        "from bj_gym._compiled import cache; print(cache.cache_folder())",
    ]
    environment, folders = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, []
    for name in (
        "report/html/page",
        "engine/legal",
        "solver/dealer",
        "game/cards",
        "_compiled/records",
        "report/rows",
    ):
        path = package / f"{name}.py"
        path.write_text(path.read_text("utf-8") + "# edited\n", "utf-8")
        folders.append(subprocess.check_output(command, cwd=tmp_path, env=environment))
    assert (len(set(folders)), folders[-2]) == (5, folders[-1])


@pytest.mark.slow
def test_after_the_warm_up_no_first_job_compiles(tmp_path):
    def run(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, *arguments], env=environment, input=b"1\ns\n", check=True)
        return sorted(tmp_path.rglob("*.nbc"))

    compiled = run("-m", "bj_gym", "warm-up")
    jobs = runpy.run_path(ROOT / "scripts" / "timing" / "workloads.py")["FIRST_USES"]
    assert compiled
    for name, job in jobs.items():
        assert run(*job) == compiled, name
