"""The opening sentences of a report, for a reader who knows nothing else about it."""

from collections.abc import Iterator, Sequence

from bj_gym._system.words import in_a_list
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.references import PERFECT, Reference
from bj_gym.evaluation.standings import Standing
from bj_gym.game.rule_loading import rules_name
from bj_gym.report.card_words import table_in_words

_MAX_NAMES = 4
_ALGORITHMS = {
    "ppo": "a PPO agent",
    "dqn": "a DQN agent",
    "tabular": "a tabular Q-learning agent",
    "linear": "a linear Q-learning agent",
    "recurrent": "a recurrent Q-learning agent",
    "counter": "a recurrent agent that learns to count cards",
}
_REWARDS = {"expected": "expected rewards", "payout": "real payouts"}


def title(comparison: Comparison, agents: Sequence[Standing]) -> str:
    names = [row.name for row in agents]
    who = f"{len(names)} policies" if names[_MAX_NAMES:] else names and in_a_list(names)
    subject = f"{who} against basic strategy" if who else "basic strategy"
    return f"Blackjack, {rules_name(comparison.rules)}: {subject}"


def paragraphs(
    comparison: Comparison, agents: Sequence[Standing], references: Sequence[Reference]
) -> Iterator[str]:
    yield (
        "In blackjack, a player draws cards to get nearer to 21 than the dealer without going "
        f"over. The rules, named {rules_name(comparison.rules)}, are: "
        f"{table_in_words(comparison.rules)}"
    )
    yield " ".join(
        [
            "The baseline is basic strategy, the best fixed chart of plays for a player who "
            "observes only their hand and the dealer's face-up card. To beat it is to win more, "
            "or lose less, than it does.",
            *_who_trained(agents),
        ]
    )
    tables = [table for row in agents for table in row.entries[0].advice_tables]
    sentences = []
    if tables:
        sentences.append(
            "A policy can beat basic strategy because dealt cards stay out until the next shuffle, "
            "and the best choice changes with the cards that remain. A count is a running sum of "
            "the dealt cards, which low cards raise and high cards lower. Divided by the number of "
            "decks left, it is the true count, which is high when many tens remain."
        )
    if titles := dict.fromkeys(f"the {each.table.title}" for each in references if each.table):
        sentences.append(
            "An advice table is a chart that changes with the true count. It is computed from the "
            "rules, not learned, and is the fair rival of an agent that observes the same count; "
            f"here that is {in_a_list(titles)}."
        )
    if any(each.name == PERFECT for each in references):
        sentences.append("Perfect play remembers every card, so no policy can do better.")
    if sentences:
        yield " ".join(sentences)


def _who_trained(agents: Sequence[Standing]) -> Iterator[str]:
    rewards = set()
    for row in agents:
        if training := row.entries[0].training:
            settings, steps = training["settings"], training["env_steps"]
            algorithm, reward = settings["algorithm"], settings["reward"]
            kind = _ALGORITHMS.get(algorithm, f"an agent of the learner {algorithm}")
            signal = _REWARDS[reward]
            budget = f" of its {settings['steps']:,}" * (not training["finished"])
            rewards.add(reward)
            yield f"{row.name} is {kind}, trained for {steps:,}{budget} steps on {signal}."
    if "expected" in rewards:
        yield "An expected reward is a hand's payout, averaged over the dealer's possible cards."
    if rewards:
        yield "The training was shown no chart, and no exact value of a play."
