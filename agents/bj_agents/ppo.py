"""PPO: sb3-contrib's MaskablePPO, or SB3's stock PPO."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO

from bj_agents.budget import BudgetedEnv, PlaysOnly
from bj_agents.networks import (
    ILLEGAL,
    LEGAL_PLAYS,
    DecaySchedule,
    NetLearner,
    SkipsInfos,
    gumbel_like,
    net_arguments,
    one_hot_best,
)
from bj_agents.settings import PPOSettings
from bj_agents.torch_tools import seeded, torch_threads
from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, STAND
from bj_gym.policy.protocol import State


class LeanPolicy(MaskableActorCriticPolicy):
    """The stock policy's arithmetic, without building three distribution objects per call.

    It reads its masks off the observation, so it also plays legally after a plain `load`.
    Actions run down the first axis: torch's softmax is slow along a short last one.
    """

    action_net: torch.nn.Linear

    def __init__(self, *arguments: Any, bets_end: int | None = None, **options: Any) -> None:
        """`bets_end` is the column after the legal bets, if they are not the last."""
        super().__init__(*arguments, **options)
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
    def learn(self, *arguments: Any, **options: Any) -> Any:
        """The policy needs no masks, and gathering them takes an eighth of the time."""
        options["use_masking"] = False
        return super().learn(*arguments, **options)


def new_model(
    settings: PPOSettings, env: BudgetedEnv, *, mask: bool, gamma: float, clip_range: float = 0.2
) -> PPO | MaskablePPO:
    algorithm, policy = (LeanPPO, LeanPolicy) if mask else (PPO, "MlpPolicy")
    arguments = net_arguments(settings) | {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    if settings.session:
        arguments["bets_end"] = env.encoding.columns("legal_bets").stop
    with seeded(settings.seed):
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
            policy_kwargs=arguments,
            device="cpu",
        )
    return model


@torch.no_grad()
@torch_threads(1)
def actor_probs(model: Any, observations: Array, legal: Array | None, deterministic: bool) -> Array:
    policy = model.policy
    features = policy.features_extractor(torch.tensor(observations))
    logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
    if legal is not None:
        logits += ILLEGAL * (1 - torch.tensor(legal))
    return one_hot_best(logits) if deterministic else np.asarray(logits.double().softmax(dim=1))


class PPOLearner(NetLearner):
    """Learns play at a unit bet; in a session, bets too.

    Much entropy at first keeps rare plays, such as splits, alive.
    """

    model: PPO | MaskablePPO

    def __init__(self, settings: PPOSettings) -> None:
        env: BudgetedEnv
        if settings.task and settings.bets and not settings.session:
            env, steps = PlaysOnly(settings), settings.steps - settings.bet_steps
        else:
            env, steps = BudgetedEnv(settings, bets=bool(settings.session)), settings.steps
        super().__init__(new_model(settings, env, mask=settings.mask, gamma=1), settings, steps)
        self.settings, self._encoding = settings, env.encoding

    def before_update(self, share_left: float) -> None:
        self.model.ent_coef = self.settings.ent_coef * share_left**self.settings.ent_power

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        legal = observations[:, LEGAL_PLAYS]
        if self.settings.session:
            legal = self._encoding.masks_in(observations).astype(np.float32)
        if self.settings.mask:
            return actor_probs(self.model, observations, legal, deterministic), None
        # To the stock PPO, an illegal action is another name for standing.
        probs = actor_probs(self.model, observations, None, deterministic)
        probs[:, STAND] += (probs * (1 - legal)).sum(axis=1)
        return probs * legal, None
