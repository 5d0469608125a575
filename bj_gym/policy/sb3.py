"""A Stable-Baselines3 model, or its policy network alone."""

from typing import Any

from bj_gym.observation.encoding import Observation
from bj_gym.policy.predictor import PredictorAdapter
from bj_gym.policy.protocol import Answer, Question


def is_sb3(source: object) -> bool:
    return hasattr(getattr(source, "policy", source), "obs_to_tensor")


class SB3Adapter(PredictorAdapter):
    def answer(self, observations: Observation, question: Question) -> Answer:
        masks = self._masks(observations, question)
        net: Any = getattr(self._policy, "policy", self._policy)
        if question.deterministic or hasattr(net, "lstm_actor"):
            return self._predict(observations, question, masks)
        if not hasattr(net, "get_distribution"):  # A Q-network has no chances but its exploring.
            return self._predict(observations, question._replace(deterministic=True), masks)
        found = net.get_distribution(net.obs_to_tensor(observations)[0], **masks)
        return found.distribution.probs.detach().cpu().numpy(), None
