"""A recurrent net that learns to bet and play from the cards as they come, by Q-learning.

It meets the game through `gymnasium.make_vec` alone. docs/counting-net.md lists what is built in.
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
from bj_agents.memory.checks import INPUTS, Cell
from bj_agents.memory.learner import Env, ShoeLearner, ShoeSettings
from bj_gym._compiled.records import Array
from bj_gym._inputs.values import number, whole
from bj_gym.actions import HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.policy.protocol import State

_HAND_BITS = 34
MAX_GRAD_NORM = 0.1


@dataclass(frozen=True, kw_only=True)
class RecurrentSettings(ShoeSettings):
    algorithm = "recurrent"

    shoe_features: int = tuned(whole(1, 256), "the number of features that are read from the cell")
    net_arch: tuple[int, ...] = tuned(read_widths, "the widths of the hand's ReLU layers")
    average_fraction: float = tuned(number(0, 1), "the last share of steps to average weights over")


class CountingNet(nn.Module):
    """A memory reads the cards that are shown, and another net says what they mean for the hand.

    The value of a play is the product of the two: the hand's weights for that play, times the
    features of the shoe. Before the deal there is no hand, and the value of standing is the worth
    of the coming round.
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
        """[step, table, feature], of which the first is always 1; and the state after them."""
        outputs, after = self.memory(shown, state)
        return nn.functional.pad(0.2 * self.shoe(outputs), (1, 0), value=1.0), after

    def weights(self, hands: Array) -> tuple[torch.Tensor, torch.Tensor]:
        """[distinct hand, play, feature]; and where each of `hands` is among those."""
        distinct, places = np.unique(hands, return_inverse=True)
        bits = torch.from_numpy(distinct[:, None] >> np.arange(_HAND_BITS) & 1).float()
        return self.hand(bits).view(len(distinct), PLAYS, -1), torch.from_numpy(places)


class Shoes(NamedTuple):
    """Whole shoes as they were played. Arrays are [step, table]."""

    shown: Array
    hands: Array
    plays: Array
    targets: Array
    loss_mask: Array  # whether the step is learned from


class RecurrentLearner(ShoeLearner):
    net: CountingNet

    def __init__(self, settings: RecurrentSettings, memory: Any = None) -> None:
        super().__init__(settings, memory)
        self.settings = settings
        with seeded(settings.seed):
            self.net = CountingNet(settings, self._cell)

    def learn(self, tick: Callable[[], None], log_folder: Path) -> None:
        settings, env = self.settings, self._make_env(self.settings.n_envs)
        rng = np.random.default_rng([settings.seed, self.steps])
        optimizer = torch.optim.Adam(self.net.parameters(), betas=(0.9, 0.99), fused=True)
        mean = MeanWeights(self.net, (1 - settings.average_fraction) * self.total_steps, self.steps)
        with torch_threads(settings.threads):
            while self.steps < self.total_steps:
                mean.swap_in(self.steps)
                tick()
                mean.swap_out()
                progress_remaining = 1 - self.steps / self.total_steps
                optimizer.param_groups[0]["lr"] = settings.learning_rate * progress_remaining
                shoes = self._play_shoes(env, rng)
                for first in range(0, settings.n_envs, settings.batch_size):
                    tables = slice(first, first + settings.batch_size)
                    self._fit(Shoes(*(column[:, tables] for column in shoes)), optimizer)
        mean.swap_in(self.steps)

    def _play_shoes(self, env: Env, rng: np.random.Generator) -> Shoes:
        """One shoe at each table."""
        state, splitting, log = None, np.zeros(env.num_envs, bool), []

        def choose(observations: Array) -> Array:
            nonlocal state, splitting
            legal, hands = self._read_hands(observations)
            shown, is_bet = observations[:, self._layout["shown"]], ~legal[:, STAND]
            values, state = self._net_values(shown, hands, state)
            values, in_split = np.where(legal, values, -np.inf), splitting & ~is_bet
            # Split hands are paid together, so they play their best and teach only their split.
            plays = np.where(in_split, values.argmax(axis=1), self._explore(values, legal, rng))
            log.append((shown, hands, plays, values.max(axis=1), is_bet, in_split))
            splitting = in_split | (plays == SPLIT)
            return plays

        targets, ends = map(np.stack, zip(*self._shoe_steps(env, rng, choose), strict=True))
        shown, hands, plays, best, is_bet, in_split = map(np.stack, zip(*log, strict=True))
        in_shoe = ends.cumsum(axis=0) == ends
        for step in range(len(log) - 2, -1, -1):
            later = np.where(in_split[step + 1], targets[step + 1], best[step + 1])
            goes_on = in_shoe[step + 1] & ~is_bet[step + 1]  # No value passes between rounds.
            targets[step] += np.where(goes_on, later, 0)
        loss_mask = in_shoe & ~in_split
        loss_mask[-1] &= ends[-1]  # The budget may have ended within a round.
        return Shoes(shown, hands, plays, targets.astype(np.float32), loss_mask)

    def _fit(self, shoes: Shoes, optimizer: torch.optim.Optimizer) -> None:
        """One gradient step, back through every card of some shoes."""
        if not shoes.loss_mask.any():
            return
        lessons = torch.from_numpy(np.flatnonzero(shoes.loss_mask))
        features = self.net.features(torch.from_numpy(shoes.shown))[0].flatten(0, 1)
        weights, places = self.net.weights(shoes.hands[shoes.loss_mask])
        played = places * PLAYS + torch.from_numpy(shoes.plays[shoes.loss_mask])
        options = weights.flatten(0, 1).index_select(0, played) * features.index_select(0, lessons)
        targets = torch.from_numpy(shoes.targets[shoes.loss_mask])
        optimizer.zero_grad()
        nn.functional.mse_loss(options.sum(dim=1), targets).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.net.parameters(), MAX_GRAD_NORM)
        optimizer.step()

    def _read_hands(self, observations: Array) -> tuple[Array, Array]:
        """The legal plays; and what the net sees of each hand, as the bits of one number."""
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
        features, after = self.net.features(
            torch.tensor(shown[None]), self._state_layout.unpack(state)
        )
        weights, places = self.net.weights(hands)
        values = (weights.index_select(0, places) * features[0, :, None]).sum(dim=2)
        return values.numpy(), self._state_layout.pack(after)
