"""Which play a language model's reply names: by a stated form, and never by spotting a word."""

import json
import re
from contextlib import suppress

from bj_gym.actions import Action

UNREAD_COST = 1.0
"""In bets: what a reply that cannot be read is charged, where replies are rewarded."""
_END_OF_THOUGHT = re.compile(
    r"</(?:think|thinking|reasoning)>|\[/think\]|assistant ?final|<\|channel\|>final", re.IGNORECASE
)
_THOUGHT = re.compile(
    r"(?i:<(?:think|thinking|reasoning)>|\[think\]|<\|channel\|>analysis)|^analysis[^\sa-z:]"
)
_TOKEN = re.compile(r"<\|\w{1,30}\|>|</s>|[*`]|\\(?:text|textbf|mathrm)(?=\{)")
_MARKED = re.compile(
    r"(?=(?:answer|action)\"? ?: ?\n?(?P<line>[^\n]{0,99})"
    r"|<(?:answer|action)>(?P<tag>[^<]{0,99})<|\\boxed\{(?P<box>[^}]{0,99})\}"
    r"|\[(?P<bare>[^\]]{1,40})\]|\{(?P<braces>[^}]{1,40})\})"
)
_LEAD_IN = (
    r"(?:i|we|you)(?:'d|'ll| would| will| should| choose to| want to| am going to)?|let's"
    r"|(?:my|the)(?: best| correct| optimal| final)? (?:action|answer|choice|play|move) is(?: to)?"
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


def play_named(reply: str, legal: int) -> Action | None:
    """None unless its last marked answer, or else the whole of it, states one legal play."""
    answer = _END_OF_THOUGHT.split(reply.strip())[-1]
    if _THOUGHT.search(answer):
        return None
    name = _stated(_marked(re.sub(r"[ \t\r]+", " ", _TOKEN.sub("", answer).lower()).strip()))
    if name == "decline":
        return Action.STAND if legal >> Action.INSURANCE & 1 else None
    return Action[name.upper()] if name and legal >> Action[name.upper()] & 1 else None


def _marked(text: str) -> str:
    """Its last marked answer; or the whole text. Brackets mark one only if they hold a play."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(text.removeprefix("json"))["action"])
    for mark in reversed(list(_MARKED.finditer(text))):
        kind, found = mark.lastgroup, mark[mark.lastgroup or 0]
        if kind == "line" and (quoted := re.match(r'"([^"]*)" ?(?:[,}]|$)', found)):
            return quoted[1]
        if kind not in ("bare", "braces") or _stated(found):
            return found
    return text


def _stated(text: str) -> str | None:
    words = text.replace("\u2019", "'").replace("_", " ").strip(" \n.!\"'[]{}\u201c\u201d")
    match = _STATEMENT.fullmatch(words)
    return match.lastgroup if match else None
