"""PPO: sb3-contrib's MaskablePPO, or SB3's stock PPO."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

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
from bj_agents.vec_env import make_vec_env
from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, STAND
from bj_gym.policy.protocol import State


class LeanPolicy(MaskableActorCriticPolicy):
    """The stock policy's arithmetic, without building three distribution objects per call.

    It reads its masks off the observation, so it also plays legally after a plain `load`.
    Actions run down the first axis: torch's softmax is slow along a short last one.
    """

    action_net: torch.nn.Linear

    def _legal(self, obs: torch.Tensor) -> torch.Tensor:
        bets = obs[:, obs.shape[1] - (self.action_net.out_features - PLAYS) :]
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
    settings: PPOSettings, env: VecEnv, *, mask: bool, gamma: float, clip_range: float = 0.2
) -> PPO | MaskablePPO:
    algorithm, policy = (LeanPPO, LeanPolicy) if mask else (PPO, "MlpPolicy")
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
            policy_kwargs=net_arguments(settings)
            | {"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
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
    """Learns play at a unit bet. Much entropy at first keeps rare plays, such as splits, alive."""

    model: PPO | MaskablePPO

    def __init__(self, settings: PPOSettings) -> None:
        env = make_vec_env(
            settings.n_envs, infos=False, reward=settings.reward, **settings.play_arguments
        )
        super().__init__(
            new_model(settings, env, mask=settings.mask, gamma=1), settings, settings.steps
        )
        self.settings = settings

    def before_update(self, share_left: float) -> None:
        self.model.ent_coef = self.settings.ent_coef * share_left**self.settings.ent_power

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        legal = observations[:, LEGAL_PLAYS]
        if self.settings.mask:
            return actor_probs(self.model, observations, legal, deterministic), None
        # To the stock PPO, an illegal action is another name for standing.
        probs = actor_probs(self.model, observations, None, deterministic)
        probs[:, STAND] += (probs * (1 - legal)).sum(axis=1)
        return probs * legal, None
