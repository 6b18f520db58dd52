"""Turn a whole message into the few searches that it calls for."""

import re

import numpy as np

from doxa.text.english import STOP_WORDS
from doxa.text.terms import term_id, terms
from doxa.view.view import View

SHORT = 200  # characters up to which a message is one search
WHOLE = 2000  # characters from each end of a long message, which are searched together
PIECES = 4  # sentences that are searched by themselves
WEIGHED = 2000  # distinct sentences, half from each end, among which those are chosen

_SENTENCE = re.compile(r"(?:[^\n.!?。！？]|[.!?](?=[^\s.!?])){1,400}[.!?。！？]?")
_COURTESIES = frozenset(
    terms("""
        hi hello hey heya hiya howdy yo greetings good thanks thank cheers bye goodbye ok okay yes
        sure please help question hola buenos buenas gracias bonjour salut merci hallo guten danke
        ciao buongiorno grazie olá oi obrigado привет 你好 こんにちは
    """)
)
_PADDING = frozenset(
    terms("""
        morning afternoon evening night day today going well hope fine nice great see need want ask
        quick something anything anyone idea thoughts back up everyone friend got días tardes tag
        morgen
    """)
)


def is_small_talk(text: str) -> bool:
    """Whether it is only a greeting or the like, which other chats began with too."""
    words, found = re.findall(r"\w+", text.casefold()), set(terms(text))
    if found - _COURTESIES - _PADDING - STOP_WORDS - {"s"}:
        return False
    of_the_asker = not {"i", "my", "we", "our"}.isdisjoint(words)  # "What did I do today?"
    return bool(found & _COURTESIES) or (len(words) > 1 and not of_the_asker)


def searches(view: View, message: str) -> list[str]:
    """Its last questions and the sentences that the store knows most of, and then the whole."""
    whole = message if len(message) <= 2 * WHOLE else f"{message[:WHOLE]}\n{message[-WHOLE:]}"
    if len(message) <= SHORT and "\n" not in message.strip():
        return [] if is_small_talk(message) else [message]
    found = list(dict.fromkeys(each.strip() for each in _SENTENCE.findall(message)))
    if len(found) > WEIGHED:
        found = found[: WEIGHED // 2] + found[-WEIGHED // 2 :]
    sentences = [each for each in found if each and not is_small_talk(each)]
    if len(sentences) < 2:
        return [whole] if sentences else []
    known = _known(view, sentences)
    likely = sorted((each for each in sentences if known[each]), key=lambda each: -known[each])
    questions = [each for each in sentences[::-1] if each.endswith(("?", "？"))][: PIECES // 2]
    last = [] if questions else sentences[-1:]
    return [*list(dict.fromkeys([*questions, *last, *likely]))[:PIECES], whole]


def _known(view: View, sentences: list[str]) -> dict[str, float]:
    """For each, how much of it is words that few memories hold, and few other sentences."""
    words = {each: set(terms(each)) for each in sentences}
    distinct, repeats = np.unique([w for each in words.values() for w in each], return_counts=True)
    holders = view.index.holders([term_id(word) for word in distinct.tolist()])
    counts = np.array([view.in_sight[rows].sum() for rows in holders])
    rarity = np.log1p(view.in_sight.sum() / np.maximum(counts, 1)) * (counts > 0) / repeats
    weight = dict(zip(distinct.tolist(), rarity.tolist(), strict=True))
    return {each: sum(map(weight.__getitem__, w)) / len(w) ** 0.5 for each, w in words.items()}
