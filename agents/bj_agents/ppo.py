"""PPO: sb3-contrib's MaskablePPO, or SB3's stock PPO."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO

from bj_agents.base.settings import (
    RATE,
    STEPS_OR_SHARE,
    STEPS_PER_ROUND,
    SizeError,
    bets_setting,
    check_budget,
    tuned,
)
from bj_agents.base.torch_tools import check_finite, seeded, torch_threads
from bj_agents.networks import ILLEGAL, LEGAL_PLAYS, DecaySchedule, gumbel_like, one_hot_best
from bj_agents.sb3.budget import BudgetedEnv, PlaysOnly
from bj_agents.sb3.learner import (
    MAX_STORED_STEPS,
    NetLearner,
    NetSettings,
    SkipsInfos,
    optimizer_arguments,
)
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, number, one_of, optional, setting, whole
from bj_gym.envs.batch import Outcome
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.env_config import MAX_BANKROLL, MAX_SESSION, UTILITIES, read_config
from bj_gym.observation.encoding import encoding_of
from bj_gym.policy.protocol import State

_MONEY = optional(number(1, MAX_BANKROLL))
_NO_CLIPPING = 100.0
"""Disables clipping: a bet's noise is 100 times its edge, so clipping would penalise large bets."""


@dataclass(frozen=True, kw_only=True)
class PPOSettings(NetSettings):
    algorithm = "ppo"

    bets: tuple[float, ...] | None = bets_setting(None)
    rounds: int | None = setting(None, optional(whole(1, MAX_SESSION)), "the rounds in a session")
    bankroll: float | None = setting(None, _MONEY, "the money that a session starts with")
    goal: float | None = setting(None, _MONEY, "the bankroll that wins a session")
    utility: str = setting("linear", one_of(*UTILITIES), "a session's reward: linear, log or goal")
    mask: bool = setting(True, as_bool, "train MaskablePPO; false trains SB3's stock PPO")
    n_steps: int = tuned(whole(2, 4096), "the number of steps per table in a rollout")
    n_epochs: int = tuned(whole(1, 100), "the number of training passes over each rollout")
    gae_lambda: float = tuned(number(0, 1), "the lambda of generalised advantage estimation")
    ent_coef: float = tuned(number(0, 10), "the initial entropy coefficient, which decays to 0")
    ent_power: float = tuned(number(0, 10), "the exponent of the entropy coefficient's decay")
    bet_steps: int = tuned(
        STEPS_OR_SHARE, "with bets, the part of the budget that trains the betting net"
    )
    bet_learning_rate: float = tuned(RATE, "the betting net's `learning_rate`")
    bet_ent_coef: float = tuned(number(0, 10), "the betting net's `ent_coef`")

    @property
    def has_bet_stage(self) -> bool:
        """Whether a second net learns the bets. In a session, one net learns bets and play."""
        return bool(self.bets and not self.rounds)

    def check_trainable(self) -> None:
        is_session = self.rounds or self.bankroll or self.goal or self.utility != "linear"
        if is_session and not (self.bets and self.rounds and self.bankroll and self.mask):
            raise InputError("a session needs masks, bets, a bankroll and rounds; set all four")
        super().check_trainable()
        rollout, sizes = self.n_envs * self.n_steps, ("n_envs", "n_steps")
        if rollout > MAX_STORED_STEPS:
            raise SizeError(f"n_envs x n_steps may be at most {MAX_STORED_STEPS:,}", *sizes)
        check_budget(self.steps, rollout, "a rollout of n_envs x n_steps", *sizes)
        if self.has_bet_stage:
            if self.bet_steps >= self.steps:
                raise InputError("bet_steps is a part of steps, so it must be less than steps")
            shorter = min(self.bet_steps, self.steps - self.bet_steps)
            subject = "in each stage (bet_steps, and the rest of steps), one rollout"
            check_budget(shorter, STEPS_PER_ROUND * rollout, subject, *sizes)
        self._check_memory(batch_size=min(self.batch_size, rollout), n_envs=self.n_envs)
        if rollout % self.batch_size == 1 and (self.mask or self.bets):
            cause = "leaves a last batch of one step, whose advantage cannot be normalised"
            message = f"n_envs x n_steps is {rollout}, which {cause}; change batch_size"
            raise SizeError(message, "batch_size", *sizes)


class LeanPolicy(MaskableActorCriticPolicy):
    """A faster `MaskableActorCriticPolicy`, which builds no distribution objects per call.

    It reads the action mask from the observation, so it also plays legally after a plain `load`.
    Logits have shape [action, batch], because torch's softmax is slow along a short last axis.
    """

    action_net: torch.nn.Linear

    def __init__(self, *args: Any, bets_end: int | None = None, **kwargs: Any) -> None:
        """`bets_end` is the column after the legal bets. In older stored models, they come last."""
        super().__init__(*args, **kwargs)
        self._bets_end = bets_end

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"bets_end": self._bets_end}

    def _legal(self, obs: torch.Tensor) -> torch.Tensor:
        end = self._bets_end or obs.shape[1]
        bets = obs[:, end - (self.action_net.out_features - PLAYS) : end]
        return torch.cat([obs[:, LEGAL_PLAYS], bets], dim=1)

    def _evaluate(self, obs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        actor, critic = self.mlp_extractor(self.features_extractor(obs))
        logits = torch.addmm(self.action_net.bias[:, None], self.action_net.weight, actor.T)
        logits = logits + ILLEGAL * (1 - self._legal(obs).T)
        return self.value_net(critic), logits.log_softmax(dim=0)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        if action_masks is None:
            action_masks = self._legal(obs).cpu().numpy() > 0
        return super().get_distribution(obs, action_masks)

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        values, log_probs = self._evaluate(obs)
        scores = log_probs if deterministic else log_probs + gumbel_like(log_probs)
        best = scores.detach().cpu().numpy().argmax(axis=0)  # numpy's is several times quicker
        actions = torch.from_numpy(best).to(scores.device)
        return actions, values, log_probs.gather(0, actions[None])[0]

    def evaluate_actions(self, obs: Any, actions: torch.Tensor, action_masks: Any = None) -> Any:
        values, log_probs = self._evaluate(obs)
        entropy = -(log_probs.clamp_min(-80).exp() * log_probs.clamp_min(-80)).sum(dim=0)
        return values, log_probs.gather(0, actions[None])[0], entropy


class LeanPPO(SkipsInfos, MaskablePPO):
    def learn(self, *args: Any, **kwargs: Any) -> Any:
        """Train without gathering masks, which are unused and take an eighth of the time."""
        kwargs["use_masking"] = False
        return super().learn(*args, **kwargs)


def new_model(
    settings: PPOSettings,
    env: BudgetedEnv,
    trains: bool,
    *,
    mask: bool,
    gamma: float,
    clip_range: float = 0.2,
) -> PPO | MaskablePPO:
    algorithm, policy = (LeanPPO, LeanPolicy) if mask else (PPO, "MlpPolicy")
    policy_kwargs = settings.policy_kwargs | optimizer_arguments(trains, eps=1e-5)
    if env.action_space != Discrete(PLAYS):
        policy_kwargs["bets_end"] = env.encoding.columns("legal_bets").stop
    # Orthogonal initialisation rounds differently for each thread count, so that count is fixed.
    with seeded(settings.seed), torch_threads(2):
        model: PPO | MaskablePPO = algorithm(
            policy,  # type: ignore[arg-type]
            env,
            learning_rate=DecaySchedule(settings.learning_rate, settings.rate_power),
            n_steps=settings.n_steps,
            batch_size=min(settings.batch_size, settings.n_steps * settings.n_envs),
            n_epochs=settings.n_epochs,
            gamma=gamma,
            clip_range=clip_range,
            gae_lambda=settings.gae_lambda,
            policy_kwargs=policy_kwargs,
            device="cpu",
        )
    return model


@torch.no_grad()
@torch_threads(1)
def actor_probs(model: Any, observations: Array, legal: Array | None, deterministic: bool) -> Array:
    policy = model.policy
    features = policy.features_extractor(torch.tensor(observations))
    logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
    if logits.isnan().any():
        check_finite(policy)
    if legal is not None:
        logits += ILLEGAL * (1 - torch.tensor(legal))
    return one_hot_best(logits) if deterministic else np.asarray(logits.double().softmax(dim=1))


class PPOLearner(NetLearner):
    """Learns to play hands at a unit bet. In a session, it also learns the bets.

    The entropy bonus starts high, so that rare actions such as splits are still explored.
    """

    model: PPO | MaskablePPO

    def __init__(self, settings: PPOSettings, trains: bool) -> None:
        env: BudgetedEnv
        if settings.has_bet_stage:
            env = PlaysOnly(settings.env_config, settings.n_envs, read_config(settings.play_kwargs))
            steps = settings.steps - settings.bet_steps
        else:
            env, steps = BudgetedEnv(settings.env_config, settings.n_envs), settings.steps
        model = new_model(settings, env, trains, mask=settings.mask, gamma=1)
        super().__init__(model, settings, steps)
        self.settings = settings
        self._encoding = env.play_encoding if isinstance(env, PlaysOnly) else env.encoding

    def before_update(self, progress_remaining: float) -> None:
        self.model.ent_coef = self.settings.ent_coef * progress_remaining**self.settings.ent_power

    @torch.no_grad()
    @torch_threads(1)
    def values(self, observations: Array) -> Array:
        return np.asarray(self.model.policy.predict_values(torch.tensor(observations))[:, 0])

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        legal = self._encoding.masks_in(observations).astype(np.float32)
        if self.settings.mask:
            return actor_probs(self.model, observations, legal, deterministic), None
        # The env treats stock PPO's illegal actions as standing.
        probs = actor_probs(self.model, observations, None, deterministic)
        probs[:, STAND] += (probs * (1 - legal)).sum(axis=1)
        return probs * legal, None


class BetsOnly(BudgetedEnv):
    """The betting env with one step per round: the agent bets, and `player` plays the hand."""

    def __init__(self, settings: PPOSettings, player: PPOLearner) -> None:
        super().__init__(settings.env_config, settings.n_envs)
        self._player = player
        self.play_columns = self.encoding.columns_of(encoding_of(read_config(settings.play_kwargs)))

    def _play(self, actions: Array) -> Outcome:
        outcome = super()._play(actions)
        rewards, done = outcome.rewards, outcome.done
        while (playing := ~done & (outcome.info["action_mask"][:, STAND] > 0)).any():
            if self.is_exhausted:
                break
            hands = outcome.observations[playing].take(self.play_columns, 1)
            probs, _ = self._player.action_probs(hands, None, True)
            outcome = self._play_some(probs.argmax(axis=1), playing)
            rewards += outcome.rewards
            done = done | playing & outcome.done
        return outcome._replace(rewards=rewards, done=done)


class BetLearner(NetLearner):
    """A second net that learns to bet, while the already trained player plays the hands.

    One net for both would converge to the minimum bet, since every bet loses while play is poor.
    """

    file_name = "bettor.zip"

    def __init__(self, settings: PPOSettings, player: PPOLearner, trains: bool) -> None:
        env = BetsOnly(settings, player)
        bet_settings = replace(settings, learning_rate=settings.bet_learning_rate)
        model = new_model(bet_settings, env, trains, mask=True, gamma=0, clip_range=_NO_CLIPPING)
        super().__init__(model, settings, settings.bet_steps)
        self.settings, self._player, self._play_columns = settings, player, env.play_columns
        self._encoding = env.encoding

    def before_update(self, progress_remaining: float) -> None:
        self.model.ent_coef = self.settings.bet_ent_coef * progress_remaining  # type: ignore[attr-defined]

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        """Return probabilities in the betting env: bets from this net, plays from the player."""
        legal = self._encoding.masks_in(observations).astype(np.float32)
        betting = legal[:, STAND] == 0
        probs = np.zeros(legal.shape)
        probs[betting] = actor_probs(
            self.model, observations[betting], legal[betting], deterministic
        )
        hands = observations[~betting].take(self._play_columns, 1)
        probs[~betting, :PLAYS] = self._player.action_probs(hands, None, deterministic)[0]
        return probs, None
