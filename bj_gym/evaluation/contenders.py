"""The policies that a comparison is given, and their unique names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike, fspath
from typing import NamedTuple, TypeAlias

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import as_int
from bj_gym.evaluation.leads import BASIC, is_same_player
from bj_gym.evaluation.seeds import check_seeds
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy

PolicyOrSeeds: TypeAlias = PolicySource | Sequence[PolicySource]


class Contender(NamedTuple):
    """One policy, or the seeds of one algorithm."""

    name: str | None
    sources: Sequence[PolicySource]
    is_seeds: bool = False
    seed_names: Sequence[str] = ()  # by default, `name` and each seed's position


def read_contenders(policies: object, caller: str) -> list[Contender]:
    if not isinstance(policies, Iterable) or isinstance(policies, str):
        policies = []
    named = policies.items() if isinstance(policies, Mapping) else ((None, p) for p in policies)
    contenders = []
    for key, given in named:
        name = None if key is None else str(key)
        if isinstance(given, str) or not isinstance(given, Sequence):
            contenders.append(Contender(name, [given]))
        else:
            as_int(f"the number of seeds of {name or 'a policy'}", len(given), 1, 1000)
            contenders.append(Contender(name, given, is_seeds=True))
    if not contenders:
        raise InputError(f"{caller} needs a list of policies, such as ['basic', 'random']")
    return contenders


def named_groups(
    contenders: Sequence[Contender],
    players: Sequence[BoundPolicy],
    basic: BoundPolicy,
    reserved: Sequence[str],
) -> dict[str, list[BoundPolicy]]:
    """Group the players by contender, and give every contender and player a unique name.

    No contender keeps a name that is `reserved` for another row of the result.
    """
    name_counts, remaining = Counter(player.name for player in players), iter(players)
    groups = [list(islice(remaining, len(contender.sources))) for contender in contenders]
    names: list[str] = []
    for (name, sources, is_seeds, _), group in zip(contenders, groups, strict=True):
        if is_seeds:
            check_seeds([player.source for player in group])
        elif not name and name_counts[group[0].name] > 1 and isinstance(sources[0], str | PathLike):
            name = fspath(sources[0])
        name = name or group[0].name
        poses_as_basic = slug(name) == slug(BASIC) and not is_same_player(group[0], basic)
        is_taken = poses_as_basic or slug(name) in map(slug, reserved)
        names.append(f"{name} #{len(names) + 1}" if is_taken else name)

    def members(index: int) -> list[str]:
        seeds = range(len(groups[index])) if contenders[index].is_seeds else ()
        return [*contenders[index].seed_names] or [f"{names[index]} {seed}" for seed in seeds]

    while True:
        used = [[name, *members(index)] for index, name in enumerate(names)]
        uses = Counter(name for group_names in used for name in group_names)
        clashing = [
            index for index, group_names in enumerate(used) if any(uses[x] > 1 for x in group_names)
        ]
        if not clashing:
            break
        for index in clashing:
            names[index] += f" #{index + 1}"
    return {
        name: [replace(p, name=n) for p, n in zip(group, members(index) or [name], strict=True)]
        for index, (name, group) in enumerate(zip(names, groups, strict=True))
    }
