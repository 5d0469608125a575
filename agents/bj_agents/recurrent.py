"""A recurrent net that learns to bet and play from the cards as they come, by Q-learning.

It meets the game through `gymnasium.make_vec` alone. docs/counting-net.md lists what is built in.
"""

import io
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import gymnasium
import numpy as np
import torch
from torch import nn

from bj_agents.settings import RecurrentSettings
from bj_agents.torch_tools import MeanWeights, check_finite, seeded, torch_threads
from bj_gym._compiled.records import Array
from bj_gym.actions import HIT, INSURANCE, PLAYS, SPLIT, STAND, SURRENDER
from bj_gym.policy.protocol import State

_HAND_BITS = 34
_LONGEST_GRADIENT = 0.1


class CountingNet(nn.Module):
    """An LSTM reads the cards that are shown, and another net says what they mean for the hand.

    The value of a play is the product of the two: the hand's weights for that play, times the
    features of the shoe. Before the deal there is no hand, and the value of standing is the worth
    of the coming round.
    """

    def __init__(self, settings: RecurrentSettings) -> None:
        super().__init__()
        units = settings.memory_units
        self.memory = nn.LSTM(10, units)
        self.shoe = nn.Linear(units, settings.shoe_features)
        widths, layers = [_HAND_BITS, *settings.net_arch], list[nn.Module]()
        for inputs, outputs in pairwise(widths):
            layers += [nn.Linear(inputs, outputs), nn.ReLU()]
        last = nn.Linear(widths[-1], PLAYS * (1 + settings.shoe_features))
        self.hand = nn.Sequential(*layers, last)
        with torch.no_grad():  # The gates begin by taking in little, and forgetting slowly.
            gates = self.memory.get_parameter("bias_ih_l0").view(4, units)
            gates[0], gates[1] = -2, torch.empty(units).uniform_(100, 3000).log()
            self.memory.get_parameter("bias_hh_l0").zero_()
            self.memory.get_parameter("weight_hh_l0").mul_(0.1)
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
    is_lesson: Array  # whether the step is learned from


class RecurrentLearner:
    file_name = "model.npz"
    policy_table = None

    def __init__(self, settings: RecurrentSettings) -> None:
        self.settings, self.total_steps, self.steps = settings, settings.steps, 0
        self._layout = self._make_env(1).unwrapped.layout  # type: ignore[attr-defined]
        self._bets = np.array(settings.bets)
        with seeded(settings.seed):
            self.net = CountingNet(settings)

    @property
    def env_steps(self) -> int:
        return self.steps

    def _make_env(self, tables: int) -> gymnasium.vector.VectorEnv[Array, Array, Array]:
        arguments: dict[str, Any] = self.settings.env_kwargs | {"reward": self.settings.reward}
        return gymnasium.make_vec("CasinoBlackjackBetting-v0", tables, **arguments)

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
                share_left = 1 - self.steps / self.total_steps
                optimizer.param_groups[0]["lr"] = settings.learning_rate * share_left
                shoes = self._play_shoes(env, rng)
                for first in range(0, settings.n_envs, settings.batch_size):
                    tables = slice(first, first + settings.batch_size)
                    self._fit(Shoes(*(column[:, tables] for column in shoes)), optimizer)
        mean.swap_in(self.steps)

    def _play_shoes(
        self, env: gymnasium.vector.VectorEnv[Array, Array, Array], rng: np.random.Generator
    ) -> Shoes:
        """One shoe at each table, always at the smallest bet: a round's worth is in proportion."""
        observations, _ = env.reset(seed=int(rng.integers(2**63)))
        in_shoe, in_split = np.ones(env.num_envs, bool), np.zeros(env.num_envs, bool)
        state, log = None, []
        while in_shoe.any():
            legal, hands = self._read_hands(observations)
            shown, is_bet = observations[:, self._layout["shown"]], ~legal[:, STAND]
            values, state = self._values(shown, hands, state)
            values = np.where(legal, values, -np.inf)
            in_split &= ~is_bet
            # Split hands are paid together, so they play their best and teach only their split.
            plays = np.where(in_split, values.argmax(axis=1), self._explore(values, legal, rng))
            actions = np.where(is_bet, PLAYS + self._bets.argmin(), plays)
            observations, rewards, ends, _, _ = env.step(actions)
            self.steps += env.num_envs
            rewards = rewards / self._bets.min()
            best = values.max(axis=1)
            log.append((shown, hands, plays, rewards, best, is_bet, in_split, in_shoe))
            in_split, in_shoe = in_split | (plays == SPLIT), in_shoe & ~ends
        shown, hands, plays, targets, best, is_bet, in_split, in_shoe = map(
            np.stack, zip(*log, strict=True)
        )
        for step in range(len(log) - 2, -1, -1):
            later = np.where(in_split[step + 1], targets[step + 1], best[step + 1])
            goes_on = in_shoe[step + 1] & ~is_bet[step + 1]  # No value passes between rounds.
            targets[step] += np.where(goes_on, later, 0)
        return Shoes(shown, hands, plays, targets.astype(np.float32), in_shoe & ~in_split)

    def _explore(self, values: Array, legal: Array, rng: np.random.Generator) -> Array:
        """Mostly a draw from a softmax of the values, so that close plays get most trials."""
        noise = -np.log(rng.standard_exponential(values.shape, np.float32) + 1e-30)
        at_random = rng.random((len(values), 1)) < self.settings.epsilon
        scores = np.where(legal & at_random, 0, values / self.settings.exploration_temperature)
        return np.asarray((scores + noise).argmax(axis=1))

    def _fit(self, shoes: Shoes, optimizer: torch.optim.Optimizer) -> None:
        """One gradient step, back through every card of some shoes."""
        lessons = torch.from_numpy(np.flatnonzero(shoes.is_lesson))
        features = self.net.features(torch.from_numpy(shoes.shown))[0].flatten(0, 1)
        weights, places = self.net.weights(shoes.hands[shoes.is_lesson])
        played = places * PLAYS + torch.from_numpy(shoes.plays[shoes.is_lesson])
        terms = weights.flatten(0, 1).index_select(0, played) * features.index_select(0, lessons)
        targets = torch.from_numpy(shoes.targets[shoes.is_lesson])
        optimizer.zero_grad()
        nn.functional.mse_loss(terms.sum(dim=1), targets).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.net.parameters(), _LONGEST_GRADIENT)
        optimizer.step()

    def _read_hands(self, observations: Array) -> tuple[Array, Array]:
        """The legal plays; and what the net sees of each hand, as the bits of one number."""
        layout = self._layout
        legal = observations[:, layout["legal_plays"]] > 0
        bits = [observations[:, layout[name]] for name in ("total", "soft", "pair", "up_card")]
        has_drawn = observations[:, layout["cards"]] > 0.25
        is_offer = legal[:, SURRENDER] & ~legal[:, HIT]  # of early surrender
        has_no_choice = legal[:, STAND] & ~legal[:, HIT] & ~legal[:, INSURANCE] & ~is_offer
        bits += [has_drawn, legal[:, INSURANCE], is_offer, has_no_choice]
        return legal, (np.column_stack(bits) @ 2.0 ** np.arange(_HAND_BITS)).astype(np.int64)

    @torch.no_grad()
    def _values(self, shown: Array, hands: Array, state: State) -> tuple[Array, State]:
        """[table, play], after one more step."""
        before = None if state is None else tuple(torch.from_numpy(part) for part in state)
        features, after = self.net.features(torch.tensor(shown[None]), before)
        weights, places = self.net.weights(hands)
        values = (weights.index_select(0, places) * features[0, :, None]).sum(dim=2)
        return values.numpy(), tuple(part.numpy() for part in after)

    @torch_threads(1)
    def worth(self, observations: Array, state: State) -> tuple[Array, State]:
        """What a unit bet on the next round wins, after the cards in these observations."""
        no_hands = np.zeros(len(observations), np.int64)
        values, state = self._values(observations[:, self._layout["shown"]], no_hands, state)
        return values[:, STAND], state

    @torch_threads(1)
    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        legal, hands = self._read_hands(observations)
        values, state = self._values(observations[:, self._layout["shown"]], hands, state)
        bets = np.where(values[:, STAND] > 0, self._bets.argmax(), self._bets.argmin())
        plays = np.where(legal, values, -np.inf).argmax(axis=1)
        actions = np.where(legal[:, STAND], plays, PLAYS + bets)
        return np.eye(PLAYS + len(self._bets))[actions], state

    def save(self) -> bytes:
        check_finite(self.net)
        file = io.BytesIO()
        weights = {name: each.numpy() for name, each in self.net.state_dict().items()}
        np.savez_compressed(file, steps=self.steps, **weights)
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        with np.load(file) as stored:
            names = self.net.state_dict()
            self.net.load_state_dict({name: torch.from_numpy(stored[name]) for name in names})
            self.steps = int(stored["steps"])
        check_finite(self.net)
