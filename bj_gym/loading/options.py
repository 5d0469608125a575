"""Resolves each policy's env configuration from the user's options and the policy's metadata.

Each env argument is taken from the first of these that gives it:

1. The user's `rules` and `other_players`. `changes` are applied on top of the rules.
2. The user's `env_kwargs`.
3. The env of the `task` or the session, if there is one.
4. The env that the policy was trained in or made for (`Source.env_kwargs`).
5. The env's defaults.

A policy with `fixed_observations` skips step 3. If it is compared with policies that lack
`fixed_observations`, it takes only `shuffle` and `other_players` from the user's `env_kwargs`. All
policies in a comparison share the rules, the shuffle and the number of other players.

The env's `bets` argument lists the bets that can be placed. `PolicyOptions.bets` is different: it
is for a policy that has no bets yet. A counting system or the perfect player is computed for those
bets, which then become part of its `env_kwargs`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, TypeAlias

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.game.casino_pools import load_casinos
from bj_gym.game.counting import NO_COUNTING, Counting
from bj_gym.game.env_config import MAX_SEATS, EnvConfig, read_config
from bj_gym.game.rule_loading import RulesSource, load_rules
from bj_gym.game.rules import Rules
from bj_gym.game.tasks import TASKS, find_task
from bj_gym.game.wagers import Bets
from bj_gym.policy.source import Source

EnvKwargs: TypeAlias = Mapping[str, Any] | None
_OVERRIDE_PREFIX = "the env that the arguments set, with its other settings from "
_TABLE_ARGUMENTS = {
    "shuffle": 'env_kwargs={"shuffle": "cut-card"}, or --env shuffle=cut-card',
    "other_players": "other_players=0, or --other-players 0",
}
"""The env arguments that compared policies share besides the rules, each with a usage example."""


@dataclass(frozen=True)
class PolicyOptions:
    """The user's options for loading policies. They are validated only when they are used."""

    rules: RulesSource | Sequence[RulesSource] | None = None
    env_kwargs: EnvKwargs = None
    _: KW_ONLY
    changes: Mapping[str, Any] = field(default_factory=dict)
    other_players: object = None
    bets: Bets = None
    counting: Counting = NO_COUNTING  # for a counting system that is given by name
    task: Mapping[str, Any] = field(default_factory=dict)
    table: Mapping[str, Any] = field(default_factory=dict)  # set by `with_shared_table`
    deterministic: bool = True

    @property
    def env_bets(self) -> Bets:
        """The bets of the env that the user's `env_kwargs` or the task describe, if any."""
        bets: Bets = (self.env_kwargs or {}).get("bets")
        return self.task.get("bets") if bets is None else bets


def with_task(options: PolicyOptions) -> PolicyOptions:
    """If `options.rules` names a benchmark task, substitute that task's rules and env."""
    name = find_task(options.rules) if isinstance(options.rules, str) else None
    if name is None:
        return options
    return replace(options, rules=TASKS[name].scored_rules, task=TASKS[name].env_kwargs)


def playing_alone(options: PolicyOptions) -> PolicyOptions:
    """Return the options of an exact figure, which has no room for other players."""
    if others := int(_user_env_kwargs(options).get("other_players", 0)):
        raise InputError(
            f"an exact figure is for a player who is alone at the table, so it cannot use "
            f"other_players={others}; leave that out, or use evaluate, grade_shoe or simulate"
        )
    return options


def resolve_casinos(sources: Sequence[Source], options: PolicyOptions) -> tuple[Rules, ...]:
    """The rules of each casino to play in. All the policies share them."""
    requested = (options.env_kwargs or {}).get("rules") if options.rules is None else options.rules
    if requested is None:
        policy_rules = {
            load_casinos(source.env_kwargs["rules"])
            for source in sources
            if "rules" in source.env_kwargs
        }
        if len(policy_rules) > 1:
            raise InputError(
                "these policies were made for different rules; name the rules to compare on"
            )
        requested = policy_rules.pop() if policy_rules else "stardust"
    return tuple(load_rules(casino, **options.changes) for casino in load_casinos(requested))


def with_shared_table(sources: Sequence[Source], options: PolicyOptions) -> PolicyOptions:
    """Return `options` with one shuffle and one number of other players for all the policies.

    The user's arguments take priority, and then the task's. Otherwise the policies' own values are
    used, and must agree.
    """
    table = {
        name: value for name, value in _user_env_kwargs(options).items() if name in _TABLE_ARGUMENTS
    }
    if options.other_players is not None:
        table.setdefault("other_players", 0)
    if options.task:
        table = {
            name: getattr(read_config(options.task), name) for name in _TABLE_ARGUMENTS
        } | table
    for name, example in _TABLE_ARGUMENTS.items():
        policy_values = {_table_argument_of(source, name) for source in sources} - {None}
        if name not in table and len(policy_values) > 1:
            values = " and ".join(f"{name}={value}" for value in sorted(policy_values))
            raise InputError(
                f"these policies were trained at different tables, with {values}; "
                f"name the one to compare them at, as in {example}"
            )
        table.setdefault(name, policy_values.pop() if policy_values else getattr(EnvConfig, name))
    return replace(options, table=table)


def _table_argument_of(source: Source, name: str) -> Any:
    """The policy's own `shuffle` or `other_players`, or None if it has no preference."""
    if name in source.env_kwargs:
        return getattr(read_config({name: source.env_kwargs[name]}), name)
    if name == "shuffle":
        return EnvConfig.shuffle if source.fixed_observations else None
    return source.trained_in[-1].other_players if source.trained_in else None


def resolve_config(
    sources: Sequence[Source], options: PolicyOptions, rules: Rules
) -> list[tuple[Source, EnvConfig]]:
    """Pair each source with its `EnvConfig`. A source that has `compute` is computed here."""
    if options.counting.given and not any(source.takes_counting for source in sources):
        flag = next(iter(options.counting.given)).replace("_", "-")
        raise InputError(f"--{flag} needs a counting system as the policy, such as hi-lo")
    user_kwargs, resolved = _user_env_kwargs(options), []
    table_kwargs = {name: user_kwargs[name] for name in _TABLE_ARGUMENTS if name in user_kwargs}
    kwargs_if_fixed = (
        user_kwargs if all(source.fixed_observations for source in sources) else table_kwargs
    )
    for source in sources:
        if source.compute:
            computed = source.compute(rules, _available_bets(sources, options), options.counting)
            metadata = {
                name: getattr(source, name) for name in ("name", "kind", "identity", "steps")
            }
            source = replace(computed, **metadata)
        if source.fixed_observations:
            arguments = {**source.env_kwargs, **kwargs_if_fixed}
        else:
            arguments = {**source.env_kwargs, **options.task, **user_kwargs}
        config = read_config({**arguments, **options.table, "rules": rules})
        if source.env_reason and config.kwargs != read_config(source.env_kwargs).kwargs:
            source = replace(
                source,
                env_reason=_OVERRIDE_PREFIX + source.env_reason.removeprefix(_OVERRIDE_PREFIX),
            )
        resolved.append((source, config))
    return resolved


def _user_env_kwargs(options: PolicyOptions) -> dict[str, Any]:
    """The user's `env_kwargs`, merged with `options.other_players`."""
    kwargs = dict(options.env_kwargs or {})
    given = options.other_players or 0, kwargs.get("other_players", 0)
    others = {as_int("other_players", count, 0, MAX_SEATS - 1) for count in given} - {0}
    if len(others) > 1:
        raise InputError("other_players is given twice, as an argument and in env_kwargs; keep one")
    return kwargs | ({"other_players": others.pop()} if others else {})


def _available_bets(sources: Sequence[Source], options: PolicyOptions) -> Bets:
    """The bets that a computed strategy may choose from.

    These are `options.bets`, or else the bets in the user's `env_kwargs` or in the task. Failing
    those, they are all the bets of the trained policies, so that a comparison is fair.
    """
    given = options.env_bets if options.bets is None else options.bets
    menus = [
        read_config(source.env_kwargs).bets
        for source in sources
        if source.fixed_observations and source.env_kwargs.get("bets")
    ]
    return (sorted({bet for menu in menus for bet in menu}) or None) if given is None else given
