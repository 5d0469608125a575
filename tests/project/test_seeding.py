import gymnasium as gym
import numpy as np
import torch
from conftest import pytest_runtest_call

import bj_gym  # noqa: F401


def test_what_a_test_leaves_unseeded_is_the_same_on_every_run(request):
    def draws():
        cards = [gym.make("CasinoBlackjack-v0").reset()[0].tolist() for _ in range(5)]
        return cards, np.random.default_rng().random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002

    first, second = draws(), draws()
    pytest_runtest_call(request.node)
    assert draws() == first != second
