"""The built-in recurrent cells of `recurrent` and `counter`. A custom cell has the same form.

`Cell(inputs, units)` is called with [step, table, input] and its previous state, or None after a
shuffle. It returns [step, table, unit] and its next state, which is a tuple of tensors.
"""

import torch
from torch import Tensor, nn

Tensors = tuple[Tensor, ...]


def _long_memory_biases(units: int) -> Tensor:
    """Return forget-gate biases with time constants of 100 to 3,000 steps."""
    return torch.empty(units).uniform_(100, 3000).log()


class LSTM(nn.LSTM):
    """An LSTM that starts with a nearly closed input gate and a long memory."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units)
        with torch.no_grad():
            gates = self.get_parameter("bias_ih_l0").view(4, units)
            gates[0], gates[1] = -2, _long_memory_biases(units)
            self.get_parameter("bias_hh_l0").zero_()
            self.get_parameter("weight_hh_l0").mul_(0.1)


class GRU(nn.Module):
    """A GRU with scaled-up outputs, since a long memory makes its update gate admit very little."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units)
        with torch.no_grad():
            self.gru.get_parameter("bias_ih_l0").view(3, units)[1] = _long_memory_biases(units)
            self.gru.get_parameter("bias_hh_l0").zero_()
            self.gru.get_parameter("weight_hh_l0").mul_(0.1)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        outputs, last = self.gru(shown, state and state[0])
        return 30 * outputs, (last,)


class Diagonal(nn.Module):
    """A diagonal linear recurrence: each unit decays at a learned rate, and adds its input."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read, self.gates = nn.Linear(inputs, units), nn.Parameter(_long_memory_biases(units))

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        decay, steps = self.gates.sigmoid(), list[Tensor]()
        hidden = state[0] if state else torch.zeros_like(decay)
        for update in self.read(shown):
            steps.append(hidden := torch.addcmul(update, decay, hidden))
        return (0.1 * torch.stack(steps)).tanh(), (hidden,)


class Sum(nn.Module):
    """The running sum of the cards, which is a sufficient statistic for the shoe."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read = nn.Linear(inputs, units)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        sums = shown.cumsum(dim=0) + (state[0] if state else 0)
        return self.read(0.1 * sums).tanh(), (sums[-1],)


class NoMemory(nn.Module):
    """A baseline without memory, which sees only the current step's cards."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read = nn.Linear(inputs, units)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        return self.read(0.1 * shown).tanh(), ()


CELLS = {"lstm": LSTM, "gru": GRU, "diagonal": Diagonal, "sum": Sum, "none": NoMemory}
