"""Rules, by name and in files."""

import codecs
import json
from dataclasses import FrozenInstanceError, asdict, fields

import pytest
from hypothesis import given

from bj_gym import Rules, load_rules
from bj_gym.game.rule_loading import casinos
from playing import CHOICES, all_rules

CLEAN = 'base = "ballys"\ndecks = 2\npenetration = 0.6\nblackjack_pays = 1.2\nhit_soft_17 = true\n'

WANTED = load_rules("ballys", decks=2, penetration=0.6, blackjack_pays=1.2, hit_soft_17=True)


def test_the_random_rules_of_these_tests_cover_every_field():
    assert set(CHOICES) == {rule.name for rule in fields(Rules)}


def test_there_are_eleven_presets_and_six_say_that_they_are_reconstructions():
    assert len(casinos()) == 11
    assert sum("could not be found" in casino.basis for casino in casinos().values()) == 6
    assert load_rules() == Rules(split_by="rank")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("STARDUST", "stardust"),
        ("Bally's", "ballys"),
        ("Caesar\u2019s Palace", "caesars"),
        ("Barbary Coast", "barbary"),
        ("atlantic_city", "atlantic-city"),
        ("Modern Strip", "modern-strip"),
        ("flamingo hilton", "flamingo"),
    ],
)
def test_names_are_read_as_people_write_them(written, name):
    assert load_rules(written) == casinos()[name].rules


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        ("# caf\xe9\n" + CLEAN).encode("cp1252"),
        b'Base = "BALLYS"\nDecks = "2"\npenetration = "60%"\n'
        b'blackjack-pays = "6:5"\nHIT_SOFT_17 = "yes"',
        b"base = ballys\ndecks = 2e0\npenetration = 60% # deep\n"
        b"blackjack_pays = 6:5\nhit_soft_17 = True",
        CLEAN.replace('"ballys"', "\u201cballys\u201d").encode(),
        json.dumps(asdict(WANTED)).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "mine.toml").write_bytes(data)
    assert load_rules(tmp_path / "mine.toml") == load_rules(str(tmp_path / "mine.toml")) == WANTED


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("stardst", "unknown casino 'stardst'; did you mean 'stardust'"),
        ({"deks": 2}, "unknown rule 'deks'; did you mean 'decks'"),
        ({"base": "nowhere"}, "unknown casino"),
        ({"decks": 0}, "decks must be a whole number from 1 to 8"),
        ({"decks": 2.5}, "whole number"),
        ({"decks": True}, "whole number"),
        ({"decks": 1, "Decks": 2}, "given twice"),
        ({"penetration": float("nan")}, "from 0 to below 1, not nan"),
        ({"penetration": 1}, "below 1"),
        ({"penetration": "0,75"}, "not '0,75'"),
        ({"blackjack_pays": "3:0"}, "from 1 to 10"),
        ({"peek": "sometimes"}, "'always', 'ace', 'never'"),
        ({"insurance": "perhaps"}, "true or false"),
        ({"natural_beats_21": False}, "needs peek='never'"),
        ({"h17": True, "s17": True}, "given twice"),
        ({"charlie": 2}, "from 3 to 21"),
        ({"min_bet": 2000}, "max_bet must be at least"),
        ("missing.toml", "cannot read missing.toml"),
        (7, "a casino's name"),
    ],
)
def test_bad_rules_name_the_cause(source, message):
    with pytest.raises(ValueError, match=message):
        load_rules(source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decks = ", "line 1|end of document"),
        ("format = 2", "upgrade"),
        ("", "is empty"),
        ("#" * 200_000, "too large"),
        ('{"decks": 1, "decks": 2}', "twice"),
        ("\0\1", "not a text file"),
        ("decks" + ".a" * 5000 + " = 1", "too many dotted parts"),
        ('{"decks": ' + "[" * 900 + "]" * 900 + "}", "not valid JSON"),
        ("decks = 2" + " " * 90_000 + '"', "not valid TOML"),
    ],
    ids=range(9),
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        load_rules(tmp_path / "bad.toml")


@given(all_rules)
def test_rules_survive_json_and_text(rules):
    assert load_rules(json.loads(json.dumps(asdict(rules)))) == rules
    assert load_rules({name.upper(): str(value) for name, value in asdict(rules).items()}) == rules


def test_rules_are_frozen():
    with pytest.raises(FrozenInstanceError):
        Rules().decks = 1


def test_players_short_names_are_read_in_files_and_flags(tmp_path, cli):
    (tmp_path / "mine.toml").write_text(
        "decks = inf\nH17 = yes\ndas = no\nrsa = 1\nls = no\nenhc = true\ncsm = yes", "utf-8"
    )
    wanted = Rules(
        "inf",
        0,
        hit_soft_17=True,
        double_after_split=False,
        resplit_aces=True,
        surrender="none",
        peek="never",
    )
    assert load_rules(tmp_path / "mine.toml") == wanted
    printed = json.loads(
        cli("rules", tmp_path / "mine.toml", "--set", "S17", "--set", "ls=yes", "--json")
    )
    assert load_rules(printed) == load_rules(wanted, hit_soft_17=False, surrender="late")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("surrender = no", {"surrender": "none"}),
        ("surrender = false", {"surrender": "none"}),
        ("peek = no", {"peek": "never"}),
        ("charlie = off", {"charlie": 0}),
        ("blackjack pays = 6:5", {"blackjack_pays": 1.2}),
        ("  hit soft 17=true  # as on the Strip", {"hit_soft_17": True}),
        ("min_bet=$25", {"min_bet": 25}),
        ("Max bet = $2,000", {"max_bet": 2000}),
        ("nrsa = yes", {"resplit_aces": False}),
        ("nrsa = no", {"resplit_aces": True}),
        ("hsa = yes", {"hit_split_aces": True}),
        ("doa = yes", {"double_on": "any"}),
        ("d10 = yes", {"double_on": "10-11"}),
        ("d9 = yes", {"double_on": "9-11"}),
    ],
)
def test_rules_are_read_as_players_write_them(tmp_path, line, meant):
    (tmp_path / "mine.toml").write_text(line, "utf-8")
    assert load_rules(tmp_path / "mine.toml") == Rules(**meant)


def test_a_short_name_is_never_guessed_at():
    with pytest.raises(ValueError, match="does not say which totals"):
        load_rules(doa="no")
    with pytest.raises(ValueError, match="unknown rule 'xrsa'") as refusal:
        load_rules(xrsa="yes")
    assert "'rsa'" not in str(refusal.value)


def test_money_may_have_its_sign_and_a_number_of_bets_may_not(cli):
    flags = "--set", "min_bet=$25", "--set", "doa", "--json"
    signed = cli("plan", "$1,500", "--bet", "$50", *flags)
    assert signed == cli("plan", 1500, "--bet", 50, *flags)
    assert "bankroll" in cli("simulate", "--bankroll", "$500", status=2)
