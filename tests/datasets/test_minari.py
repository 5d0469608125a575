"""Minari datasets, for offline RL."""

import math

import minari
import numpy as np
import pytest

from bj_gym import grade, load_policy, record, solve
from bj_gym.observation.encoding import row_of_batch


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [["basic", "--values"], ["hi-lo", "--bets", "1,8", "--env", "observation=dict"]]
)
def test_minari_loads_a_recorded_dataset(cli, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    cli("record", *flags, "--shoes", 3)
    dataset = minari.load_dataset(f"blackjack/{flags[0]}-v0")
    episode, env = dataset[2], dataset.recover_environment()
    assert row_of_batch(episode.observations, 0) in env.observation_space
    assert (len(episode) > 40, episode.terminations.tolist().index(True)) == (
        True,
        len(episode) - 1,
    )
    assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
    if "--values" in flags:
        best = np.nanargmax(episode.infos["action_values"][:-1], axis=1)
        assert (best == episode.actions).mean() > 0.85
    assert "exists" in cli("record", *flags, status=2)


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


@pytest.mark.slow
def test_importance_sampling_recovers_another_policys_exact_value(datasets):
    fresh = {"shuffle": "round", "reward": "expected"}
    log = record("mimic", "logs/mimic-v0", shoes=1200, epsilon=0.6, env_kwargs=fresh)
    target, estimates, returns = load_policy("never-bust"), [], []
    for episode in log:
        agrees = target.predict(episode.observations[:-1])[0] == episode.actions
        probs, masks = episode.infos["action_prob"][:-1], episode.infos["action_mask"][:-1]
        assert np.isin(np.round(probs - 0.6 / masks.sum(axis=1), 9), (0, 0.4)).all()
        estimates.append(np.prod(agrees / probs) * episode.rewards.sum())
        returns.append(episode.rewards.sum())
    error = np.std(estimates) / math.sqrt(len(estimates))
    assert np.mean(estimates) == pytest.approx(grade(target).ev, abs=3 * error)
    assert np.mean(returns) < grade(target).ev - 3 * error
    ends = minari.get_normalized_score(log, np.array([grade("random").ev, solve().ev]))
    assert ends == pytest.approx([0, 1])


def test_a_log_of_shoes_has_reference_scores_and_never_a_made_up_probability(datasets):
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="draws its own actions"):
        log = record(lambda obs: rng.integers(2, size=len(obs)), "logs/coin-v0", shoes=30)
    assert np.isnan(log[0].infos["action_prob"][0])
    assert 0.5 < minari.get_normalized_score(log, -2.0) < 1
