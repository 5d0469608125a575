"""The `rgb_array` render mode: a felt table with cards."""

import math
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bj_gym._compiled.records import Array
from bj_gym.envs.drawing.scene import HandScene, Scene, SeatScene
from bj_gym.game.cards import RANKS, SUITS

WIDTH, HEIGHT = 800, 480
_SUPERSAMPLE = 2  # Drawn at this multiple and scaled down, for smooth edges.
_CARD = 76, 108
_GOLD, _PALE, _WIN, _LOSS = "#e9c46a", "#eef5ee", "#9df0a8", "#ffb3a7"

Point = tuple[float, float]


@cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


def draw_table(scene: Scene) -> Array:
    image = _felt().copy()
    dealer = scene.dealer
    _fan(image, dealer, (WIDTH / 2, 36), 1, 420)
    _write(image, (WIDTH / 2, 164), f"Dealer  {dealer.label}".strip(), 19, _PALE)
    prompt = scene.offer.upper() if dealer.cards else "PLACE YOUR BET"
    _write(image, (WIDTH / 2, 200), prompt, 20, _GOLD)
    hands = [(seat, hand) for seat in scene.seats for hand in seat.hands]
    max_width = (WIDTH - 60) / max(len(hands), 1)
    for place, (seat, hand) in enumerate(hands):
        _player_hand(image, seat, hand, 30 + max_width * (place + 0.5), max_width)
    _shoe(image, scene)
    return np.array(image.reduce(_SUPERSAMPLE))


def _player_hand(
    image: Image.Image, seat: SeatScene, hand: HandScene, x: float, max_width: float
) -> None:
    scale = min(1.0, max(max_width / 150, 0.3))
    _fan(image, hand, (x, 366 - _CARD[1] * scale), scale, max_width - 12)
    size, colour = round(9 + 10 * scale), _GOLD if hand.active else _PALE
    _write(image, (x, 384), hand.label, size, colour)
    draw, radius = ImageDraw.Draw(image), 9 + 11 * scale
    box = _supersampled(x - radius, 422 - radius, x + radius, 422 + radius)
    draw.ellipse(box, "#b5232f")
    for angle in range(0, 360, 60):
        draw.arc(box, angle, angle + 25, "white", 4 * _SUPERSAMPLE)
    if hand.active:
        draw.ellipse(
            _supersampled(x - radius - 5, 417 - radius, x + radius + 5, 427 + radius),
            None,
            _GOLD,
            2 * _SUPERSAMPLE,
        )
    _write(image, (x, 422), f"{seat.bet * (1 + hand.doubled):g}", size - 3, "white")
    if hand.result is not None:
        text = f"{hand.result * seat.bet:+.6g}" if hand.result else "push"
        _write(image, (x, 458), text, size, _LOSS if hand.result < 0 else _WIN)
    elif seat.insured:
        _write(image, (x, 458), "insured", size - 3, _GOLD)


def _shoe(image: Image.Image, scene: Scene) -> None:
    if scene.cards_left is None:
        return
    draw, left, width = ImageDraw.Draw(image), WIDTH - 150, 120
    draw.rounded_rectangle(_supersampled(left, 40, left + width, 52), 4 * _SUPERSAMPLE, "#0b3320")
    draw.rounded_rectangle(
        _supersampled(left, 40, left + width * scene.cards_left / scene.shoe_cards, 52),
        4 * _SUPERSAMPLE,
        _PALE,
    )
    cut = left + width * (1 - scene.cut / scene.shoe_cards)
    draw.line(_supersampled(cut, 35, cut, 57), _GOLD, 3 * _SUPERSAMPLE)
    _write(image, (left + width / 2, 72), f"{scene.cards_left} cards left", 14, _PALE)


def _fan(image: Image.Image, hand: HandScene, top: Point, scale: float, max_width: float) -> None:
    width = _CARD[0] * scale
    step = max(min(width + 6, (max_width - width) / max(len(hand.cards) - 1, 1)), 3)
    left = top[0] - (width + step * (len(hand.cards) - 1)) / 2
    for place, card in enumerate(hand.cards):
        picture = _card(card).resize(
            (round(width * _SUPERSAMPLE), round(_CARD[1] * scale * _SUPERSAMPLE))
        )
        x, y = (round(at) for at in _supersampled(left + step * place, top[1]))
        image.paste("#0b3320", (x + 3, y + 5), picture)
        image.paste(picture, (x, y), picture)


@cache
def _felt() -> Image.Image:
    y, x = np.mgrid[-1 : 1 : HEIGHT * _SUPERSAMPLE * 1j, -1 : 1 : WIDTH * _SUPERSAMPLE * 1j]
    light = 1 - 0.24 * (x**2 + y**2)
    image = Image.fromarray((light[..., None] * (24, 118, 72)).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    for grow in (0, 7):
        draw.arc(
            _supersampled(-160 - grow, -420, WIDTH + 160 + grow, 226 + grow),
            0,
            180,
            "#a8a45e",
            _SUPERSAMPLE,
        )
    draw.rectangle(_supersampled(0, 0, WIDTH, HEIGHT), None, "#3d2413", 7 * _SUPERSAMPLE)
    return image


@cache
def _card(card: int | None) -> Image.Image:
    width, height = _CARD
    image = Image.new("RGBA", (width * _SUPERSAMPLE, height * _SUPERSAMPLE), (253, 252, 247, 0))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(
        _supersampled(0, 0, width - 0.5, height - 0.5),
        7 * _SUPERSAMPLE,
        "#fdfcf7",
        "#8b8b85",
        _SUPERSAMPLE,
    )
    if card is None:
        draw.rounded_rectangle(
            _supersampled(5, 5, width - 5, height - 5), 4 * _SUPERSAMPLE, "#24468f"
        )
        for x in range(14, width - 10, 12):
            for y in range(14, height - 10, 16):
                _suit(draw, "d", (x, y), 6, "#6f8fd6")
        return image
    suit = SUITS[card % 4]
    colour = "#c1121f" if suit in "hd" else "#16161a"
    rank = RANKS[card // 4].replace("T", "10")
    draw.text(_supersampled(15, 17), rank, colour, font(21 * _SUPERSAMPLE), "mm", stroke_width=1)
    _suit(draw, suit, (15, 38), 8, colour)
    _suit(draw, suit, (46, 72), 22, colour)
    return image


def _suit(draw: ImageDraw.ImageDraw, suit: str, centre: Point, size: float, colour: str) -> None:
    """The built-in font has no suits, so they are drawn as shapes."""
    turn = np.linspace(0, 2 * math.pi, 80)
    heart = (
        np.sin(turn) ** 3 * 0.9,
        -np.dot((13, -5, -2, -1), np.cos(np.outer((1, 2, 3, 4), turn))) / 16 - 0.15,
    )
    stem = np.array([0, 0.12, 0.35, -0.35, -0.12]), np.array([0, 0.7, 1, 1, 0.7])
    leaves = [
        (x + 0.44 * np.cos(turn), y + 0.44 * np.sin(turn))
        for x, y in ((0, -0.52), (-0.46, 0.18), (0.46, 0.18))
    ]
    shapes = {
        "h": [heart],
        "d": [(np.array([0, 0.75, 0, -0.75]), np.array([-1, 0, 1, 0]))],
        "s": [(heart[0] * 0.95, -heart[1] * 0.85 - 0.18), stem],
        "c": [*leaves, (0.25 * np.cos(turn), 0.25 * np.sin(turn)), stem],
    }
    for xs, ys in shapes[suit]:
        points = np.column_stack([centre[0] + size * xs, centre[1] + size * ys])
        draw.polygon((points * _SUPERSAMPLE).ravel().tolist(), colour)


def _write(image: Image.Image, centre: Point, text: str, size: int, colour: str) -> None:
    ImageDraw.Draw(image).text(
        _supersampled(*centre), text, colour, font(size * _SUPERSAMPLE), "mm"
    )


def _supersampled(*coordinates: float) -> Any:
    return tuple(value * _SUPERSAMPLE for value in coordinates)
