"""Figures over an algorithm's seeds."""

import numpy as np
import pytest

from bj_gym import compare, grade
from bj_gym.evaluation.seeds import over_seeds


def test_the_interval_over_seeds_is_students():
    for count, t in ((2, 12.706), (3, 4.303), (10, 2.262)):
        found = over_seeds(range(count))
        assert found.interval[1] - found.mean == pytest.approx(
            t * np.std(range(count), ddof=1) / count**0.5, rel=1e-3
        )


@pytest.mark.slow
def test_a_list_is_one_algorithms_seeds(cli):
    result = compare({"basic": "basic", "naive": ["mimic", "never-bust"]}, rounds=2000)
    (seeds,) = result.seeds
    assert seeds.entries == ("naive 0", "naive 1")
    assert seeds.regret.each == (grade("mimic").regret, grade("never-bust").regret)
    assert seeds.regret.interval[0] < min(seeds.regret.each)
    assert "naive, 2 seeds" in cli("compare", "basic", "naive=mimic,never-bust", "--rounds", 2000)
