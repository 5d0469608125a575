"""Which play a language model's reply names."""

import re

from bj_gym.actions import Action

_WORDS = {
    Action.STAND: r"stand(?:s|ing)?|stay(?:s|ing)?|stick(?:s|ing)?|declin(?:e|es|ing)",
    Action.HIT: r"hit(?:s|ting)?",
    Action.DOUBLE: r"doubl(?:e|es|ing)",
    Action.SPLIT: r"split(?:s|ting)?",
    Action.SURRENDER: r"surrender(?:s|ing)?",
    Action.INSURANCE: r"insur(?:e|es|ing|ance)",
}
_DENIAL = r"(?:\b(?:no|not|never|cannot|avoid|without|than|instead of)|n't)(?: \w+){0,3}? "
_DECLINES = re.compile(rf"(?:{_DENIAL}|\b(?:decline|refuse|skip) (?:the )?)insur\w+")
_DENIES = re.compile(rf"{_DENIAL}(?:{'|'.join(_WORDS.values())})\b")
_MARKED = re.compile(r"<(?:action|answer)>([^<>]*)</|\[([^\[\]]*)\]|\\boxed\{([^{}]*)\}")


def play_named(reply: str, legal: int) -> Action | None:
    """None unless the reply names one play, and that is legal.

    Where plays are marked, as in `<action>hit</action>` or `[hit]`, the rest is not read.
    """
    text = " ".join(reply.rpartition("</think>")[2].lower().replace("\u2019", "'").split())
    text = text.replace("_", " ")
    marked = " ; ".join("".join(parts) for parts in _MARKED.findall(text))
    text = _DECLINES.sub(" decline", marked if _plays_in(marked) else text)
    plays = _plays_in(text)
    if len(plays) != 1 or _DENIES.search(text) or not legal >> plays[0] & 1:
        return None
    return plays[0]


def _plays_in(text: str) -> list[Action]:
    return [play for play, words in _WORDS.items() if re.search(rf"\b(?:{words})\b", text)]
