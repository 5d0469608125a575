"""A language model's replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bj_gym import Action, reply_reward
from bj_gym.formats.replies import parse_reply
from bj_gym.observation.prompts import ENDING

PROMPT = f"Your hand is hard 16.\nLegal plays: stand, hit.\n{ENDING}"


@pytest.mark.parametrize(
    ("reply", "play"),
    [
        ("Hit.", "HIT"),
        ("[hit]", "HIT"),
        ("**Stay**", "STAND"),
        ("I would double down", "DOUBLE"),
        ('{"action": "double_down"}', "DOUBLE"),
        ("Hit or stand? <action>double</action>", "DOUBLE"),
        ("<think>hit, or stand</think> Standing is best.", "STAND"),
        ("No insurance, thanks", "STAND"),
        ("Take insurance", "INSURANCE"),
        ("hit, stand", None),
        ("[hit] [stand]", "STAND"),
        ("Insurance: no", "STAND"),
        ("Insurance declined", "STAND"),
        ("I'll pass on insurance.", "STAND"),
        ("Insurance? Never.", None),
        ("Hitting is too risky.", None),
        ("Doubling would be a mistake", None),
        ("Surrender? No, play on.", None),
        ("<think>Should I double here? Let me", None),
        ("<think>Perhaps [hit], or", None),
        ("analysisTwelve is too low to double on.assistantfinalhit", "HIT"),
        ("analysisThe answer: hit", None),
        (
            "<|channel|>analysis<|message|>Stand?<|end|><|start|>assistant<|channel|>final"
            "<|message|>hit<|return|>",
            "HIT",
        ),
        ("The dealer stands on soft 17.\nAnswer: hit", "HIT"),
        ("Analysis: never hit 17.\n\n**Final answer:** Stand.", "STAND"),
        ("Standing loses more. My action is {Hit}.", "HIT"),
        ("So it is \\boxed{\\text{double}}", "DOUBLE"),
        ('{"reason": "standing loses", "action": "hit"}', "HIT"),
        ('```json\n{"action": "stand", "why": "not [hit]"}\n```', "STAND"),
        ("[hit]\nAnswer: it depends", None),
        ("Answer: hit or stand", None),
        ("Don't hit", None),
        ("Split, or else hit", None),
        ("split", None),
        ("I understand the white chips", None),
        ("", None),
        (f"{PROMPT}\nI have no idea", None),
        (PROMPT, None),
        (f"{PROMPT}Hit.", "HIT"),
        (f"{PROMPT} Answer: hit", "HIT"),
        ('I must end with a line such as "Answer: double", so let me', None),
        ('The form is\n"Answer: double" and I', None),
        ("I could write [double] or <action>hit</action> but", None),
        ('{"answer": "hit", "worst_action": "double"}', "HIT"),
        ('{"worst_action": "double"}', None),
        ('{"other": {"action": "double"}}', None),
        ('Here it is:\n{"final_answer": "hit", "worst action": "double"}', "HIT"),
        ('{\n  "action": "hit",\n  "why": "it was cut', "HIT"),
        ("Answer: hit\nAlternative action: double", "HIT"),
        ("Answer: hit\nAlternative action:\ndouble", "HIT"),
        ("Transaction: double", None),
        ("Answer:\n\ndouble", "DOUBLE"),
        ("### Answer:\n\ndouble\n\nThe dealer is weak.", "DOUBLE"),
        ("The dealer may bust. My action is Stand.", "STAND"),
        ("The dealer may bust. Answer: stand", "STAND"),
        ("Hit. That is what a fool would do.", None),
        ("The plays are\n1. stand\n2. hit", None),
        ("<answer>hit</answer>\nI hope that helps.", "HIT"),
        ("$$\\boxed{hit}$$", "HIT"),
    ],
)
def test_replies_are_read_and_never_guessed_at(reply, play):
    assert parse_reply(reply, 0b100111) == (play and Action[play])


def test_declining_insurance_is_no_stand_where_none_is_offered():
    assert parse_reply("No insurance", 0b11) is None


WORDS = ["hit", "stand ", "not", "[split]", "Answer: ", "{", "<action>", '"', "\n", "</think>", " "]


@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=5)).map("".join),
    st.sampled_from(["\nAnswer: {}", "<answer>{}</answer>", "[{}]", "\\boxed{{{}}}", " {{{}}}."]),
    st.sampled_from(Action),
)
def test_a_marked_answer_is_read_whatever_reasoning_comes_before_it(reasoning, form, play):
    assert parse_reply(f"So {reasoning}{form.format(play.name.title())}", 63) == play


def test_a_replys_reward_is_its_value_less_the_best_and_an_unread_one_gets_least():
    values = {"stand": -0.5, "hit": -0.25, "double": -1.0, "split": None}
    chat = [{"role": "user", "content": "stand"}, {"role": "assistant", "content": "Answer: hit"}]
    replies = ["Stand.", chat, "double", "split", "Who knows?"]
    rewards = reply_reward(completions=replies, values=[values] * 5, prompts=[""] * 5)
    assert rewards == [-0.25, 0, -0.75, -1.75, -1.75]
    for completions, columns in ((["hit"], []), ([3], [values]), (["hit"], [{"fold": 0}])):
        with pytest.raises(ValueError, match=r"values|completion"):
            reply_reward(completions, columns)
