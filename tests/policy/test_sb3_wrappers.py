"""An SB3 model is graded as its own `predict` plays, or rejected with advice that works."""

import base64
import json
import re
import sys
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from bj_gym import grade, load_policy, load_rules, per_state, score
from places import START_METHOD
from playing import BETTING, PLAY

QUICK, TEXTBOOK = {"max_hands": 1, "decks": 2}, "TextbookBlackjack-v0"


def make(env_id=PLAY, **arguments):
    return gym.make(env_id, **{"rules": QUICK} | arguments)


def trained(kind, env, **options):
    is_dqn = issubclass(kind, DQN)
    options |= {"learning_starts": 8} if is_dqn else {"n_steps": 16}
    return kind("MlpPolicy", env, seed=0, **options).learn(64)


def masks_of(observations):
    return observations[:, 30:36] > 0


def ev_of_predict(model, normalize=lambda obs: obs, **options):
    def play(obs):
        masks = {"action_masks": masks_of(obs)} if isinstance(model, MaskablePPO) else {}
        return model.predict(normalize(obs), deterministic=True, **masks)[0]

    return grade(play, QUICK, **options).ev


def advised(model, env):
    """The wrapper function that the error for a rejected model suggests."""
    with pytest.raises(ValueError, match="wrap it in a function") as error:
        grade(model)
    assert "model.policy" not in str(error.value)
    code = re.search("`(lambda .*?)`", str(error.value))[1]
    return eval(code, {"model": model, "env": env, "masks_of": masks_of})


class MaskingDQN(DQN):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        values = self.q_net(torch.as_tensor(observation)).detach().numpy()
        return np.where(masks_of(observation), values, -np.inf).argmax(axis=1), state


class PassesOn(MaskablePPO):
    def predict(self, observation, **options):
        return super().predict(observation, **options)


class Configured(gym.Wrapper):
    config = rules = env_kwargs = "mine"


@pytest.mark.parametrize(
    ("kind", "wrap"), [(MaskingDQN, lambda env: env), (PassesOn, Configured), (PPO, Configured)]
)
def test_a_model_is_asked_through_its_own_predict(kind, wrap):
    model = trained(kind, wrap(make()))
    result = grade(model)
    assert result.ev == ev_of_predict(model)
    assert (result.illegal_rate == 0) == (kind is not PPO)
    assert result.conditions.endswith("graded in the env that the model holds")


def test_probabilities_are_those_that_predict_samples_from_or_are_refused():
    class Sampler(ActorCriticPolicy):  # As in SBX, where it is no torch distribution that samples.
        def _predict(self, observation, deterministic=False):
            return super()._predict(observation, True)

    for model in (trained(MaskingDQN, make()), PPO(Sampler, make())):
        with pytest.raises(ValueError, match="probabilities cannot be read"):
            grade(model, deterministic=False)
    dqn = trained(DQN, make(), exploration_final_eps=0.3)

    def epsilon_greedy(obs):
        return 0.7 * np.eye(6)[dqn.predict(obs, deterministic=True)[0]] + 0.05

    wanted = grade(epsilon_greedy, QUICK, deterministic=False).ev
    assert grade(dqn, deterministic=False).ev == pytest.approx(wanted, abs=1e-12)


class Unknown(gym.Wrapper):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PPO, MaskablePPO])
@pytest.mark.parametrize("fault", ["closed", "unknown wrapper", "envs differ", "another env"])
def test_the_advice_of_a_refusal_keeps_the_normaliser_and_the_masks(kind, fault):
    makers = {
        "closed": lambda: SubprocVecEnv([make], START_METHOD),
        "unknown wrapper": lambda: SubprocVecEnv([lambda: Unknown(make())], START_METHOD),
        "envs differ": lambda: DummyVecEnv([make, lambda: make(shuffle="round")]),
        "another env": lambda: DummyVecEnv([make]),
    }
    model = trained(kind, env := VecNormalize(makers[fault]()))
    if fault == "closed":
        env.close()
    if fault == "another env":
        env.venv = DummyVecEnv([lambda: make(count="ko")])
    assert grade(advised(model, env), QUICK).ev == ev_of_predict(model, env.normalize_obs)
    assert ev_of_predict(model, env.normalize_obs) != ev_of_predict(model)
    env.close()


@pytest.mark.parametrize("kind", [PPO, A2C, DQN])
def test_a_model_without_its_normaliser_is_refused_only_if_it_was_scaled(kind, tmp_path):
    for norm_obs in (True, False):
        env = VecNormalize(DummyVecEnv([make]), norm_obs=norm_obs)
        trained(kind, env).save(tmp_path / "m")
        model = kind.load(tmp_path / "m")
        if norm_obs:
            normalized = ev_of_predict(model, env.normalize_obs)
            assert grade(advised(model, env), QUICK).ev == normalized
            assert grade(kind.load(tmp_path / "m", env=env)).ev == normalized
        else:
            assert grade(model).ev == ev_of_predict(model)
        assert grade(kind.load(tmp_path / "m", env=make())).ev == ev_of_predict(model)


def test_scaling_is_detected_in_the_betting_env(tmp_path):
    for norm_obs in (True, False):
        env = VecNormalize(DummyVecEnv([lambda: make(BETTING)]), norm_obs=norm_obs)
        trained(PPO, env).save(tmp_path / "m")
        model = PPO.load(tmp_path / "m", env=make(BETTING), force_reset=False)
        if norm_obs:
            with pytest.raises(ValueError, match="VecNormalize"):
                load_policy(model)
        else:
            assert load_policy(model).bets == (1, 2, 4, 8)


@pytest.mark.parametrize("kind", [PPO, DQN])
@pytest.mark.parametrize("norm_obs", [True, False])
def test_scaling_is_detected_in_the_textbook_env(kind, norm_obs, tmp_path):
    def bare():
        return Configured(FlattenObservation(gym.make(TEXTBOOK)))

    def play(state):
        flat = gym.spaces.flatten(gym.make(TEXTBOOK).observation_space, state)
        return int(live.predict(env.normalize_obs(flat), deterministic=True)[0])

    live = trained(kind, env := VecNormalize(DummyVecEnv([bare]), norm_obs=norm_obs))
    live.save(tmp_path / "m")
    loaded, wanted = kind.load(tmp_path / "m"), grade(per_state(play)).ev
    assert grade(live).ev == wanted
    if norm_obs:
        with pytest.raises(ValueError, match=r"normalize_obs.*per_state"):
            grade(loaded)
    else:
        assert grade(loaded).ev == wanted


@pytest.mark.slow
def test_a_file_says_which_env_it_was_graded_in_and_score_does_not_vouch_for_it(tmp_path):
    PPO("MlpPolicy", gym.make(PLAY), n_steps=16).save(tmp_path / "m")
    PPO.load(tmp_path / "m", env=gym.make(PLAY, rules="european")).learn(16).save(tmp_path / "m")
    result = grade(tmp_path / "m.zip")
    assert result.rules == load_rules("stardust")
    assert "graded in the env that the model was created in" in result.conditions
    assert "the arguments set" in grade(tmp_path / "m.zip", "european").env_reason
    assert "only a run folder" in score("play", tmp_path / "m.zip").notes[0]


@pytest.mark.parametrize(
    "module", ["numpy.f2py.__main__", "sb3_contrib.tqc.nothing", "torch.optim.x"]
)
def test_a_zip_imports_no_module_that_is_not_listed(tmp_path, module, monkeypatch):
    PPO("MlpPolicy", make()).save(tmp_path / "m.zip")
    with (
        zipfile.ZipFile(tmp_path / "m.zip") as old,
        zipfile.ZipFile(tmp_path / "new.zip", "w") as new,
    ):
        data = json.loads(old.read("data"))
        pickled = f"c{module}\ndtype\n.".encode()
        data["policy_class"][":serialized:"] = base64.b64encode(pickled).decode()
        new.writestr("data", json.dumps(data))
        new.writestr("policy.pth", old.read("policy.pth"))
    with pytest.raises(ValueError, match="needs code of its own"):
        load_policy(tmp_path / "new.zip")
    assert module not in sys.modules


def test_a_zip_may_name_identity_and_any_of_torchs_optimisers(tmp_path):
    kinds = [value for value in vars(torch.optim).values() if isinstance(value, type)]
    for kind in set(kinds) - {torch.optim.Optimizer, torch.optim.Muon}:  # Muon takes no biases.
        parts = {"activation_fn": torch.nn.Identity, "optimizer_class": kind}
        PPO("MlpPolicy", make(), policy_kwargs=parts).save(tmp_path / "m.zip")
        assert load_policy(tmp_path / "m.zip").name == "m"


def test_a_saved_model_is_opened_by_the_name_that_it_was_saved_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = PPO("MlpPolicy", make(), seed=0)
    (tmp_path / "logs").mkdir()
    for name in ("ppo_lr0.001", "plain", "deeper/plain"):
        model.save(name)
        assert grade(name).ev == grade(model).ev
    model.save("logs.zip")
    assert grade("logs").ev == grade(model).ev


def test_what_reads_the_textbooks_three_numbers_is_told_of_per_state(tmp_path):
    def unpacks(state):
        total, _, _ = state
        return int(total < 17)

    box = gym.spaces.Box(0, 32, (3,))
    model = PPO("MlpPolicy", TransformObservation(gym.make(TEXTBOOK), np.float32, box))
    torch.save(model.policy.state_dict(), tmp_path / "net.pth")
    for policy in (model, tmp_path / "net.pth", unpacks, lambda state: state[0] < 17):
        with pytest.raises(ValueError, match="per_state"):
            grade(policy)
