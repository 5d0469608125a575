"""A trained agent from a run folder, which knows what it was trained to read."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from bj_gym._inputs.errors import InputError
from bj_gym.charts.table import PolicyTable
from bj_gym.config import EnvConfig
from bj_gym.policy.bound import BoundPolicy, name_of
from bj_gym.policy.predictor import from_predictor
from bj_gym.policy.protocol import Policy
from bj_gym.policy.viewing import from_table

SHAPING = "observation", "count", "composition", "show_cards", "observe_rules", "bets"
"""The env arguments that give an observation its columns, and the columns their meaning."""


@runtime_checkable
class TrainedAgent(Policy, Protocol):
    env_kwargs: dict[str, Any]
    config: EnvConfig

    @property
    def training(self) -> dict[str, Any]: ...

    @property
    def policy_table(self) -> PolicyTable | None: ...


def from_run(agent: TrainedAgent, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    for name in SHAPING:
        own, asked = agent.config.kwargs.get(name), config.kwargs.get(name)
        if own != asked:
            raise InputError(
                f"this agent was trained with {name}={own!r}, not {asked!r}; "
                "leave env_kwargs out, or pass agent.env_kwargs"
            )
    if agent.policy_table:
        policy = from_table(agent.policy_table, name_of(agent), config)
    else:
        policy = from_predictor(agent, config, deterministic)
    return replace(policy, run=agent.training)
