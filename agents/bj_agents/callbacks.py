"""An SB3 callback that logs exact regret."""

from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from bj_gym._inputs.values import as_int
from bj_gym.evaluation.grading import grade
from bj_gym.rules import RulesSource


class RegretCallback(BaseCallback):
    """Grades the model every `every` steps and at the end, and logs the result under `grade/`.

    `rules` and `env_kwargs` are as in `grade`. `history` holds (steps, regret).
    """

    def __init__(
        self,
        rules: RulesSource | None = None,
        every: int = 100_000,
        env_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.history: list[tuple[int, float]] = []
        self._rules, self._env_kwargs = rules, env_kwargs
        self._every = as_int("every", every, 1, 10**15)

    def _on_training_start(self) -> None:
        self._last = self.model.num_timesteps

    def _on_step(self) -> bool:
        if self.num_timesteps // self._every > self._last // self._every:
            self._grade()
        self._last = self.num_timesteps
        return True

    def _on_training_end(self) -> None:
        self._grade()
        self.logger.dump(self.num_timesteps)

    def _grade(self) -> None:
        result = grade(self.model, self._rules, env_kwargs=self._env_kwargs)
        self.history.append((self.num_timesteps, result.regret))
        for name in ("regret", "ev", "agreement", "weighted_agreement"):
            if hasattr(result, name):
                self.logger.record(f"grade/{name}", getattr(result, name))
