"""Tables that are kept on disk change no result, and cost nothing but time when they fail."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bj_gym import count_strategy, grade_shoe, load_rules
from bj_gym._system import disk_cache
from bj_gym._system.disk_cache import disk_cached
from bj_gym.strategy import counter, estimates, ramps

SMALL = load_rules("stardust", decks=2, penetration=0.5, max_hands=1)


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "cache_folder", lambda: tmp_path / "code")
    return tmp_path / "tables"


def noise():
    return {"numbers": np.random.default_rng().random(1000)}


@pytest.mark.slow
def test_a_seed_gives_one_grade_with_or_without_the_cache(tables, monkeypatch):
    monkeypatch.setattr(estimates, "_MODELS", {})
    first = grade_shoe("basic", SMALL, (1, 8), shoes=100)
    estimates._MODELS.clear()
    monkeypatch.setattr(estimates.ValueModel, "_fit", None)
    monkeypatch.setattr(estimates, "partial", lambda *_: None)
    assert grade_shoe("basic", SMALL, (1, 8), shoes=100) == first


def test_no_change_of_a_rule_a_tag_or_an_index_is_answered_from_an_old_table(tables, monkeypatch):
    def edges(rules=SMALL, count="hi-lo", **options):
        counter._measured.cache_clear()
        return count_strategy(rules, count, **options).measured(40_000).edges.tobytes()

    others = [
        {"rules": load_rules(SMALL, burn_cards=2)},
        {"count": "zen"},
        {"indices": "i18"},
        {"true_count": "half-deck"},
    ]
    found = [edges(), *(edges(**each) for each in others)]
    assert len(set(found)) == sum("edges" in np.load(path) for path in tables.iterdir()) == 5
    monkeypatch.setattr(ramps, "_measure", None)
    assert edges(load_rules(SMALL, min_bet=25)) == found[0]


def with_a_bit_flipped(content):
    return content[:2000] + bytes([content[2000] ^ 1]) + content[2001:]


@pytest.mark.parametrize("damage", [lambda content: content[:99], with_a_bit_flipped, bytes])
def test_a_damaged_or_outdated_table_is_made_again(tables, monkeypatch, damage):
    first = disk_cached("q", noise)["numbers"]
    assert (disk_cached("q", noise)["numbers"] == first).all()
    (path,) = tables.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    if damage is bytes:
        monkeypatch.setattr(disk_cache, "_source_hash", lambda: "a later version")
    second = disk_cached("q", noise)["numbers"]
    assert (second != first).all()
    assert (disk_cached("q", noise)["numbers"] == second).all()


def test_the_cache_is_bounded_and_may_be_shared_or_full(tables, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 30_000)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(
            lambda n: disk_cached(n % 9, lambda: noise() | {"n": n % 9})["n"], range(200)
        )
    assert list(found) == [n % 9 for n in range(200)]
    disk_cached("last", noise)
    assert 0 < sum(path.stat().st_size for path in tables.iterdir()) <= 30_000

    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)
    assert disk_cached("new", noise)["numbers"].shape == (1000,)
