"""The settings that every run has. Each learner adds its own, in its own file."""

from dataclasses import MISSING, asdict, dataclass, fields
from typing import Any, ClassVar

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import (
    Reader,
    as_float,
    as_int,
    as_list,
    check_fields,
    number,
    one_of,
    optional,
    setting,
    whole,
)
from bj_gym.game.casino_pools import load_casinos
from bj_gym.game.counting import load_count
from bj_gym.game.env_config import (
    BETTING_ARGUMENTS,
    MAX_SEATS,
    PLAY_ARGUMENTS,
    EnvConfig,
    read_config,
)
from bj_gym.game.rules import Rules
from bj_gym.game.tasks import task_name
from bj_gym.game.wagers import read_bets

STEPS = whole(1, 10**12)
STEPS_OR_SHARE = whole(1, 10**12)
"""A number of steps, or a percentage of the run's `steps`."""
STEPS_PER_ROUND = 4
"""An upper bound on the mean number of env steps in a round, including its bet."""
RATE = number(1e-9, 1)


class SizeError(InputError):
    """Size settings are incompatible. Halving one of the settings in `names` may fix that."""

    def __init__(self, message: str, *names: str) -> None:
        super().__init__(message)
        self.names = names


def tuned(read: Reader, meaning: str) -> Any:
    """Declare a hyperparameter whose default comes from `tuned.toml`."""
    return setting(MISSING, read, meaning)


def steps_of(name: str, value: object, budget: object) -> int:
    """Read a number of steps, or a percentage of the `budget`."""
    if not str(value).strip().endswith("%"):
        return int(STEPS(name, value))
    share = as_float(f"{name}, as a share of steps,", value, 1e-9, 1)
    return max(round(int(STEPS("steps", budget)) * share), 1)


def count_setting(default: str | None) -> Any:
    return setting(default, _read_count, "the counting system of the observed count, or none")


def bets_setting(default: tuple[float, ...] | None) -> Any:
    """Declare the `bets` setting. It is parsed later, once the table's limits are known."""
    return setting(default, lambda _, bets: bets, "the bet sizes that the agent chooses from")


def read_widths(name: str, value: Any) -> tuple[int, ...]:
    widths = as_list(name, value)
    as_int(f"the number of layers in {name}", len(widths), 1, 8)
    return tuple(as_int(f"each width in {name}", width, 1, 4096) for width in widths)


def _read_count(name: str, value: Any) -> str | tuple[float, ...] | None:
    if value is None or value is False or slug(value) == "none":
        return None
    return load_count(value).source


def _read_casinos(name: str, value: Any) -> Rules | tuple[Rules, ...]:
    casinos = load_casinos(value)
    return casinos if casinos[1:] else casinos[0]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A run's env, seed and budget."""

    algorithm: ClassVar[str]
    fixed_env: ClassVar[dict[str, Any]] = {}  # env arguments that this learner always uses
    reads_engine: ClassVar[bool] = False
    takes_several_casinos: ClassVar[bool] = False

    task: str | None = setting(
        None, optional(lambda _, name: task_name(name)), "a benchmark task, which sets up the env"
    )
    rules: Rules | tuple[Rules, ...] = setting(
        "stardust", _read_casinos, "a casino or rules file; for ppo and dqn, also a list or a pool"
    )
    seed: int = setting(0, whole(0, 2**32 - 1), "the random seed of the cards and the learner")
    steps: int = tuned(STEPS, "the budget: env steps summed over all tables, bets included")
    reward: str = setting(
        "expected",
        one_of("expected", "payout"),
        "train on the `expected` reward, or on the real `payout`",
    )
    other_players: int = setting(
        0, whole(0, MAX_SEATS - 1), "the number of basic-strategy players at the table"
    )
    grades: int = tuned(
        whole(1, 10_000), "the points on the regret curve; the lead curve has four times as many"
    )
    checkpoint_seconds: float = setting(30.0, number(0, 86_400), "the seconds between checkpoints")

    def __post_init__(self) -> None:
        for name in (spec.name for spec in fields(self) if spec.metadata["read"] is STEPS_OR_SHARE):
            object.__setattr__(self, name, steps_of(name, vars(self)[name], self.steps))
        check_fields(self)
        if not (isinstance(self.rules, Rules) or self.takes_several_casinos):
            raise InputError(f"{self.algorithm} learns one casino; train ppo or dqn on several")
        if (bets := vars(self).get("bets")) is not None:
            casino = load_casinos(self.rules)[0]
            object.__setattr__(self, "bets", read_bets(bets, casino))
            if not vars(self).get("rounds"):
                casino.require_finite_shoe("learning to bet")

    def check_trainable(self) -> None:
        """Reject settings that cannot be trained. Stored runs skip this check, so they open."""
        config = self.env_config
        if config.count:
            config.count.check_tags(floored=config.observation == "discrete")

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The arguments of the env that the trained agent plays in, with payouts as rewards."""
        arguments: dict[str, Any] = {"rules": self.rules, "observation": "vector", "count": None}
        arguments |= {"composition": False, "other_players": self.other_players}
        for name in (*PLAY_ARGUMENTS, *BETTING_ARGUMENTS):
            value = vars(self).get(name)
            if value and value != getattr(EnvConfig, name, None) and name != "reward":
                arguments[name] = value
        arguments |= self.fixed_env
        return arguments | ({"episode": "shoe"} if "show_cards" in arguments else {})

    @property
    def play_kwargs(self) -> dict[str, Any]:
        """`env_kwargs` without the betting arguments."""
        return {name: value for name, value in self.env_kwargs.items() if name in PLAY_ARGUMENTS}

    @property
    def env_config(self) -> EnvConfig:
        """The config of the training env."""
        return read_config(self.env_kwargs | {"reward": self.reward})

    def to_dict(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, **asdict(self)}


def check_budget(budget: int, minimum: int, subject: str, *sizes: str) -> None:
    """Raise `SizeError` if the budget is too small for one update."""
    if budget < minimum:
        cause = f"{subject} takes {minimum:,} steps, but the budget has {budget:,}"
        raise SizeError(f"{cause}; raise steps, or lower {' or '.join(sizes)}", *sizes)
