"""Draws docs/counter.gif: the trained counter at the table, and its estimate of the next round."""

from itertools import count
from typing import Any

import gymnasium as gym
from PIL import Image, ImageDraw

import bj_agents
from bj_gym.envs.drawing.pixels import HEIGHT, WIDTH, font
from bj_gym.game.actions import PLAYS, Action

ROUNDS, BAR = 6, 64
agent = bj_agents.load("pretrained-counter")
# A second env is rendered, because one-round episodes show how each round ends. Given the same seed
# and actions, it deals the same cards as the agent's env.
table = gym.make(agent.env_id, episode="round", render_mode="rgb_array")


def frame(caption: str, estimate: float) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT + BAR), "#1b1b1f")
    picture: Any = table.render()
    image.paste(Image.fromarray(picture))
    draw, middle = ImageDraw.Draw(image), HEIGHT + BAR / 2
    colour = "#9df0a8" if estimate > 0 else "#ffb3a7"
    draw.text(
        (24, middle), f"Estimated edge of the next round: {estimate:+.2%}", colour, font(24), "lm"
    )
    draw.text((WIDTH - 24, middle), caption, "white", font(24), "rm")
    return image.resize((WIDTH * 4 // 5, (HEIGHT + BAR) * 4 // 5), Image.Resampling.LANCZOS)


def estimate_next_round(obs: Any, state: Any) -> float:
    """The agent's expected win per unit bet in the next round, given every card seen so far."""
    values, _ = agent.worth(obs, state)
    return float(values[0])


def play_a_shoe(seed: int) -> list[tuple[float, list[Image.Image]]]:
    """For each round, the agent's estimate before the deal, and the round's frames."""
    env = gym.make(agent.env_id, **agent.env_kwargs)
    (obs, _), state, is_over = env.reset(seed=seed), None, False
    table.reset(seed=seed)
    rounds: list[tuple[float, list[Image.Image]]] = []
    while not is_over:
        estimate = estimate_next_round(obs, state)
        action, state = agent.predict(obs, state)
        if action >= PLAYS:
            rounds.append((estimate, []))
            caption = f"Bet: {agent.config.bets[action - PLAYS]:g}"
        else:
            caption = f"Play: {Action(action).name.lower()}"
        _, frames = rounds[-1]
        frames.append(frame(caption, estimate))
        obs, reward, is_over, _, _ = env.step(action)
        _, rendered_reward, round_is_over, _, _ = table.step(action)
        assert reward == rendered_reward
        if round_is_over:
            frames.append(frame("", estimate_next_round(obs, state)))
            table.reset()
    return rounds


def first_raise() -> list[Image.Image]:
    """The frames of the rounds around the agent's first raised bet, from a shoe's ninth round."""
    for played in map(play_a_shoe, count()):
        for turn in range(8, len(played) - ROUNDS):
            if played[turn - 1][0] <= 0 < played[turn][0]:
                return [image for _, frames in played[turn - 2 :][:ROUNDS] for image in frames]
    raise AssertionError("there is always another seed")


images = first_raise()
sheet = Image.new("RGB", (images[0].width, images[0].height * len(images)))
for place, image in enumerate(images):
    sheet.paste(image, (0, place * image.height))
palette = sheet.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=3)
first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
first.save("docs/counter.gif", save_all=True, append_images=rest, duration=1100, loop=0)
