"""A Stable-Baselines3 model, or its policy network alone."""

from pathlib import Path
from typing import Any

import gymnasium

from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.predictor import PredictorAdapter
from bj_gym.policy.protocol import Answer, Question


def is_sb3(source: object) -> bool:
    return hasattr(getattr(source, "policy", source), "obs_to_tensor")


def load_zip(path: Path) -> "SB3Adapter":
    """The policy in a saved model of any algorithm. This runs the pickled code in the file."""
    require("train", "stable_baselines3")
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data, weights, _ = load_from_zip_file(path, device="cpu")
        assert data, "it has no data"
        both = data["observation_space"], data["action_space"]
        net = data["policy_class"](*both, lambda _: 0.0, **data["policy_kwargs"])
        net.load_state_dict(weights["policy"])
    except Exception as error:  # zip, pickle and torch each fail in their own way
        raise InputError(
            f"cannot read {path} as an SB3 model: {' '.join(str(error).split())[:160]}"
        ) from None
    adapter = SB3Adapter(net, data.get("_last_obs"))
    adapter.name = path.stem
    return adapter


class SB3Adapter(PredictorAdapter):
    """A model that holds an env is given that env's observations, as its wrappers pass them on."""

    def __init__(self, model: Any, last_observations: Observation = None) -> None:
        super().__init__(model)
        self._env = getattr(model, "env", None)
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        self._last = getattr(model, "_last_obs", last_observations)

    @property
    def env_kwargs(self) -> dict[str, Any]:
        if self._env is None or not self._env.has_attr("env_kwargs"):
            return super().env_kwargs
        first, *others = self._env.get_attr("env_kwargs")
        if any(other != first for other in others):
            raise InputError(f"the envs of {self.name} differ; give model.policy, and env_kwargs")
        return dict(first)

    def check(self, encoding: Encoding) -> None:
        super().check(encoding)
        if self._env is not None:
            self._check_wrappers()
        if (
            self._normalizer is None
            and self._last is not None
            and not encoding.could_give(self._last)
        ):
            raise InputError(
                f"{self.name} was trained on observations that a wrapper had changed; if that was "
                "VecNormalize, load the model with env=VecNormalize.load(...), and give that"
            )

    def _check_wrappers(self) -> None:
        for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper):
            if any(self._env.env_is_wrapped(kind)):  # type: ignore[union-attr]
                raise InputError(
                    f"the env of {self.name} has an {kind.__name__}, which cannot be followed; "
                    "give a function that does the same and then calls the model"
                )

    def answer(self, observations: Observation, question: Question) -> Answer:
        masks = self._masks(observations, question)
        if self._normalizer is not None:
            observations = self._normalizer.normalize_obs(observations)
        net: Any = getattr(self._policy, "policy", self._policy)
        if question.deterministic or hasattr(net, "lstm_actor"):
            return self._predict(observations, question, masks)
        if not hasattr(net, "get_distribution"):  # A Q-network has no chances but its exploring.
            return self._predict(observations, question._replace(deterministic=True), masks)
        found = net.get_distribution(net.obs_to_tensor(observations)[0], **masks)
        return found.distribution.probs.detach().cpu().numpy(), None
