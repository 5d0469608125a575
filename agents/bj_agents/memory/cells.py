"""The built-in memories of `recurrent` and `counter`. A user's own cell has the same form.

`Cell(inputs, units)` takes [step, table, input] and its last state, or None at a shuffle. It
returns [step, table, unit] and its next state, which is a tuple of tensors.
"""

import torch
from torch import Tensor, nn

Tensors = tuple[Tensor, ...]


def _slow_gates(units: int) -> Tensor:
    """Biases under which a sigmoid gate keeps things for 100 to 3,000 steps."""
    return torch.empty(units).uniform_(100, 3000).log()


class LSTM(nn.LSTM):
    """Its gates begin by taking in little, and keeping it long."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units)
        with torch.no_grad():
            gates = self.get_parameter("bias_ih_l0").view(4, units)
            gates[0], gates[1] = -2, _slow_gates(units)
            self.get_parameter("bias_hh_l0").zero_()
            self.get_parameter("weight_hh_l0").mul_(0.1)


class GRU(nn.Module):
    """Its one gate both keeps and takes in, so its outputs are scaled up to an LSTM's size."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units)
        with torch.no_grad():
            self.gru.get_parameter("bias_ih_l0").view(3, units)[1] = _slow_gates(units)
            self.gru.get_parameter("bias_hh_l0").zero_()
            self.gru.get_parameter("weight_hh_l0").mul_(0.1)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        outputs, last = self.gru(shown, state and state[0])
        return 30 * outputs, (last,)


class Diagonal(nn.Module):
    """A diagonal linear recurrence: each unit keeps a learned share of itself, and adds inputs."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read, self.gates = nn.Linear(inputs, units), nn.Parameter(_slow_gates(units))

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        keep, steps = self.gates.sigmoid(), list[Tensor]()
        held = state[0] if state else torch.zeros_like(keep)
        for added in self.read(shown):
            steps.append(held := torch.addcmul(added, keep, held))
        return (0.1 * torch.stack(steps)).tanh(), (held,)


class Sum(nn.Module):
    """The running sum of the cards, which is all that there is to remember."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read = nn.Linear(inputs, units)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        sums = shown.cumsum(dim=0) + (state[0] if state else 0)
        return self.read(0.1 * sums).tanh(), (sums[-1],)


class NoMemory(nn.Module):
    """It sees this step's cards alone."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.read = nn.Linear(inputs, units)

    def forward(self, shown: Tensor, state: Tensors | None) -> tuple[Tensor, Tensors]:
        return self.read(0.1 * shown).tanh(), ()


CELLS = {"lstm": LSTM, "gru": GRU, "diagonal": Diagonal, "sum": Sum, "none": NoMemory}
