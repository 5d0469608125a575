"""Every public interface, as work on a small and a large input.

As a script, it times each row whose name it is sent. It uses only public names, so that it can also
time an earlier release.
"""

import itertools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

import bj_agents
import bj_gym
from timing import workloads as load
from timing.workloads import ID, RNG, Work, repeated

SIZES = "small", "large"
BETTING, TEXTBOOK = "CasinoBlackjackBetting-v0", "TextbookBlackjack-v0"
ENV_IDS = ID, BETTING, TEXTBOOK, *(name for name in gym.registry if name.startswith("bj_gym/"))
RULES = {"decks": 1, "max_hands": 2}, {"decks": 8, "hit_soft_17": True, "resplit_aces": True}
TABLES = 16, 4096
NET = "pretrained-ppo"
_HAND: dict[str, Any] = {"hand": "T 6", "up": "T"}
_FEATURES = {"rules": RULES[0]}, {"rules": RULES[1], "composition": True, "observe_rules": True}
_OPTIONS: dict[str, dict[str, Any]] = {
    "hand and up": _HAND,
    "hand, up and peeked": {"hand": "9 9", "up": "A", "peeked": True},
    "true_count": _HAND | {"true_count": 4},
    "true_count alone": {"true_count": -3},
    "depletion": {"depletion": 0.4},
    "shoe": {"shoe": [2, 3, 3, 3, 3, 3, 3, 3, 3, 12]},
    "cards": {"cards": "A T 9 7"},
}
_NUMBERS = itertools.count()


class Row(NamedTuple):
    make: Callable[[Any], Work]
    small: Any
    large: Any


def _call(call: Callable[[Any], object], small: Any, large: Any) -> Row:
    return Row(lambda given: repeated(partial(call, given)), small, large)


def _on(make: Callable[[Any], Any], call: Callable[[Any], object], *inputs: Any) -> Row:
    """A call on an object that is made beforehand."""
    return Row(lambda given: repeated(partial(call, make(given))), *inputs)


def _resets(rules: Any, **arguments: Any) -> Work:
    return repeated(partial(gym.make(ID, rules=rules).reset, **arguments), 300)


def _asking(policy: Callable[[], Any], method: str, form: str, rules: Any) -> Work:
    env = gym.make(ID, rules=rules, observation=form)
    observation, _ = env.reset(seed=0)
    return repeated(
        partial(getattr(policy(), method), env if method == "act" else observation), 300
    )


def _table_env(seats: int) -> Work:
    env = bj_gym.table_env(seats=seats)

    def work() -> int:
        env.reset(seed=0)
        for _ in range(500):
            if not env.agents:
                env.reset()
            env.step(None if env.last()[2] else 0)
        return 500

    return work


def _on_env(call: Callable[[Any], object]) -> Row:
    def make(rules: Any) -> Work:
        env = gym.make(ID, rules=rules)
        env.reset(seed=0)
        return repeated(partial(call, env), 100)

    return Row(make, *RULES)


_POLICIES: dict[str, Callable[[], Any]] = {
    "basic strategy": lambda: bj_gym.basic_strategy(),
    "a counter": lambda: bj_gym.count_strategy(bets=(1,)),
    "a network": lambda: bj_gym.load_policy(NET),
}
ONE_ENV = {
    **{name: Row(partial(load.single, name), 1000, 20_000) for name in ENV_IDS},
    **{
        f"{form} observations": Row(
            partial(lambda form, given: load.single(ID, 3000, observation=form, **given), form),
            *_FEATURES,
        )
        for form in ("vector", "discrete", "dict")
    },
    "`TextWrapper`": Row(
        lambda n: load.stepping(bj_gym.TextWrapper(gym.make(ID)), n, ("stand", "hit")), 100, 2000
    ),
    "`table_env`": Row(_table_env, 1, 7),
    "reset with a seed": Row(partial(_resets, seed=0, options={}), *RULES),
    **{f"reset with {k}": Row(partial(_resets, options=v), *RULES) for k, v in _OPTIONS.items()},
    **{
        f"{method} of {name}": Row(partial(_asking, policy, method, "vector"), *RULES)
        for name, policy in _POLICIES.items()
        for method in ("predict", "act")
    },
    **{
        f"predict on {form} observations": Row(
            partial(_asking, _POLICIES["a counter"], "predict", form), *RULES
        )
        for form in ("discrete", "dict")
    },
    "action_masks": _on_env(lambda env: env.unwrapped.action_masks()),
    "resample": _on_env(lambda env: env.unwrapped.resample(0)),
    "`action_values`": _on_env(lambda env: bj_gym.action_values(env)),
}


def _slots(env: Any, tables: int, after: Callable[[Any], object] = lambda _: None) -> Work:
    """Step a vector env in which every slot is a step."""
    actions = RNG.integers(2, size=(max(2**15 // tables, 16) // 4, tables))
    env.reset()

    def work() -> int:
        for row in actions:
            after(env.step(row))
        return actions.size

    return work


def _without_autoreset(tables: int) -> Work:
    env = gym.make_vec(ID, tables, autoreset_mode="disabled")
    return _slots(env, tables, lambda outcome: env.reset(options={"reset_mask": outcome[2]}))


def _vector_resets(options: Any, tables: int) -> Work:
    return repeated(partial(gym.make_vec(ID, tables).reset, options=options), 1, tables)


def _own_starts(tables: int) -> Work:
    cards = RNG.integers(2, 11, (tables, 3)).tolist()
    return _vector_resets([{"hand": [a, b], "up": up} for a, b, up in cards], tables)


def _seed_lists(tables: int) -> Work:
    return repeated(partial(gym.make_vec(ID, tables).reset, seed=list(range(tables))), 1, tables)  # type: ignore[arg-type]


VECTOR_ENV = {
    **{name: Row(partial(load.ours, env_id=name), *TABLES) for name in ENV_IDS},
    **{
        f"{form} observations": Row(partial(load.ours, observation=form), *TABLES)
        for form in ("discrete", "dict")
    },
    "same-step autoreset": Row(
        lambda n: _slots(gym.make_vec(ID, n, autoreset_mode="same-step"), n), *TABLES
    ),
    "disabled autoreset": Row(_without_autoreset, *TABLES),
    "`make_vec_env`": Row(lambda n: _slots(bj_agents.make_vec_env(n), n), *TABLES),
    "`make_vec_env` without infos": Row(
        lambda n: _slots(bj_agents.make_vec_env(n, infos=False), n), *TABLES
    ),
    **{f"reset with {k}": Row(partial(_vector_resets, v), 16, 512) for k, v in _OPTIONS.items()},
    "reset with a hand for each table": Row(_own_starts, 16, 512),
    "reset with a seed for each table": Row(_seed_lists, 16, 512),
}


@cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory()
    os.environ["MINARI_DATASETS_PATH"] = folder.name
    return folder


def _new_path(suffix: str = "") -> Path:
    return Path(_folder().name, f"{next(_NUMBERS)}{suffix}")


def _torch_net(width: int) -> Any:
    import torch

    torch.manual_seed(0)
    layers = torch.nn.Linear(51, width), torch.nn.ReLU(), torch.nn.Linear(width, 6)
    return bj_gym.from_logits(torch.nn.Sequential(*layers))


def _with_callback(steps: int) -> None:
    from sb3_contrib import MaskablePPO

    model = MaskablePPO(
        "MlpPolicy", bj_agents.make_vec_env(256), n_steps=8, batch_size=2048, n_epochs=1
    )
    model.learn(steps, callback=bj_agents.RegretCallback(every=steps // 2))


def _stands(prompts: list[str]) -> list[str]:
    return ["stand"] * len(prompts)


def _record(shoes: int) -> None:
    bj_gym.record("basic", f"timing/run{_new_path().name}-v0", shoes=shoes)


def _session(rounds: int) -> Any:
    session: dict[str, Any] = gym.spec("bj_gym/goal-v0").kwargs | {"rounds": rounds}
    return bj_gym.grade_session("basic", **session)


_VALUES = {"stand": -0.5, "hit": -0.4}
_LEARNED = [NET], [NET, "pretrained-dqn"]
FUNCTIONS = {
    "`solve`": Row(lambda times: repeated(load.solve_new_shoe, times), 1, 4),
    "`baselines`": _call(
        lambda frame: bj_gym.baselines().to_frame() if frame else bj_gym.baselines(), 0, 1
    ),
    "`basic_strategy`": _call(lambda rules: bj_gym.basic_strategy(rules), *RULES),
    "`card_weights`": _call(lambda n: bj_gym.card_weights("pretrained-counter", shoes=n), 64, 1024),
    "`casino_pool`": _call(lambda name: bj_gym.casino_pool(name), "test", "train"),
    "`ceiling`": _call(lambda n: bj_gym.ceiling(shoes=n), 64, 1024),
    "`compare`": _call(lambda n: bj_gym.compare(["basic", NET], rounds=n), 1e4, 5e5),
    "`composition_strategy`": _call(lambda rules: bj_gym.composition_strategy(rules), *RULES),
    "`count_strategy`": _call(lambda rules: bj_gym.count_strategy(rules), *RULES),
    "`evaluate`": _call(lambda agents: bj_gym.evaluate(agents), *_LEARNED),
    "`from_logits`": _call(lambda width: bj_gym.grade(_torch_net(width)), 16, 256),
    "`grade`": _call(lambda rules: bj_gym.grade(NET, rules), *RULES),
    "`grade_session`": _call(_session, 10, 100),
    "`grade_shoe`": _call(lambda n: bj_gym.grade_shoe(NET, shoes=n), 64, 1024),
    "`ground_truth`": _call(lambda rules: bj_gym.ground_truth(NET, rules), *RULES),
    "`load`": _call(lambda name: bj_agents.load(name), "pretrained-counter", "pretrained-dqn"),
    "`load_policy`": _call(lambda name: bj_gym.load_policy(name), "hi-lo", NET),
    "`load_rules`": _call(lambda rules: bj_gym.load_rules(rules), "stardust", RULES[1]),
    "`per_hand`": _call(lambda r: bj_gym.grade(bj_gym.per_hand(lambda h: h.total < 17), r), *RULES),
    "`per_prompt`": _call(lambda rules: bj_gym.grade(bj_gym.per_prompt(_stands), rules), *RULES),
    "`per_state`": _call(lambda r: bj_gym.grade(bj_gym.per_state(lambda s: s[0] < 17), r), *RULES),
    "`plan`": _call(lambda count: bj_gym.plan(10_000, count=count), None, "hi-lo"),
    "`plot_card_weights`": _call(
        lambda r: bj_gym.plot_card_weights("pretrained-counter", r), *RULES
    ),
    "`plot_chart`": _call(lambda policy: bj_gym.plot_chart(policy), "basic", NET),
    "`plot_distribution`": _on(
        lambda rules: bj_gym.return_distribution("basic", rules),
        lambda found: bj_gym.plot_distribution(found),
        *RULES,
    ),
    "`plot_learning_curves`": _on(
        lambda agents: bj_gym.evaluate(agents),
        lambda result: bj_gym.plot_learning_curves(result),
        *_LEARNED,
    ),
    "`plot_regret`": _call(
        lambda agents: bj_gym.plot_regret({name: name for name in agents}), *_LEARNED
    ),
    "`plot_scores`": _on(
        lambda task: bj_gym.score(task, NET), lambda s: bj_gym.plot_scores(s), "play", "play-payout"
    ),
    "`plot_session`": _on(_session, lambda found: bj_gym.plot_session(found), 10, 100),
    "`policy_values`": _call(lambda rules: bj_gym.policy_values("basic", rules), *RULES),
    "`probe`": _call(lambda count: bj_gym.probe(NET, "T 6", "T", true_count=count), None, 3),
    "`record`": _call(_record, 10, 1000),
    "`RegretCallback`": _call(_with_callback, 8192, 131_072),
    "`reply_reward`": _call(lambda n: bj_gym.reply_reward(["I hit."] * n, [_VALUES] * n), 8, 8192),
    "`return_distribution`": _call(lambda rules: bj_gym.return_distribution(NET, rules), *RULES),
    "`score`": _on(
        lambda given: (given[0], bj_gym.load_policy(given[1])),
        lambda given: bj_gym.score(*given),
        ("play", NET),
        ("memory", "pretrained-counter"),
    ),
    "`simulate`": _call(lambda n: bj_gym.simulate("basic", rounds=n, threads=1), 1e4, 1e7),
    "`simulate` on two threads": _call(
        lambda n: bj_gym.simulate("basic", rounds=n, threads=2), 1e5, 1e7
    ),
    "`simulate` of a network": _call(lambda n: bj_gym.simulate(NET, rounds=n), 1e4, 1e6),
    "`train`": _call(lambda n: bj_agents.train("dqn", _new_path(), steps=n), 2e4, 1e6),
    "`write_report`": _on(
        lambda agents: bj_gym.evaluate(agents),
        lambda result: bj_gym.write_report(result, _new_path(".html")),
        *_LEARNED,
    ),
}


def _run(command: str) -> None:
    """Run a command in a folder of its own, with answers ready for any question."""
    (folder := _new_path()).mkdir()
    for name, seeds in (("one", [0]), ("four", [0, 1, 2, 3])):
        (folder / f"{name}.toml").write_text(f"seeds = {seeds}\n[settings]\nsteps = 3e4", "utf-8")
    subprocess.run(
        [sys.executable, "-m", "bj_gym", *shlex.split(command)],
        cwd=folder,
        env=os.environ | {"MINARI_DATASETS_PATH": str(folder), "XDG_DATA_HOME": str(folder)},
        input=b"s\n" * 1000,
        capture_output=True,
        check=True,
    )


_COMMANDS = {
    "--help": ("", "train"),
    "ceiling": ("--shoes 64", "--shoes 1024"),
    "chart": ("", "--count hi-lo --out chart.pdf"),
    "compare": ("basic mimic --rounds 1e4", f"basic hi-lo {NET}"),
    "demo": ("--steps 1e5", ""),
    "distribution": ("basic --hand 'T 6' --up T", NET),
    "drill": ("chart --questions 1", "chart --questions 100"),
    "evaluate": (NET, f"{NET} pretrained-dqn --out report.html"),
    "grade": ("mimic", f"{NET} --whole-shoe --shoes 1024"),
    "plan": ("10000", "10000 --count hi-lo"),
    "play": ("--agent basic --rounds 1", "--agent pretrained-counter --fast --rounds 100"),
    "record": ("basic --shoes 10", "basic --shoes 1000"),
    "rules": ("", "horseshoe"),
    "score": ("play basic", f"play {NET}"),
    "session": (
        "basic --bankroll 5 --goal 10 --rounds 5",
        "basic --bankroll 20 --goal 40 --rounds 50",
    ),
    "simulate": ("--rounds 1e4", "--policy hi-lo --rounds 3e7"),
    "solve": ("--hand 'T 6' --up T", "--set decks=8"),
    "sweep": ("one.toml", "four.toml"),
    "table": ("--advice-table", "--agent basic --fast --rounds 100"),
    "train": ("ppo --steps 1e5", "dqn --steps 1e6"),
    "warm-up": ("", ""),
    "weights": ("pretrained-counter --shoes 64", "pretrained-counter"),
}
COMMANDS = {
    f"`bj-gym {name}`": _call(_run, *(f"{name} {flags}" for flags in both))
    for name, both in _COMMANDS.items()
}
GROUPS = {"one env": ONE_ENV, "vector env": VECTOR_ENV, "function": FUNCTIONS, "command": COMMANDS}
"""The first row of each group is its yardstick."""
ROWS = {
    f"{group}: {name}, {size}": partial(row.make, getattr(row, size))
    for group, rows in GROUPS.items()
    for name, row in rows.items()
    for size in SIZES
}

if __name__ == "__main__":
    make = cache(lambda name: ROWS[name]())
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            rate = load.rate_of(make(line.strip()))
        print(rate, flush=True)
