"""Put a speaker's name in place of "I", so that a sentence can stand without its speaker."""

import re

from doxa.text import lexicon as lx
from doxa.text.english import IRREGULAR

_ADVERBS = r"""(?:\ (?:always|never|often|sometimes|seldom|also|still|just|now|only|even|already
    |once|ever|first|then|too|almost|much|very|quite|rather|kinda|sorta|kind\ of|sort\ of|myself
    |no\ longer|(?!(?:app|re|rep|supp|imp|comp|multip|ral|tal)ly\b)[a-z]{2,20}ly)\b){,4}"""
_VERB = r"(?!(?:me|my|i)\b)[a-z]+(?:-[a-z]+)?(?:['’]t)?\b"
_FIRST_PERSON = re.compile(
    rf"""(?P<quoted>`[^`]{{,2000}}`|"[^"]{{,2000}}"|“[^“”]{{,2000}}”|«[^«»]{{,2000}}»
        |(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){{,500}}['’](?!\w))
    |(?<![\w/.-])(?:
        (?P<other>[Mm]y|[Mm]e|[Mm]ine|[Mm]yself)(?![\w/-]|\.\w)
        |(?:I|i(?=['’]|\ [a-z]))(?![\w/-]|\.\w)(?:['’](?P<short>m|ve|ll|d)\b)?
            (?P<adverbs>{_ADVERBS})(?:\ (?P<verb>{_VERB}))?
    )""",
    re.VERBOSE,
)
_JOINED = re.compile(
    rf"(?P<lead>\ (?:and|but){_ADVERBS}\ )(?P<verb>{_VERB})(?=\ (?P<next>\w+))", re.VERBOSE
)
_NUMERAL = re.compile(r"\b(?:War|Part|Phase|Type|Class|Level|Chapter|Stage|Tier|Volume|Act) $")
# In "Eva and I", the verb is plural already. In "I left and I ...", "and" joins two clauses.
_PAIRED = re.compile(
    r"(?:^|[,.;] |\b(?:that|when|because) )(?:(?i:my|our|the) (?:\w+ )?)?\w+ and $"
)
_A_MINE = re.compile(r"\b(?:a|the|coal|gold|salt|to|we|they) $", re.IGNORECASE)
_STARTS = re.compile(r"(?:^\W*|[.!?] )$")
_SHORT = {"m": "is", "ve": "has", "ll": "will", "d": "would"}
_THIRD = {"am": "is", "have": "has", "do": "does", "don't": "doesn't", "haven't": "hasn't"}
_UNCHANGED = {
    *lx.MODALS,
    *lx.PREPOSITIONS,
    *lx.JOINS,
    *IRREGULAR,
    *("was", "were", "had", "did", "is", "has", "cannot", "ought"),
    *("quit", "put", "cut", "set", "hit", "hurt", "left", "lit", "spun", "stuck"),
}
_PRESENT_IN_ED = re.compile(r"(?:[^r]eed|breed|^embed|^shed|^shred)$")
_LASTING = frozenset({"am", "have", "don't", "live", "prefer", "speak", "own", "hate", "enjoy"})
_LEADS_ON = lx.PREPOSITIONS | lx.DEFINITE | lx.INDEFINITE | {"my", "our"}
_BEHIND = 60  # characters looked back on, so that a long text takes linear time


def attribute(sentence: str, speaker: str) -> str:
    """From Ana, "I live in Paris" is "Ana lives in Paris". "We" and quotations stay."""
    parts, place, agreeing = [], 0, False
    for found in _FIRST_PERSON.finditer(sentence):
        between = sentence[place : found.start()]
        before = sentence[max(0, found.start() - _BEHIND) : found.start()]
        starts = speaker.startswith("the ") and _STARTS.search(before)
        name = "T" + speaker[1:] if starts else speaker
        parts += [_joined(between) if agreeing else between, _replace(found, before, name)]
        if not found["quoted"] and not found["other"]:
            agreeing = found["short"] == "m" or (
                not found["short"] and not parts[-1].endswith(f" {found['verb']}")
            )
        place = found.end()
    return "".join([*parts, _joined(sentence[place:]) if agreeing else sentence[place:]])


def _replace(found: re.Match[str], before: str, name: str) -> str:
    other = (found["other"] or "").lower()
    if found["quoted"] or _NUMERAL.search(before) or (other == "mine" and _A_MINE.search(before)):
        return found[0]
    if other:
        return {"me": name, "myself": "themself"}.get(other, f"{name}'s")
    verb, helper = found["verb"] or "", _SHORT.get(found["short"], "")
    if helper == "would" and (verb in ("been", "had", "better") or _is_participle(verb)):
        helper = "had"
    if verb and not helper and not _PAIRED.search(before):
        verb = _third_person(verb)
    adverbs = found["adverbs"].replace("myself", "themself").strip()
    return " ".join(filter(None, (name, helper, adverbs, verb)))


def _joined(text: str) -> str:
    """The second verb of "I live in Paris and work at Acme", but no noun, as in "tea and toast"."""

    def agree(found: re.Match[str]) -> str:
        verb = found["verb"]
        known = lx.sense(verb) in lx.VERBS and not verb.endswith(("s", "ing", "er", "ion"))
        is_verb = verb in _LASTING or (known and found["next"] in _LEADS_ON)
        # After "to" or another subject, the verb is not the speaker's.
        taken = re.search(r"\b(?:to|we|you|they|who|that|which)\b", text[: found.start()][-200:])
        return found["lead"] + _third_person(verb) if is_verb and not taken else found[0]

    return _JOINED.sub(agree, text)


def _is_participle(verb: str) -> bool:
    return verb in IRREGULAR or (verb.endswith("ed") and not _PRESENT_IN_ED.search(verb))


def _third_person(verb: str) -> str:
    if irregular := _THIRD.get(verb.replace("’", "'")):
        return irregular
    if verb in _UNCHANGED or verb.endswith(("'t", "’t")) or _is_participle(verb):
        return verb
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search("(?:[sxz]|[cs]h|[dgt]o)$", verb) else "s")
