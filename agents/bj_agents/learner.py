"""What the training loop and a loaded agent need from a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol

from bj_agents.settings import DQNSettings, PPOSettings, Settings, TabularSettings
from bj_gym._compiled.records import Array
from bj_gym._inputs.extras import require

Tick = Callable[[], None]


class Learner(Protocol):
    file_name: str
    total_steps: int

    @property
    def steps(self) -> int:
        """Steps learned from so far."""

    def learn(self, tick: Tick, log_folder: Path) -> None:
        """Learn until `total_steps`, calling `tick` whenever the state is fit to save."""

    def action_probs(self, observations: Array, deterministic: bool) -> Array:
        """[observation, action] for a batch, with illegal actions at 0."""

    def save(self) -> bytes: ...

    def restore(self, file: BinaryIO) -> None: ...


def new_learners(settings: Settings) -> list[Learner]:
    """The stages of a run, in order: the player, and for PPO with bets, the bettor."""
    if isinstance(settings, TabularSettings):
        from bj_agents.tabular import TabularLearner

        return [TabularLearner(settings)]
    require("train", "stable_baselines3", "sb3_contrib", "tensorboard")
    if isinstance(settings, DQNSettings):
        from bj_agents.dqn import DQNLearner

        return [DQNLearner(settings)]
    assert isinstance(settings, PPOSettings)
    from bj_agents.bettor import BetLearner
    from bj_agents.ppo import PPOLearner

    player = PPOLearner(settings)
    return [player] if settings.bets is None else [player, BetLearner(settings, player)]
