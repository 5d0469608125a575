"""Torch helpers for the neural learners: threads, seeding and weight averaging."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import torch_defaults


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run our own nets, with torch's usual defaults and on `count` threads.

    Small nets crawl when threads compete for cores.
    """
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with torch_defaults():
            yield
    finally:
        torch.set_num_threads(previous)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that torch and SB3 use, and restore their states on exit."""
    previous = np.random.get_state()  # noqa: NPY002
    try:
        with torch_defaults(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            yield
    finally:
        np.random.set_state(previous)  # noqa: NPY002


def check_finite(net: torch.nn.Module) -> None:
    if not all(weights.isfinite().all() for weights in net.parameters()):
        raise InputError("the net's weights are not finite; train with a lower learning_rate")


class MeanWeights:
    """A running mean of a net's weights from step `start` on. Before that, the latest weights.

    The values of close actions differ by less than one gradient step's noise. A decaying learning
    rate also damps that noise, but then the last few steps alone decide the policy.
    """

    def __init__(self, net: torch.nn.Module, start: float, steps: int) -> None:
        self._weights = [tensor.data for tensor in net.parameters()]
        self._means = [tensor.clone() for tensor in self._weights]
        self._start, self._steps = start, steps

    def swap_in(self, steps: int) -> None:
        """Update the mean, weighted by the steps since the last call, and load it into the net."""
        fraction = min((steps - self._steps) / max(steps - self._start, 1), 1)
        self._steps, self._latest = steps, [tensor.clone() for tensor in self._weights]
        for weights, mean in zip(self._weights, self._means, strict=True):
            weights.copy_(mean.lerp_(weights, fraction))

    def swap_out(self) -> None:
        for weights, latest in zip(self._weights, self._latest, strict=True):
            weights.copy_(latest)
