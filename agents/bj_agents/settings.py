"""What a training run can be told, with the tuned defaults."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import (
    as_bool,
    as_choice,
    as_int,
    as_list,
    check_fields,
    number,
    one_of,
    setting,
    whole,
)
from bj_gym.benchmark.tasks import TASKS, task_name
from bj_gym.config import MAX_SEATS
from bj_gym.counting import load_count
from bj_gym.pools import load_casinos
from bj_gym.rules import Rules
from bj_gym.wagers import DEFAULT_BETS, read_bets

_STEPS = whole(1, 10**12)
_ENVS = whole(1, 65_536)
_BATCH = whole(2, 2**20)
_RATE = number(1e-9, 1)
_AVERAGED = "the agent has the mean weights of this last share of steps"
_ALL_TABLES = "steps, which all n_envs tables take together,"
MAX_ROLLOUT = 2**23
MAX_ACTIVATIONS = 2**28
"""Of one batch through a net: with their gradients, a few gigabytes."""


MEMORIES = "lstm", "gru", "diagonal", "sum", "none"
OWN_CELL = "own "
"""With its class's name, this is all that a run stores of a user's cell."""


def memory_name(name: str, value: Any) -> str:
    if isinstance(value, type):
        return OWN_CELL + value.__name__
    if not isinstance(value, str) or value.endswith(".py"):
        raise InputError(
            f"{name} is {', '.join(MEMORIES)}, a cell's class, or its place, such as cell.py:Cell"
        )
    if ":" in value:
        return OWN_CELL + value.rpartition(":")[2]
    return value if value.startswith(OWN_CELL) else as_choice(name, value, MEMORIES)


def _task(name: str, value: Any) -> str | None:
    return None if value is None else task_name(value)


def _count(name: str, value: Any) -> str | tuple[float, ...] | None:
    if value is None or value is False or slug(value) == "none":
        return None
    return load_count(value).source


def _casinos(name: str, value: Any) -> Rules | tuple[Rules, ...]:
    casinos = load_casinos(value)
    return casinos if casinos[1:] else casinos[0]


def _widths(name: str, value: Any) -> tuple[int, ...]:
    widths = as_list(name, value)
    as_int(f"the number of layers in {name}", len(widths), 1, 8)
    return tuple(as_int(f"each width in {name}", width, 1, 4096) for width in widths)


@dataclass(frozen=True)
class Settings:
    """The settings that all learners share."""

    algorithm: ClassVar[str]
    observation: ClassVar[str] = "vector"
    reads_engine: ClassVar[bool] = False
    if_not_stored: ClassVar[dict[str, Any]] = {}
    """What a run was trained with that is older than one of the settings."""

    task: str | None = setting(None, _task, "a task of the benchmark, which sets the env")
    rules: Rules | tuple[Rules, ...] = setting(
        "stardust",
        _casinos,
        "a casino, a rules file or a table; for a net, also a list or train-pool",
    )
    seed: int = setting(0, whole(0, 2**32 - 1), "the same seed gives the same agent")
    steps: int = setting(1, _STEPS, "decisions to learn play from")
    count: str | tuple[float, ...] | None = setting("hi-lo", _count, "the count in view, or none")
    composition: bool = setting(False, as_bool, "show the unseen cards' composition")
    reward: str = setting("expected", one_of("expected", "payout"), "the reward to learn from")
    other_players: int = setting(0, whole(0, MAX_SEATS - 1), "basic-strategy players at the table")
    bets: tuple[float, ...] | None = setting(
        None, lambda _, v: v, "also learn to choose among these bets"
    )
    grades: int = setting(20, whole(1, 10_000), "grades on the regret curve")
    checkpoint_seconds: float = setting(30.0, number(0, 86_400), "time between checkpoints")

    def __post_init__(self) -> None:
        check_fields(self)
        if self.bets is not None:
            object.__setattr__(self, "bets", read_bets(self.bets, self.casino))

    @property
    def casino(self) -> Rules:
        """The first, if there are several."""
        return load_casinos(self.rules)[0]

    def check_trainable(self) -> None:
        """Refuse what cannot be learned from. Stored runs are not held to this, and still open."""
        if self.bets and not self.session:
            self.casino.need_a_shoe("learning to bet")
        if self.count:
            load_count(self.count).check_tags(floored=self.observation == "discrete")

    @property
    def play_arguments(self) -> dict[str, Any]:
        """For `gym.make`, without bets and in real payouts."""
        return {
            "rules": self.rules,
            "observation": self.observation,
            "count": self.count,
            "composition": self.composition,
            "other_players": self.other_players,
        }

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.play_arguments | ({"bets": self.bets} if self.bets else {}) | self.session

    @property
    def session(self) -> dict[str, Any]:
        """The bankroll, goal and rounds of a task that has them."""
        arguments = TASKS[self.task].env_kwargs if self.task else {}
        names = "bankroll", "goal", "rounds", "utility"
        return {name: arguments[name] for name in names if name in arguments}

    def to_dict(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, **asdict(self)}


@dataclass(frozen=True)
class NetSettings(Settings):
    """The settings that PPO and DQN share, under SB3's names."""

    if_not_stored: ClassVar[dict[str, Any]] = {"average_fraction": 0}

    n_envs: int = setting(4096, _ENVS, "tables")
    net_arch: tuple[int, ...] = setting((64, 64), _widths, "widths of the ReLU layers")
    threads: int = setting(1, whole(1, 256), "torch threads; the result can depend on them")
    average_fraction: float = setting(0.6, number(0, 1), _AVERAGED)
    observe_rules: bool = setting(False, as_bool, "show the table's rules")
    shuffle: str = setting("cut-card", one_of("cut-card", "round"), "when the shoe is shuffled")

    @property
    def play_arguments(self) -> dict[str, Any]:
        arguments = super().play_arguments
        if self.observe_rules:
            arguments["observe_rules"] = True
        if self.shuffle == "round":
            arguments["shuffle"] = self.shuffle
        return arguments

    def _check_batch(self, name: str, size: int) -> None:
        as_int(f"{name} x the widths in net_arch", size * sum(self.net_arch), 1, MAX_ACTIVATIONS)


@dataclass(frozen=True)
class PPOSettings(NetSettings):
    algorithm = "ppo"

    steps: int = setting(72_000_000, _STEPS, "decisions to learn play from")
    mask: bool = setting(True, as_bool, "MaskablePPO; false is the stock PPO")
    n_steps: int = setting(8, whole(2, 4096), "steps per table in a rollout")
    batch_size: int = setting(4096, _BATCH, "steps in a gradient step")
    n_epochs: int = setting(1, whole(1, 100), "passes over a rollout")
    learning_rate: float = setting(3e-3, _RATE, "at the start; falls to 0")
    rate_power: float = setting(0.5, number(0, 10), "learning_rate x (share of steps left) ^ this")
    gae_lambda: float = setting(0.8, number(0, 1), "how far advantages look ahead")
    ent_coef: float = setting(0.2, number(0, 10), "at the start; falls to 0")
    ent_power: float = setting(1.0, number(0, 10), "ent_coef x (share of steps left) ^ this")
    bet_steps: int = setting(16_000_000, _STEPS, "with bets: rounds to learn them from")
    bet_learning_rate: float = setting(3e-3, _RATE, "with bets: their learning_rate")
    bet_ent_coef: float = setting(0.01, number(0, 10), "with bets: their ent_coef")

    def __post_init__(self) -> None:
        super().__post_init__()
        as_int("n_envs x n_steps", self.n_envs * self.n_steps, 2, MAX_ROLLOUT)

    def check_trainable(self) -> None:
        super().check_trainable()
        rollout = self.n_envs * self.n_steps
        if self.session and not self.mask:
            raise InputError(f"the task {self.task} needs masks; leave mask out")
        if self.task:  # A budget is never passed, so it must hold some whole rollouts.
            bets = self.bet_steps if self.bets and not self.session else 0
            as_int("steps, less any bet_steps,", self.steps - bets, 4 * rollout, 10**12)
            if bets:
                as_int("bet_steps", bets, 4 * rollout, 10**12)
        self._check_batch("batch_size", min(self.batch_size, rollout))
        self._check_batch("n_envs", self.n_envs)
        if rollout % self.batch_size == 1 and (self.mask or self.bets):
            raise InputError(
                f"n_envs x n_steps is {rollout}, which leaves a last batch of one step, and that "
                "has no spread to scale by; change batch_size"
            )


@dataclass(frozen=True)
class DQNSettings(NetSettings):
    algorithm = "dqn"
    if_not_stored: ClassVar[dict[str, Any]] = {"average_fraction": 0, "exploration_temperature": 0}

    steps: int = setting(96_000_000, _STEPS, "decisions to learn play from")
    average_fraction: float = setting(0.3, number(0, 1), _AVERAGED)
    n_envs: int = setting(4096, _ENVS, "tables; one gradient step follows each step of all")
    batch_size: int = setting(4096, _BATCH, "steps in a gradient step")
    buffer_size: int = setting(1_000_000, whole(1, MAX_ROLLOUT), "steps kept for replay")
    learning_rate: float = setting(3e-3, _RATE, "at the start; falls to 0")
    rate_power: float = setting(1.0, number(0, 10), "learning_rate x (share of steps left) ^ this")
    target_update_interval: int = setting(200_000, _STEPS, "steps by which the target lags")
    exploration_fraction: float = setting(
        0.1, number(1e-9, 1), "share of steps over which epsilon falls"
    )
    exploration_final_eps: float = setting(0.1, number(0, 1), "epsilon from then on")
    exploration_temperature: float = setting(
        0.1, number(0, 10), "of the softmax over values by which it otherwise plays; 0 is greedy"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bets is not None:
            raise InputError("dqn learns play alone; to learn bets too, train ppo or tabular")

    def check_trainable(self) -> None:
        super().check_trainable()
        if self.task:
            as_int(_ALL_TABLES, self.steps, 2 * self.n_envs, 10**12)
        self._check_batch("batch_size", self.batch_size)
        self._check_batch("n_envs", self.n_envs)


@dataclass(frozen=True)
class TabularSettings(Settings):
    algorithm = "tabular"
    observation = "discrete"
    reads_engine = True

    steps: int = setting(80_000_000, _STEPS, "decisions to learn from")
    count: str | tuple[float, ...] | None = setting(None, _count, "the count in view, or none")
    epsilon: float = setting(0.5, number(0, 1), "the chance of a random legal action")
    recency: float = setting(2.0, number(1, 100), "the nth update has step size r / (n + r - 1)")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.composition:
            raise InputError(
                "a table cannot hold the composition; train ppo, dqn or linear with it"
            )
        if not isinstance(self.rules, Rules):
            raise InputError("a table is for one casino; train ppo or dqn on several")


@dataclass(frozen=True)
class LinearSettings(Settings):
    algorithm = "linear"
    reads_engine = True

    steps: int = setting(120_000_000, _STEPS, "decisions to learn from")
    count: None = setting(None, _count, "the count in view, or none")
    show_cards: bool = setting(False, as_bool, "show only the cards as they come, to be remembered")
    epsilon: float = setting(0.5, number(0, 1), "the chance of a random legal action")
    recency: float = setting(2.0, number(1, 100), "the nth update has step size r / (n + r - 1)")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count or self.composition == self.show_cards or not isinstance(self.rules, Rules):
            raise InputError(
                "linear learns one casino, with no count, from either composition or show_cards"
            )
        self.rules.need_a_shoe("the linear learner")

    @property
    def play_arguments(self) -> dict[str, Any]:
        return super().play_arguments | (
            {"show_cards": True, "episode": "shoe"} if self.show_cards else {}
        )


@dataclass(frozen=True)
class ShoeSettings(Settings):
    """The settings of the learners that bet and play from the cards as they come."""

    count: None = setting(None, _count, "the count in view, or none")
    bets: tuple[float, ...] = setting(DEFAULT_BETS, lambda _, v: v, "the bets to choose among")
    memory: str = setting("lstm", memory_name, "lstm, gru, diagonal, sum, none or FILE.py:CLASS")
    memory_units: int = setting(32, whole(1, 1024), "the size of the memory")
    n_envs: int = setting(1024, whole(1, 16_384), "tables; a rollout is one shoe at each")
    epsilon: float = setting(0.05, number(0, 1), "the chance of a random legal action")
    exploration_temperature: float = setting(
        0.15, number(1e-6, 10), "of the softmax over values by which it otherwise plays"
    )
    threads: int = setting(1, whole(1, 256), "torch threads; the result can depend on them")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count or self.composition or not self.bets or not isinstance(self.rules, Rules):
            raise InputError(
                f"{self.algorithm} learns to bet and play in one casino, from the cards alone: "
                "it needs bets, and takes no count or composition"
            )

    @property
    def play_arguments(self) -> dict[str, Any]:
        return super().play_arguments | {"show_cards": True, "episode": "shoe"}


@dataclass(frozen=True)
class RecurrentSettings(ShoeSettings):
    """The defaults are the benchmark's `memory` task."""

    algorithm = "recurrent"

    steps: int = setting(240_000_000, _STEPS, "env steps to learn from, bets included")
    shoe_features: int = setting(16, whole(1, 256), "the numbers that are read from the memory")
    net_arch: tuple[int, ...] = setting((96, 96), _widths, "widths of the hand's ReLU layers")
    batch_size: int = setting(128, whole(1, 4096), "shoes in a gradient step")
    learning_rate: float = setting(4e-3, _RATE, "at the start; falls to 0")
    average_fraction: float = setting(0.3, number(0, 1), _AVERAGED)

    def check_trainable(self) -> None:
        super().check_trainable()
        if self.task:
            as_int(_ALL_TABLES, self.steps, self.n_envs, 10**12)


@dataclass(frozen=True)
class CounterSettings(ShoeSettings):
    """The defaults are the benchmark's `memory-payout` task."""

    algorithm = "counter"

    steps: int = setting(100_000_000, _STEPS, "env steps to learn from, bets included")
    reward: str = setting("payout", one_of("payout"), "the reward to learn from")
    n_envs: int = setting(2048, whole(1, 16_384), "tables; a rollout is one shoe at each")
    batch_size: int = setting(64, whole(1, 4096), "shoes in a gradient step")
    learning_rate: float = setting(0.01, _RATE, "at the start; falls to 0")
    memory_updates: int = setting(3000, _STEPS, "the most gradient steps that the memory takes")
    horizon: int = setting(20, whole(1, 1000), "the steps ahead whose cards the memory predicts")

    def check_trainable(self) -> None:
        super().check_trainable()
        as_int(_ALL_TABLES, self.steps, self.n_envs, 10**12)
