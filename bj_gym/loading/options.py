"""Settles each policy's env, from what the user said and what the policy knows.

One order of precedence holds for every argument of the env. The first that gives it wins:

1. `rules` and `other_players`, as the user named them. `changes` go on top of the rules.
2. The user's `env_kwargs`.
3. The env of the `task` or the session, if there is one.
4. What the policy knows: the env that it was trained in, or made for.
5. The env's own defaults.

A policy that is fixed to its observations skips the third. Beside others that are not, it takes
only those of `env_kwargs` that set the table. In a comparison, all policies share one table.

The env's `bets` are the one menu. The user's `bets` are for what has no bets yet: a counting system
or the perfect player is computed for them, and then knows them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, TypeAlias

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.config import MAX_SEATS, EnvConfig, read_config
from bj_gym.counting import NO_COUNTING, Counting
from bj_gym.policy.source import Source
from bj_gym.pools import load_casinos
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.tasks import TASKS, find_task
from bj_gym.wagers import Bets

EnvKwargs: TypeAlias = Mapping[str, Any] | None
_CHANGED = "the env that the arguments set, and for the rest "
_OF_THE_TABLE = {
    "shuffle": 'env_kwargs={"shuffle": "cut-card"}, or --env shuffle=cut-card',
    "other_players": "other_players=0, or --other-players 0",
}
"""The arguments, besides the rules, that make a table; and how a user gives each."""


@dataclass(frozen=True)
class PolicyOptions:
    """All that a user says about some policies, beside naming them. Nothing is checked yet."""

    rules: RulesSource | Sequence[RulesSource] | None = None
    env_kwargs: EnvKwargs = None
    _: KW_ONLY
    changes: Mapping[str, Any] = field(default_factory=dict)
    other_players: object = None
    bets: Bets = None
    counting: Counting = NO_COUNTING  # for a counting system that is given by name
    task: Mapping[str, Any] = field(default_factory=dict)
    table: Mapping[str, Any] = field(default_factory=dict)  # see `at_one_table`
    deterministic: bool = True


def with_task(options: PolicyOptions) -> PolicyOptions:
    """If `rules` names a benchmark task, the terms with that task's rules and env in its place."""
    name = find_task(options.rules) if isinstance(options.rules, str) else None
    if name is None:
        return options
    return replace(options, rules=TASKS[name].scored_rules, task=TASKS[name].env_kwargs)


def resolve_casinos(sources: Sequence[Source], options: PolicyOptions) -> tuple[Rules, ...]:
    """The rules, which all the policies share."""
    asked = (options.env_kwargs or {}).get("rules") if options.rules is None else options.rules
    if asked is None:
        known = {
            load_casinos(each.env_kwargs["rules"]) for each in sources if "rules" in each.env_kwargs
        }
        if len(known) > 1:
            raise InputError(
                "these policies were made for different rules; name the rules to compare on"
            )
        asked = known.pop() if known else "stardust"
    return tuple(load_rules(each, **options.changes) for each in load_casinos(asked))


def at_one_table(sources: Sequence[Source], options: PolicyOptions) -> PolicyOptions:
    """`options`, with the shuffle and the other players that all these policies are to meet.

    The user's arguments decide those. Otherwise the trained policies do, if they agree.
    """
    table = {name: value for name, value in _said(options).items() if name in _OF_THE_TABLE}
    if options.other_players is not None:
        table.setdefault("other_players", 0)
    for name, example in _OF_THE_TABLE.items():
        own = {_own_value(source, name) for source in sources} - {None}
        if name not in table and len(own) > 1:
            values = " and ".join(f"{name}={value}" for value in sorted(own))
            raise InputError(
                f"these policies were trained at different tables, with {values}; "
                f"name the one to compare them at, as in {example}"
            )
        table.setdefault(name, own.pop() if own else getattr(EnvConfig, name))
    return replace(options, table=table)


def _own_value(source: Source, name: str) -> Any:
    """A policy's own shuffle or number of other players; None if it has no table of its own."""
    if name in source.env_kwargs:
        return getattr(read_config({name: source.env_kwargs[name]}), name)
    if name == "shuffle":
        return EnvConfig.shuffle if source.fixed_observations else None
    return source.trained_in[-1].other_players if source.trained_in else None


def resolve_config(
    sources: Sequence[Source], options: PolicyOptions, rules: Rules
) -> list[tuple[Source, EnvConfig]]:
    """Each policy in one casino, with its env."""
    if options.counting.given and not any(source.takes_counting for source in sources):
        flag = next(iter(options.counting.given)).replace("_", "-")
        raise InputError(f"--{flag} needs a counting system as the policy, such as hi-lo")
    said, settled = _said(options), []
    of_the_table = {name: said[name] for name in _OF_THE_TABLE if name in said}
    said_to_fixed = said if all(source.fixed_observations for source in sources) else of_the_table
    for source in sources:
        if source.compute:
            computed = source.compute(rules, _bets_to_choose(sources, options), options.counting)
            own = {name: getattr(source, name) for name in ("name", "kind", "identity", "steps")}
            source = replace(computed, **own)
        if source.fixed_observations:
            arguments = {**source.env_kwargs, **said_to_fixed}
        else:
            arguments = {**source.env_kwargs, **options.task, **said}
        config = read_config({**arguments, **options.table, "rules": rules})
        if source.env_reason and config.kwargs != read_config(source.env_kwargs).kwargs:
            source = replace(source, env_reason=_CHANGED + source.env_reason.removeprefix(_CHANGED))
        settled.append((source, config))
    return settled


def _said(options: PolicyOptions) -> dict[str, Any]:
    said = dict(options.env_kwargs or {})
    given = options.other_players or 0, said.get("other_players", 0)
    others = {as_int("other_players", each, 0, MAX_SEATS - 1) for each in given} - {0}
    if len(others) > 1:
        raise InputError("other_players is given twice, here and in env_kwargs; keep one")
    return said | ({"other_players": others.pop()} if others else {})


def _bets_to_choose(sources: Sequence[Source], options: PolicyOptions) -> Bets:
    """The user's; or the env's; or, to match the agents, every bet that any of them may place."""
    offers = options.bets, (options.env_kwargs or {}).get("bets"), options.task.get("bets")
    given = next((offer for offer in offers if offer is not None), None)
    menus = [
        read_config(s.env_kwargs).bets
        for s in sources
        if s.fixed_observations and s.env_kwargs.get("bets")
    ]
    return (sorted({bet for menu in menus for bet in menu}) or None) if given is None else given
