"""Puts every kind of policy behind one interface."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, shown, slug, unknown
from bj_gym.actions import PLAYS, STAND
from bj_gym.counting import SYSTEMS, CountSystem
from bj_gym.envs.config import config_for
from bj_gym.observation.encoding import Encoding
from bj_gym.policy.table import PolicyTable
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.composition import composition_strategy
from bj_gym.strategy.indices import count_strategy
from bj_gym.strategy.naive import mimic_dealer, never_bust
from bj_gym.view import legal_masks
from bj_gym.wagers import read_bets

Policy = Any
"""A built-in's name, a strategy, a loaded run, an SB3 model, or a function of observations."""

_FLAT: dict[str, Callable[[Rules], Strategy]] = {
    "basic": basic_strategy,
    "composition": composition_strategy,
    "mimic": mimic_dealer,
    "never-bust": never_bust,
}
BUILT_IN = (*_FLAT, "random", *SYSTEMS)
_NAMES = {slug(name): name for name in BUILT_IN} | {
    "basicstrategy": "basic",
    "compositiondependent": "composition",
    "mimicdealer": "mimic",
    "mimicthedealer": "mimic",
}
_BATCH = 8192


@dataclass(frozen=True)
class BoundPolicy:
    """A policy at a table. `decide` maps views to actions, or to the chance of each action."""

    name: str
    rules: Rules
    decide: Callable[[Array], Array]
    bets: tuple[float, ...] = (1.0,)
    count: CountSystem | None = None
    policy_table: PolicyTable | None = None

    def action_probs(self, views: Array) -> Array:
        """[view, action], as played: an illegal action stands, or places the smallest bet."""
        actions = PLAYS + len(self.bets)
        answers = self._ask(views)
        probs = np.zeros((len(views), actions))
        if answers.ndim == 1:
            probs[np.arange(len(views)), answers] = 1
        else:
            probs[:, : answers.shape[1]] = answers
        illegal = ~legal_masks(views["legal"], actions)
        diverted = (probs * illegal).sum(axis=1)
        probs[illegal] = 0
        probs[np.arange(len(views)), self._instead(views)] += diverted
        return probs

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        """A legal action for each view."""
        actions = self._ask(views)
        if actions.ndim == 2:
            passed = actions.cumsum(axis=1)[:, :-1] <= rng.random((len(views), 1))
            actions = passed.sum(axis=1)
        return np.where(views["legal"] >> actions & 1, actions, self._instead(views))

    def _instead(self, views: Array) -> Array:
        return np.where(views["total"] == 0, PLAYS + np.argmin(self.bets), STAND)

    def _ask(self, views: Array) -> Array:
        batches = (views[start : start + _BATCH] for start in range(0, len(views), _BATCH))
        return np.concatenate([self.decide(batch) for batch in batches])


def built_in_name(name: str) -> str | None:
    return _NAMES.get(slug(name))


def own_rules(policy: Policy) -> Any:
    """The rules that a strategy or a loaded run was made for; None for other policies."""
    if isinstance(policy, Strategy):
        return policy.rules
    return (getattr(policy, "env_kwargs", None) or {}).get("rules")


def as_player(
    policy: Policy,
    rules: RulesSource | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    bets: Sequence[float] | str | None = None,
    deterministic: bool = True,
) -> BoundPolicy:
    """`rules` defaults to the policy's own, and else to stardust."""
    if isinstance(policy, BoundPolicy):
        return policy
    own = dict(getattr(policy, "env_kwargs", None) or {})
    arguments = own | dict(env_kwargs or {})
    if rules is None:
        rules = arguments.get("rules") or own_rules(policy) or "stardust"
    loaded = load_rules(rules)
    sizes = None if bets is None else read_bets(bets, loaded)
    encoding = config_for(arguments | {"rules": loaded}).encoding
    if isinstance(policy, str):
        if sizes is None and built_in_name(policy) in SYSTEMS:
            sizes = encoding.bets or None
        player = _built_in(policy, loaded, sizes)
    elif isinstance(policy, Strategy):
        player = _from_strategy(policy, loaded)
    else:
        if own:
            _check_same_encoding(config_for(own | {"rules": loaded}).encoding, encoding)
        player = _from_agent(policy, loaded, encoding, deterministic)
    if sizes not in (None, player.bets):
        mine = ",".join(f"{bet:g}" for bet in player.bets)
        raise InputError(
            f"{player.name} bets {mine}; only a counting system, such as hi-lo, takes other bets"
        )
    read_bets(player.bets, loaded)
    return player


def _built_in(given: str, rules: Rules, bets: tuple[float, ...] | None) -> BoundPolicy:
    name = built_in_name(given)
    if name is None:
        raise unknown("policy", given, BUILT_IN)
    if name == "random":
        return BoundPolicy(name, rules, _uniform)
    strategy = _FLAT[name](rules) if name in _FLAT else count_strategy(rules, name, bets=bets)
    return _from_strategy(strategy, rules)


def _uniform(views: Array) -> Array:
    legal = legal_masks(views["legal"], PLAYS)
    return np.asarray(legal / legal.sum(axis=1, keepdims=True))


def _from_strategy(strategy: Strategy, rules: Rules) -> BoundPolicy:
    if strategy.policy_table is None:
        return BoundPolicy(strategy.name, rules, strategy.decide)
    return _from_table(strategy.name, rules, strategy.policy_table)


def _from_table(name: str, rules: Rules, book: PolicyTable) -> BoundPolicy:
    return BoundPolicy(
        name, rules, lambda v: book.decide(v, rules.decks), book.bets, book.count, book
    )


def _check_same_encoding(trained: Encoding, asked: Encoding) -> None:
    for name, argument in (
        ("form", "observation"),
        *((n, n) for n in ("count", "composition", "bets")),
    ):
        mine, theirs = (
            getattr(getattr(e, name), "name", getattr(e, name)) for e in (trained, asked)
        )
        if mine != theirs:
            raise InputError(
                f"this agent was trained with {argument}={mine!r}, not {theirs!r}; "
                "leave env_kwargs out, or pass agent.env_kwargs"
            )


def _from_agent(agent: Any, rules: Rules, encoding: Encoding, deterministic: bool) -> BoundPolicy:
    name = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
    if isinstance(getattr(agent, "policy_table", None), PolicyTable):
        return _from_table(name, rules, agent.policy_table)
    if hasattr(agent, "predict"):
        ask = _asker(agent, encoding, deterministic)
    elif callable(agent):

        def ask(views: Array) -> Any:
            return agent(encoding.encode(views))
    else:
        raise InputError(
            "a policy is a built-in's name, a strategy, a loaded run, an SB3 model or a function "
            f"of a batch of observations, not {shown(agent)}"
        )

    def decide(views: Array) -> Array:
        if encoding.bankroll:
            views = views.copy()
            views["bankroll"] = encoding.bankroll
        return _checked(ask(views), len(views), encoding.actions)

    return BoundPolicy(name, rules, decide, encoding.bets or (1.0,), encoding.count)


def _asker(model: Any, encoding: Encoding, deterministic: bool) -> Callable[[Array], Any]:
    """Asks anything with SB3's `predict`, with masks if it takes them."""
    space, mine = getattr(model, "observation_space", None), encoding.space()
    if space is not None and (type(space), space.shape) != (type(mine), mine.shape):
        raise InputError(
            f"this model reads {type(space).__name__} observations of shape {space.shape}, but "
            f"env_kwargs give {type(mine).__name__} of shape {mine.shape}; "
            "pass the env_kwargs that it was trained with"
        )
    takes = inspect.signature(model.predict).parameters
    actor = getattr(model, "policy", model)

    def ask(views: Array) -> Any:
        observations = encoding.encode(views)
        options: dict[str, Any] = {}
        if "action_masks" in takes:
            options["action_masks"] = encoding.masks(views)
        if not deterministic and hasattr(actor, "get_distribution"):
            found = actor.get_distribution(actor.obs_to_tensor(observations)[0], **options)
            return found.distribution.probs.detach().cpu().numpy()
        if not deterministic and hasattr(model, "action_probs"):
            return model.action_probs(observations)
        if "deterministic" in takes:
            options["deterministic"] = True
        return model.predict(observations, **options)

    return ask


def _checked(answer: Any, count: int, actions: int) -> Array:
    """A policy's answer as whole actions, or as rows of chances."""
    is_sb3_pair = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) > 0
    found = np.asarray(answer[0] if is_sb3_pair else answer)
    if found.shape == (count, actions) and found.dtype.kind in "fiub":
        sums = found.sum(axis=1, keepdims=True, dtype=float)
        if not ((found >= 0).all() and (np.abs(sums - 1) < 1e-3).all()):
            raise InputError("a policy's chances must not be negative, and must add up to 1")
        return np.asarray(found / sums)
    if found.shape not in ((count,), (count, 1)) or found.dtype.kind not in "fiub":
        raise InputError(
            f"for {count} observations, a policy must return {count} actions or "
            f"{count} x {actions} chances, not {found.dtype} of shape {found.shape}"
        )
    for bad in found[(found < 0) | (found >= actions) | (found != found // 1)]:
        raise InputError(f"a policy's actions must be from 0 to {actions - 1}, not {bad}")
    return found.astype(np.int64).ravel()
