"""Generated indices and correlations, against published ones, and what they win."""

from itertools import product

import gymnasium as gym
import pytest

from bj_gym import Action, compare, count_strategy, load_rules, simulate
from bj_gym.game.counting import SYSTEMS
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.removal import STANDARD_GAME, effects_of_removal
from playing import BETTING, play

# The Illustrious 18 and the Fab 4: Hi-Lo, several decks, dealer stands on soft 17.
ILLUSTRIOUS_18 = (
    "any/A/insurance/3, hard 16/T/stand/0, hard 15/T/stand/4, hard 16/9/stand/5, "
    "hard 12/2/stand/3, hard 12/3/stand/2, hard 12/4/stand/0, hard 12/5/stand/-2, "
    "hard 12/6/stand/-1, hard 13/2/stand/-1, hard 13/3/stand/-2, hard 10/T/double/4, "
    "hard 10/A/double/4, hard 11/A/double/1, hard 9/2/double/1, hard 9/7/double/3, "
    "T,T/5/split/5, T,T/6/split/4"
)

FAB_4 = "hard 14/T/surrender/3, hard 15/T/surrender/0, hard 15/9/surrender/2, hard 15/A/surrender/1"

# Betting and insurance correlations, as blackjackapprenticeship.com lists them.
CORRELATIONS = {
    "hi-lo": (0.97, 0.76),
    "ko": (0.98, 0.78),
    "hi-opt-1": (0.88, 0.85),
    "hi-opt-2": (0.91, 0.91),
    "omega-2": (0.92, 0.85),
    "zen": (0.96, 0.85),
    "halves": (0.99, 0.72),
}

# Peter Griffin's effects of removal for one deck, in percent, quoted second-hand.
GRIFFIN = -0.61, 0.38, 0.44, 0.55, 0.69, 0.46, 0.28, 0, -0.18, -0.51

BETS = 1, 2, 4, 8


@pytest.mark.parametrize(
    ("surrender", "published"), [("none", ILLUSTRIOUS_18), ("late", FAB_4)], ids=["18", "4"]
)
def test_hi_lo_indices_are_within_a_point_of_the_published_ones(surrender, published):
    found = count_strategy(load_rules("stardust", surrender=surrender)).indices
    mine = {(index.hand, index.up, index.play): index.count for index in found if index.above}
    for *cell, count in (entry.split("/") for entry in published.split(", ")):
        assert abs(mine[tuple(cell)] - int(count)) <= 1, cell


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        n if n in ("hi-lo", "ko", "halves") else pytest.param(n, marks=pytest.mark.slow)
        for n in SYSTEMS
    ],
)
def test_each_system_has_its_published_correlations_and_wins_only_with_penetration(name):
    strategy = count_strategy("stardust", name, bets=BETS)
    assert (strategy.betting_correlation, strategy.insurance_correlation) == pytest.approx(
        CORRELATIONS[name], abs=0.01
    )
    assert simulate(strategy, rounds=3_000_000).interval[0] > 0
    control = simulate(strategy, load_rules("stardust", penetration=0), 3_000_000)
    assert (control.mean_bet, control.ev < 0) == (1, True)


def test_effects_of_removal_are_near_griffins():
    assert [100 * effect for effect in effects_of_removal(STANDARD_GAME)] == pytest.approx(
        GRIFFIN, abs=0.06
    )


def test_a_users_own_tags_work_at_any_scale():
    doubled = count_strategy("stardust", [2 * tag for tag in SYSTEMS["hi-lo"].tags])
    assert doubled.indices[0].count == pytest.approx(2 * count_strategy().indices[0].count, abs=1)
    assert doubled.advise_at(12, "T T", "6") == Action.SPLIT
    assert doubled.advise_at(6, "T T", "6") == Action.STAND
    with pytest.raises(ValueError, match="all alike"):
        count_strategy(count=[1] * 10)
    for small in ([tag / 10 for tag in SYSTEMS["hi-lo"].tags], doubled.effects_of_removal):
        with pytest.raises(ValueError, match=r"too small.*multiply them"):
            count_strategy(count=small)


def test_the_best_ramp_jumps_where_the_edge_turns_and_the_kelly_ramp_climbs():
    best, kelly = count_strategy(bets=BETS), count_strategy(bets=BETS, kelly=400)
    assert [best.ramp[count] for count in (-5, 0, 1, 9)] == [1, 1, 8, 8]
    assert [kelly.ramp[count] for count in (0, 2, 3, 6)] == [1, 2, 4, 8]


@pytest.mark.full
@pytest.mark.parametrize("rules", ["horseshoe", "caesars", "stardust", "atlantic-city"])
def test_the_edge_at_each_common_count_is_what_its_rounds_win(rules):
    strategy = count_strategy(rules, bets=(1, 8))
    result = simulate(strategy, rounds=10**9, seed=1)
    assert strategy.ramp[0] == 1
    for row in result.by_count[1:-1]:
        if row.frequency > 0.02:
            print(rules, row, strategy.edges[row.true_count])
            room = 3e-4 + 1.96 * row.stderr
            assert strategy.edges[row.true_count] == pytest.approx(row.edge, abs=room)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["modern-strip", "horseshoe"])
def test_the_strategy_is_the_chart_and_its_listed_indices(rules):
    strategy, chart = count_strategy(rules), basic_strategy(rules)
    # A pair that is not split follows its total's indices, where it has none of its own.
    for hand, *names in (
        ("8 8", "8,8"),
        ("7 7", "hard 14", "7,7"),
        ("5 5", "hard 10", "5,5"),
        ("T 6", "hard 16"),
    ):
        for up, count in product("23456789TA", range(-11, 12)):
            listed = {
                index.play: count >= index.count if index.above else count <= index.count
                for name in names
                for index in strategy.indices
                if (index.hand, index.up) == (name, up)
            }
            played, usual = (
                a.name.lower()
                for a in (strategy.advise_at(count, hand, up), chart.advise(hand, up))
            )
            assert listed.get(
                played,
                played == usual or listed.get(usual) is False or listed.get("stand") is False,
            )
            assert played == "surrender" or not listed.get("surrender") or rules == "horseshoe"


def test_a_counter_places_its_own_bet_in_an_env_or_says_that_it_cannot():
    env = gym.make(BETTING, rules={"decks": 1})
    play("2 3 4 T 5 6", "6 stand", env)
    assert env.step(count_strategy(bets=(1, 8)).act(env))[4]["action"] == 9
    env.reset(seed=0)
    with pytest.raises(ValueError, match="bets 12, but the env's bets are"):
        count_strategy(bets=(1, 12)).act(env)


@pytest.mark.slow
def test_reading_indices_off_a_player_recovers_the_generated_ones():
    (entry,) = compare(["hi-lo"], rounds=100_000, bets=BETS).entries
    assert len(entry.indices) == 24
    assert all(index.learned == index.generated for index in entry.indices)
    assert entry.paths.percentiles[5][-1] < 0 < entry.paths.percentiles[95][-1]
