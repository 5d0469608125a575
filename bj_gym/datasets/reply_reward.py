"""`reply_reward`: a reward for training a language model on recorded prompts."""

from collections.abc import Mapping, Sequence
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym.actions import Action
from bj_gym.formats.replies import UNREAD_COST, play_named

_NAMES = {action.name.lower(): action for action in Action}


def reply_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]],
    values: Sequence[Mapping[str, float | None]],
    **others: object,
) -> list[float]:
    """Reward each reply with its value less the best one's. It is a reward function for TRL.

    An unread reply gets a bet less than the worst legal play.

    Arguments:
        completions: the replies, each as text or as chat messages, of which the last is read.
        values: for each, the column `values` of a file from `bj-gym record --prompts`.
        **others: the other columns, and what else TRL passes. They are not needed.

    Returns:
        A reward in bets for each reply, which is 0 for the best play.
    """
    if isinstance(completions, str) or len(completions) != len(values):
        raise InputError("reply_reward takes a list of completions, and values for each of them")
    return [_reward(_text_of(reply), each) for reply, each in zip(completions, values, strict=True)]


def _text_of(completion: Any) -> str:
    try:
        content = completion if isinstance(completion, str) else completion[-1]["content"] or ""
        return content if isinstance(content, str) else "".join(part["text"] for part in content)
    except (LookupError, TypeError):
        raise InputError(
            f"a completion is text or chat messages, not {short_repr(completion)}"
        ) from None


def _reward(reply: str, values: Mapping[str, float | None]) -> float:
    if not (isinstance(values, Mapping) and "stand" in values and values.keys() <= _NAMES.keys()):
        raise InputError(
            f"values are by the plays' names, stand among them, not {short_repr(values)}"
        )
    # In a Hugging Face dataset, every row has every play, and those that are not legal are None.
    legal = {_NAMES[name]: value for name, value in values.items() if value is not None}
    play = play_named(reply, sum(1 << action for action in legal))
    value = min(legal.values()) - UNREAD_COST if play is None else legal[play]
    return float(value - max(legal.values()))
