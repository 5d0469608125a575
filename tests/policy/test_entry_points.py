"""A policy plays the same way through every entry point."""

import json
import re
from fractions import Fraction

import gymnasium as gym
import minari
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import bj_gym
from bj_gym import Action, count_strategy, grade, load_policy, simulate
from bj_gym.formats.q_tables import STATES
from bj_gym.terminal.layout import Picture
from bj_gym.terminal.session import Options
from bj_gym.terminal.table_game import Seating, TableGame
from playing import BETTING, PLAY, seeds

RAMP = {1: 2, 2: 4, 3: 8}
SMALL = {"decks": 2, "max_hands": 1, "insurance": False, "surrender": "none", "double_on": "none"}


@pytest.fixture(scope="module", autouse=True)
def datasets(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MINARI_DATASETS_PATH", str(tmp_path_factory.mktemp("minari")))
        yield


def first_bets(policy, arguments, name):
    """The first bet of each recorded episode."""
    dataset = bj_gym.record(policy, f"entry-points/{name}-v0", shoes=3, env_kwargs=arguments)
    return {arguments["bets"][episode.actions[0] - 6] for episode in dataset}


def test_a_bet_that_cannot_be_paid_becomes_the_largest_that_can():
    wants_8 = count_strategy(SMALL, ramp={-11: 8})
    arguments = {"rules": SMALL, "bets": (1, 4, 8), "bankroll": 5}
    env = gym.make(BETTING, **arguments)
    obs, _ = env.reset(seed=0)
    assert wants_8.act(env) == load_policy(wants_8, arguments).predict(obs)[0] == 6 + 1
    assert first_bets(wants_8, arguments, "short") == {4}
    session = arguments | {"rules": SMALL | {"penetration": 0}, "rounds": 1, "utility": "linear"}
    won = bj_gym.grade_session(wants_8, **session).value
    assert won == pytest.approx(4 * grade(wants_8, session["rules"]).ev)


def test_a_policy_that_is_shown_its_money_gets_what_the_env_does_with_an_illegal_bet():
    def asks_for_8(obs):
        return np.where(obs["total"] == 0, 6 + 2, 0)

    arguments = {"bets": (1, 4, 8), "bankroll": 5, "observation": "dict"}
    env = gym.make(BETTING, **arguments)
    obs, _ = env.reset(seed=0)
    assert load_policy(asks_for_8, arguments).predict(obs)[0] == env.step(6 + 2)[4]["action"] == 6


def test_a_ramp_answers_in_the_envs_own_numbers_or_is_refused():
    counter = count_strategy(ramp=RAMP)
    env = gym.make(BETTING, bets=(8, 4, 2, 1))
    obs, info = env.reset(seed=0, options={"true_count": 3})
    assert int(info["true_count"]) == 3
    assert counter.act(env) == load_policy(counter, env.unwrapped.env_kwargs).predict(obs)[0] == 6
    with pytest.raises(ValueError, match="does not say what the env's bets are"):
        counter.predict(obs)
    assert env.step(bj_gym.basic_strategy().predict(obs)[0])[4]["action"] == 6 + 3
    with pytest.raises(ValueError, match="bets 2, but the env's bets are 1,5,10,25"):
        load_policy(counter, {"bets": (1, 5, 10, 25)})


@pytest.mark.parametrize("policy", ["basic", "composition"])  # in compiled code, and not
def test_a_flat_bettor_places_the_envs_smallest_bet(policy):
    at_1, at_5 = (simulate(policy, SMALL, 999, env_kwargs=e) for e in (None, {"bets": (10, 5)}))
    assert (at_5.mean_bet, at_5.ev) == (5, pytest.approx(5 * at_1.ev))
    with pytest.raises(ValueError, match="bets 1; only a counting system"):
        simulate(policy, SMALL, 999, bets=(5, 10))


def sixty_forty(total):
    return [0.4, 0.6] if total < 17 else [0.6, 0.4]


def on_observations(obs):
    rows = np.array([sixty_forty(total) for total in obs[:, :18].argmax(axis=1) + 4])
    return np.pad(rows, ((0, 0), (0, 4)))


SIXTY_FORTY = {
    "table": {state: sixty_forty(state[0]) for state in STATES},
    "per_state": bj_gym.per_state(lambda state: sixty_forty(state[0])),
    "per_hand": bj_gym.per_hand(lambda hand: dict(enumerate(sixty_forty(hand.total)))),
    "per_prompt": bj_gym.per_prompt(
        lambda prompts: [
            dict(enumerate(sixty_forty(int(re.search(r"hand is \w+ (\d+)", prompt)[1]))))
            for prompt in prompts
        ]
    ),
    "function": on_observations,
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SIXTY_FORTY)
def test_probabilities_are_sampled_only_if_not_deterministic(kind):
    policy, rules = SIXTY_FORTY[kind], "sutton-barto"
    hits_below_17 = grade(bj_gym.per_state(lambda state: int(state[0] < 17)), rules).ev
    stochastic_ev = grade(SIXTY_FORTY["table"], rules, deterministic=False).ev
    assert grade(policy, rules).ev == pytest.approx(hits_below_17)
    assert grade(policy, rules, deterministic=False).ev == pytest.approx(stochastic_ev)
    assert stochastic_ev < hits_below_17 - 0.1
    obs, _ = gym.make(PLAY, rules=rules).reset(options={"hand": "T 5", "up": "T"})
    player, many = load_policy(policy, {"rules": rules}), np.tile(obs, (4000, 1))
    assert (player.predict(many)[0] == Action.HIT).all()
    assert player.predict(many, deterministic=False)[0].mean() == pytest.approx(0.6, abs=0.03)


def test_the_commands_sample_if_asked_and_ties_get_a_warning(cli, tmp_path):
    np.save(tmp_path / "q.npy", np.full((32, 11, 2, 2), 0.5))
    with pytest.warns(UserWarning, match="same highest probability"):
        stands = grade(tmp_path / "q.npy").ev
    stochastic_ev = json.loads(cli("grade", tmp_path / "q.npy", "--stochastic", "--json"))["ev"]
    assert stochastic_ev == grade(tmp_path / "q.npy", deterministic=False).ev != stands


def test_a_comparison_seats_every_policy_at_one_table(tabular_run):
    result = bj_gym.compare(["mimic", tabular_run], rounds=99, env_kwargs={"shuffle": "round"})
    assert [entry.over_basic.method for entry in result.entries] == ["exact"] * 2


def of_kind(kind, limits, wanted, menu, rules):
    """A policy of the given kind that hits below a limit for each up card, and has one bet."""
    if kind == "function":
        place = 6 + menu.index(wanted)
        return lambda obs: np.where(obs["total"] == 0, place, obs["total"] < limits[obs["up_card"]])
    if kind == "per_hand":
        return bj_gym.per_hand(lambda hand: int(hand.total < limits[hand.up_card]))
    if kind == "table":
        return {state: int(state[0] < limits[state[1]]) for state in STATES}
    return count_strategy(rules, ramp={-11: wanted}, indices="none")


@pytest.mark.slow
@settings(max_examples=12, phases=[Phase.generate])  # Shrinking would take minutes.
@given(
    st.sampled_from(["function", "per_hand", "table", "ramp"]),
    st.lists(st.integers(1, 9), min_size=2, max_size=4, unique=True),
    st.data(),
    seeds,
)
def test_every_entry_point_plays_the_same_policy(kind, menu, data, seed):
    rules = bj_gym.load_rules(SMALL | {"penetration": 0})
    limits, menu = np.random.default_rng(seed).integers(12, 20, size=11), tuple(menu)
    wanted = data.draw(st.sampled_from(menu)) if kind in ("function", "ramp") else min(menu)
    money = data.draw(st.integers(min(menu), 10))
    policy, paid = of_kind(kind, limits, wanted, menu, rules), min(wanted, money)
    paid = max(bet for bet in menu if bet <= paid)
    table = {"rules": rules, "bets": menu, "observation": "dict", "episode": "round"}
    player = load_policy(policy, table)

    exact = grade(player).ev
    played, shoes = (
        simulate(player, rounds=40_000, seed=seed),
        bj_gym.grade_shoe(player, shoes=4000),
    )
    assert played.mean_bet == wanted
    for result in (played, shoes):
        assert result.ev == pytest.approx(wanted * exact, abs=4.5 * result.stderr + 1e-9)
    session = bj_gym.grade_session(player, bankroll=money, rounds=1, utility="linear", bets=menu)
    assert session.value == pytest.approx(paid * exact)

    envs = gym.make_vec(BETTING, 50, **table, bankroll=money)
    obs, _ = envs.reset(seed=seed)
    assert {menu[action - 6] for action in player.act(envs)} == {paid}
    envs, name = (
        gym.make_vec(BETTING, 50, **table),
        f"entry-points/case-v{len(minari.list_local_datasets())}",
    )
    obs, _ = envs.reset(seed=seed)
    for _ in range(8):
        actions = player.act(envs)
        assert (player.predict(obs)[0] == actions).all()
        obs = envs.step(actions)[0]
    for episode in bj_gym.record(policy, name, shoes=20, env_kwargs=table):
        assert (player.predict(episode.observations)[0][:-1] == episode.actions).all()

    game = TableGame(
        Options(rules, seed, 1, no_pauses=True),
        Picture(""),
        Seating(0, Fraction(money), agents=[player]),
    )
    game.run()
    assert game.picture.spots[0].bet == paid
