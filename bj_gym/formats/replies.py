"""Parses the play in a language model's reply.

Only explicit forms count, such as `Answer: hit`. A play that is merely mentioned is ignored.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from bj_gym.game.actions import Action
from bj_gym.observation.prompts import ENDING

UNREAD_COST = 1.0
"""The reward penalty, in bets, for a reply that cannot be parsed."""
_END_OF_THOUGHT = re.compile(
    r"</(?:think|thinking|reasoning)>|\[/think\]|assistant ?final|<\|channel\|>final", re.IGNORECASE
)
_THOUGHT = re.compile(
    r"(?i:<(?:think|thinking|reasoning)>|\[think\]|<\|channel\|>analysis)|^analysis[^\sa-z:]"
)
_TOKEN = re.compile(r"<\|\w{1,30}\|>|</s>|[*`]|\\(?:text|textbf|mathrm)(?=\{)")
_KEY = r"(?:final[ _])?(?:answer|action)"
_KEYED_LINE = re.compile(
    rf"^[#\- ]{{0,9}}(?:{_KEY}|\{{? ?\"{_KEY}\") ?:\s{{0,9}}"
    rf"(?P<play>\"[^\"\n]{{0,99}}\"(?= ?[,}}])|.{{0,99}})",
    re.MULTILINE,
)
_MARKUP = re.compile(
    r"<(?:answer|action)>(?P<tag>[^<]{0,99})</\w*>?|\\boxed\{(?P<box>\{?[^{}]{0,99})\}+"
    r"|\[(?P<bare>[^\[\]]{1,40})\]|\{(?P<braces>[^{}]{1,2000})\}"
)
_END_OF_SENTENCE = re.compile(r"(?<!^\d)[.!?]\s+|(?<![:,\s]) ?\n\s*", re.MULTILINE)
_AROUND_MARKUP = " \n.!$\\()[]"
_LEAD_IN = (
    r"(?:i|we|you)(?:'d|'ll| would| will| should| choose to| want to| am going to)?|let's"
    r"|(?:my|the)(?: best| correct| optimal| final)? (?:action|answer|choice|play|move)"
    rf"(?: is(?: to)?)?|{_KEY}"
)
_STATEMENTS = {
    "stand": r"(?:stand|stay|stick)(?:ing)?",
    "hit": r"hit(?:ting| me)?",
    "double": r"doubl(?:e|ing)(?: down)?",
    "split": r"split(?:ting)?",
    "surrender": r"surrender(?:ing)?",
    "insurance": r"insure|(?:(?:take|buy)(?: the)? )?insurance",
    "decline": r"(?:no|(?:decline|refuse|skip|pass on)(?: the)?) insurance|decline"
    r"|insurance:? (?:no|declined)",
}
_STATEMENT = re.compile(
    rf"(?:(?:{_LEAD_IN}):? )?(?:{'|'.join(f'(?P<{play}>{x})' for play, x in _STATEMENTS.items())})"
    r"(?: is best|,? please|,? thanks| here)?"
)


def parse_reply(reply: str, legal: int) -> Action | None:
    """The play that the reply's final answer states, or None if it states no single legal play.

    `legal` is a bitmask of the legal actions.
    """
    after_prompt = reply.split(ENDING, 1)[-1]  # Some pipelines echo the prompt before the reply.
    answer = _END_OF_THOUGHT.split(after_prompt.strip())[-1]
    if _THOUGHT.search(answer):
        return None
    name = _stated_play(
        _final_answer(re.sub(r"[ \t\r]+", " ", _TOKEN.sub("", answer).lower()).strip())
    )
    if name == "decline":
        return Action.STAND if legal >> Action.INSURANCE & 1 else None
    return Action[name.upper()] if name and legal >> Action[name.upper()] & 1 else None


def _final_answer(text: str) -> str:
    """The text of the reply's final answer, or "" if it has none.

    A JSON reply is tried first, then a last sentence that states a play, and then the last
    `Answer:` line, tag, box or bracket.
    """
    if (in_json := _json_answer(text.removeprefix("json"))) is not None:
        return in_json
    last_sentence = " ".join(_END_OF_SENTENCE.split(text.rstrip(" \n.!"))[-1].split())
    if _stated_play(last_sentence):
        return last_sentence
    marks = [(mark.start(), mark["play"]) for mark in _KEYED_LINE.finditer(text)]
    return max([*marks, *_markup_answers(text)], default=(0, ""))[1]


def _markup_answers(text: str) -> Iterator[tuple[int, str]]:
    """The position and contents of tags, boxes and brackets that begin a line or end the text."""
    end = len(text.rstrip(_AROUND_MARKUP))
    for mark in _MARKUP.finditer(text):
        before = ("\n" + text[max(mark.start() - 9, 0) : mark.start()])[-9:].rstrip(" $")
        if before.endswith("\n") or mark.end() >= end:
            inside = _json_answer(mark[0]) or mark[mark.lastgroup or 0]
            if mark.lastgroup in ("tag", "box") or _stated_play(inside):
                yield mark.end() - 1, inside


def _json_answer(text: str) -> str | None:
    """The answer in a JSON object: "" if it has none, and None if `text` is not an object."""
    with suppress(ValueError, AttributeError, RecursionError):
        answers = [value for key, value in json.loads(text).items() if re.fullmatch(_KEY, key)]
        return str(answers[-1]) if answers else ""
    return None


def _stated_play(text: str) -> str | None:
    """The name of the play, if the whole of `text` states one, as "i would hit" does."""
    words = text.replace("\u2019", "'").replace("_", " ").strip(" \n.!\"'[]{}\u201c\u201d")
    match = _STATEMENT.fullmatch(words)
    return match.lastgroup if match else None
