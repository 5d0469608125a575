"""A recurrent net that learns by Q-learning to bet and play from the cards as they are dealt.

The learner uses only `gymnasium.make_vec`. docs/counting-net.md lists its built-in assumptions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from bj_agents.base.settings import read_widths, tuned
from bj_agents.base.torch_tools import MeanWeights, seeded, torch_threads
from bj_agents.recurrence.base_learner import Env, ShoeLearner, ShoeSettings
from bj_agents.recurrence.checks import INPUTS, Cell
from bj_gym._compiled.records import Array
from bj_gym._inputs.values import number, whole
from bj_gym.game.actions import HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.policy.protocol import State

_HAND_BITS = 34
MAX_GRAD_NORM = 0.1


@dataclass(frozen=True, kw_only=True)
class RecurrentSettings(ShoeSettings):
    algorithm = "recurrent"

    shoe_features: int = tuned(whole(1, 256), "the number of features read from the cell's output")
    net_arch: tuple[int, ...] = tuned(read_widths, "the hidden layer widths of the hand's net")
    average_fraction: float = tuned(number(0, 1), "the final share of steps with weight averaging")


class CountingNet(nn.Module):
    """A recurrent cell that encodes the shoe, and an MLP that encodes the hand.

    A play's Q-value is the dot product of the shoe's features and the MLP's weights for that play.
    Before the deal there is no hand, and the Q-value of standing is the value of the next round.
    """

    def __init__(self, settings: RecurrentSettings, cell: Cell) -> None:
        super().__init__()
        units = settings.memory_units
        self.memory = cell(INPUTS, units)
        self.shoe = nn.Linear(units, settings.shoe_features)
        widths, layers = [_HAND_BITS, *settings.net_arch], list[nn.Module]()
        for inputs, outputs in pairwise(widths):
            layers += [nn.Linear(inputs, outputs), nn.ReLU()]
        last = nn.Linear(widths[-1], PLAYS * (1 + settings.shoe_features))
        self.hand = nn.Sequential(*layers, last)
        with torch.no_grad():
            last.weight.mul_(0.1)
            last.bias.mul_(0.1)

    def features(
        self, shown: torch.Tensor, state: tuple[torch.Tensor, ...] | None = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """Return shoe features [step, table, feature], the first always 1, and the next state."""
        outputs, next_state = self.memory(shown, state)
        return nn.functional.pad(0.2 * self.shoe(outputs), (1, 0), value=1.0), next_state

    def weights(self, hands: Array) -> tuple[torch.Tensor, torch.Tensor]:
        """Return weights [distinct hand, play, feature], and each hand's index into them."""
        distinct, inverse = np.unique(hands, return_inverse=True)
        bits = torch.from_numpy(distinct[:, None] >> np.arange(_HAND_BITS) & 1).float()
        return self.hand(bits).view(len(distinct), PLAYS, -1), torch.from_numpy(inverse)


class Rollout(NamedTuple):
    """One shoe played at each table. Arrays have shape [step, table]."""

    shown: Array
    hands: Array
    plays: Array
    targets: Array
    loss_mask: Array  # whether the step counts in the loss


class RecurrentLearner(ShoeLearner):
    net: CountingNet

    def __init__(self, settings: RecurrentSettings, memory: Any = None) -> None:
        super().__init__(settings, memory)
        self.settings = settings
        with seeded(settings.seed):
            self.net = CountingNet(settings, self._cell)

    def learn(self, callback: Callable[[], None], log_folder: Path) -> None:
        settings, env = self.settings, self._make_env(self.settings.n_envs)
        rng = np.random.default_rng([settings.seed, self.steps])
        optimizer = torch.optim.Adam(self.net.parameters(), betas=(0.9, 0.99), fused=True)
        mean = MeanWeights(self.net, (1 - settings.average_fraction) * self.total_steps, self.steps)
        with torch_threads(settings.threads):
            while self.steps < self.total_steps:
                mean.swap_in(self.steps)
                callback()
                mean.swap_out()
                progress_remaining = 1 - self.steps / self.total_steps
                optimizer.param_groups[0]["lr"] = settings.learning_rate * progress_remaining
                rollout = self._collect_rollout(env, rng)
                for first in range(0, settings.n_envs, settings.batch_size):
                    tables = slice(first, first + settings.batch_size)
                    self._fit(Rollout(*(column[:, tables] for column in rollout)), optimizer)
        mean.swap_in(self.steps)

    def _collect_rollout(self, env: Env, rng: np.random.Generator) -> Rollout:
        """Play one shoe at each table, and compute the Q-learning targets."""
        state, splitting, history = None, np.zeros(env.num_envs, bool), []

        def choose(observations: Array) -> Array:
            nonlocal state, splitting
            legal, hands = self._read_hands(observations)
            shown, is_bet = observations[:, self._layout["shown"]], ~legal[:, STAND]
            values, state = self._net_values(shown, hands, state)
            values, in_split = np.where(legal, values, -np.inf), splitting & ~is_bet
            # Split hands are paid together, so they act greedily and train only the split itself.
            plays = np.where(in_split, values.argmax(axis=1), self._explore(values, legal, rng))
            history.append((shown, hands, plays, values.max(axis=1), is_bet, in_split))
            splitting = in_split | (plays == SPLIT)
            return plays

        targets, dones = map(np.stack, zip(*self._shoe_steps(env, rng, choose), strict=True))
        shown, hands, plays, best, is_bet, in_split = map(np.stack, zip(*history, strict=True))
        in_shoe = dones.cumsum(axis=0) == dones
        for step in range(len(history) - 2, -1, -1):
            next_value = np.where(in_split[step + 1], targets[step + 1], best[step + 1])
            continues = in_shoe[step + 1] & ~is_bet[step + 1]  # Never bootstrap across rounds.
            targets[step] += np.where(continues, next_value, 0)
        loss_mask = in_shoe & ~in_split
        loss_mask[-1] &= dones[-1]  # The budget may have ended within a round.
        return Rollout(shown, hands, plays, targets.astype(np.float32), loss_mask)

    def _fit(self, rollout: Rollout, optimizer: torch.optim.Optimizer) -> None:
        """Take one gradient step, backpropagating through whole shoes."""
        if not rollout.loss_mask.any():
            return
        rows = torch.from_numpy(np.flatnonzero(rollout.loss_mask))
        features = self.net.features(torch.from_numpy(rollout.shown))[0].flatten(0, 1)
        weights, inverse = self.net.weights(rollout.hands[rollout.loss_mask])
        played = inverse * PLAYS + torch.from_numpy(rollout.plays[rollout.loss_mask])
        products = weights.flatten(0, 1).index_select(0, played) * features.index_select(0, rows)
        targets = torch.from_numpy(rollout.targets[rollout.loss_mask])
        optimizer.zero_grad()
        nn.functional.mse_loss(products.sum(dim=1), targets).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.net.parameters(), MAX_GRAD_NORM)
        optimizer.step()

    def _read_hands(self, observations: Array) -> tuple[Array, Array]:
        """Return the mask of legal plays, and each hand's input bits packed into one integer."""
        layout, legal = self._layout, self._legal(observations)
        bits = [observations[:, layout[name]] for name in ("total", "soft", "pair", "up_card")]
        has_drawn = observations[:, layout["cards"]] > 0.25
        is_offer = legal[:, SURRENDER] & ~legal[:, HIT]  # of early surrender
        has_no_choice = legal[:, STAND] & ~legal[:, HIT] & ~legal[:, INSURANCE] & ~is_offer
        bits += [has_drawn, legal[:, INSURANCE], is_offer, has_no_choice]
        return legal, (np.column_stack(bits) @ 2.0 ** np.arange(_HAND_BITS)).astype(np.int64)

    def _values(self, observations: Array, state: State) -> tuple[Array, State]:
        _, hands = self._read_hands(observations)
        return self._net_values(observations[:, self._layout["shown"]], hands, state)

    @torch.no_grad()
    def _net_values(self, shown: Array, hands: Array, state: State) -> tuple[Array, State]:
        features, next_state = self.net.features(
            torch.tensor(shown[None]), self._state_layout.unpack(state)
        )
        weights, inverse = self.net.weights(hands)
        values = (weights.index_select(0, inverse) * features[0, :, None]).sum(dim=2)
        return values.numpy(), self._state_layout.pack(next_state)
