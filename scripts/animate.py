"""Draws docs/counter.gif: the trained counter at the table, beside its worth of each round."""

from itertools import count
from typing import Any

import gymnasium as gym
from PIL import Image, ImageDraw

import bj_agents
from bj_gym.actions import PLAYS, Action
from bj_gym.envs.drawing.pixels import HEIGHT, WIDTH, font

ROUNDS, BAR = 6, 64
agent = bj_agents.load("pretrained-counter")
# With a round to an episode, the env shows how each ends. It deals the same cards as the agent's.
table = gym.make(agent.env_id, episode="round", render_mode="rgb_array")


def frame(doing: str, worth: float) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT + BAR), "#1b1b1f")
    picture: Any = table.render()
    image.paste(Image.fromarray(picture))
    draw, middle = ImageDraw.Draw(image), HEIGHT + BAR / 2
    colour = "#9df0a8" if worth > 0 else "#ffb3a7"
    draw.text((24, middle), f"The net expects {worth:+.2%} of a bet", colour, font(24), "lm")
    draw.text((WIDTH - 24, middle), doing, "white", font(24), "rm")
    return image.resize((WIDTH * 4 // 5, (HEIGHT + BAR) * 4 // 5), Image.Resampling.LANCZOS)


def play_a_shoe(seed: int) -> list[tuple[float, list[Image.Image]]]:
    """Each round's worth, and its frames."""
    env = gym.make(agent.env_id, **agent.env_kwargs)
    (seen, _), state, is_over = env.reset(seed=seed), None, False
    table.reset(seed=seed)
    rounds: list[tuple[float, list[Image.Image]]] = []
    while not is_over:
        worths, _ = agent.worth(seen, state)
        action, state = agent.predict(seen, state)
        if action >= PLAYS:
            rounds.append((float(worths[0]), []))
            doing = f"It bets {agent.config.bets[action - PLAYS]:g}"
        else:
            doing = f"It plays: {Action(action).name.lower()}"
        worth, frames = rounds[-1]
        frames.append(frame(doing, worth))
        seen, paid, is_over, _, _ = env.step(action)
        _, shown_paid, round_is_over, _, _ = table.step(action)
        assert paid == shown_paid
        if round_is_over:
            frames.append(frame("", worth))
            table.reset()
    return rounds


def first_raise() -> list[Image.Image]:
    """The rounds around the first time that it raises its bet in a shoe that is well under way."""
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
