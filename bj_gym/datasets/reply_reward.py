"""`reply_reward`: a reward for training a language model on recorded prompts."""

from collections.abc import Mapping, Sequence
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym.formats.replies import UNREAD_COST, parse_reply
from bj_gym.game.actions import Action

_ACTIONS_BY_NAME = {action.name.lower(): action for action in Action}


def reply_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]],
    values: Sequence[Mapping[str, float | None]],
    **others: object,
) -> list[float]:
    """Reward each reply with the value of its play minus the value of the optimal play.

    This is a reward function for TRL. A reply that cannot be parsed as a legal play gets one bet
    less than the worst legal play.

    Arguments:
        completions: the replies. Each is a string, or a list of chat messages of which the last is
            parsed.
        values: the value of each play, for each reply. This is the `values` column of a file
            written by `bj-gym record --prompts`.
        **others: the other columns and arguments that TRL passes. They are ignored.

    Returns:
        A reward in bets for each reply. The optimal play gets 0.
    """
    if isinstance(completions, str) or len(completions) != len(values):
        raise InputError("reply_reward takes a list of completions, and values for each of them")
    return [
        _reward(_text_of(reply), reply_values)
        for reply, reply_values in zip(completions, values, strict=True)
    ]


def _text_of(completion: Any) -> str:
    try:
        content = completion if isinstance(completion, str) else completion[-1]["content"] or ""
        return content if isinstance(content, str) else "".join(part["text"] for part in content)
    except (LookupError, TypeError):
        raise InputError(
            f"a completion is text or chat messages, not {short_repr(completion)}"
        ) from None


def _reward(reply: str, values: Mapping[str, float | None]) -> float:
    if not (
        isinstance(values, Mapping)
        and "stand" in values
        and values.keys() <= _ACTIONS_BY_NAME.keys()
    ):
        raise InputError(
            "values must map the names of plays, including 'stand', to numbers, "
            f"not {short_repr(values)}"
        )
    # In a Hugging Face dataset, every row has every play, and those that are not legal are None.
    legal = {_ACTIONS_BY_NAME[name]: value for name, value in values.items() if value is not None}
    play = parse_reply(reply, sum(1 << action for action in legal))
    value = min(legal.values()) - UNREAD_COST if play is None else legal[play]
    return float(value - max(legal.values()))
