"""What every net's learner needs of torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bj_gym._inputs.errors import InputError


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Small nets gain little from more threads, and crawl when those compete for cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the global generators that torch and SB3 draw from, and then gives them back."""
    before = np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            yield
    finally:
        np.random.set_state(before)  # noqa: NPY002


def check_finite(net: torch.nn.Module) -> None:
    if not all(weights.isfinite().all() for weights in net.parameters()):
        raise InputError("the net's weights are not finite; train with a lower learning_rate")


class MeanWeights:
    """The running mean of a net's weights from one step on; until then, the latest.

    Close plays differ by less than one gradient step's noise. A falling learning rate would calm
    that too, but the net would then owe its choices to the last few steps alone.
    """

    def __init__(self, net: torch.nn.Module, start: float, steps: int) -> None:
        self._weights = [each.data for each in net.parameters()]
        self._means = [each.clone() for each in self._weights]
        self._start, self._steps = start, steps

    def swap_in(self, steps: int) -> None:
        """Count the net's weights for the steps since the last call, and give it the mean."""
        share = min((steps - self._steps) / max(steps - self._start, 1), 1)
        self._steps, self._latest = steps, [each.clone() for each in self._weights]
        for weights, mean in zip(self._weights, self._means, strict=True):
            weights.copy_(mean.lerp_(weights, share))

    def swap_out(self) -> None:
        for weights, latest in zip(self._weights, self._latest, strict=True):
            weights.copy_(latest)
