"""Tell a speaker's own words from what they paste, quote, suppose or role-play.

It goes by layout and by English cues, with no model. Where the end of a paste is unclear, the rest
of the message counts as pasted: a missed fact costs less than somebody else's.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

_FLAGS = re.IGNORECASE | re.VERBOSE | re.MULTILINE
_SENTENCE = re.compile(r"(?:[^\n.!?:]|[.!?:](?![\s.!?\"“]|\Z)){1,400}[.!?:]*")
_OPENER = r"^\W*(?:(?:ok(?:ay)?|so|now|and|please|just|hey|hi|right|alright)\W+){0,3}"

_WRITING = r"""(?:messages?|msg|e-?mails?|mail|letters?|texts?|sms|dms?|whatsapp|voicemail|notes?
    |(?:post)?cards?|posts?|tweets?|reviews?|comments?|complaints?|tickets?|repl(?:y|ies)|invitation
    |bio|cv|r[eé]sum[eé]|profile|essay|article|paragraph|passage|excerpt|transcript|quote|speech
    |diary|testimonial|application)"""
_FICTION = r"(?:story|novel|poem|lyrics|song|scene|screenplay|monologue|character|narrator)"
_TELLS = r"""(?:wrote|writes|written|said|says|sent|texted|messaged|e-?mailed|posted|replied
    |told\ (?:me|us)|asked|asks|forwarded|reads)"""
_THIS = r"(?:this|these|the\ following|below|here(?:['’]s|\ is|\ are)?)"
# Each of these says that somebody else's words follow, whatever its punctuation.
_ANNOUNCES = re.compile(
    rf"""\b{_THIS}\b.{{,40}}\b{_WRITING}\ (?:(?:that\ )?i\ (?:just\ )?(?:got|received)
        |(?:from|by)\ (?!me\b)|(?:that\ )?(?:my|a|our)\ [\w\ -]{{1,30}}\ {_TELLS})
    |\b(?:got|received)\ this\ (?:{_WRITING}\ )?from\b
    |(?<!\bi)(?<!\bwe)(?<!\bi\ just)\ {_TELLS}\ (?:me\ |us\ )?(?:this|the\ following)
        (?:\ {_WRITING})?(?:\ \w+day|\ last\ night|\ earlier)?(?:[,.:]|$)
    |\b{_THIS}\ (?:is\ )?what\ (?!i\b|we\b)[\w\ '’-]{{1,40}}\ {_TELLS}\b
    |\bi(?:['’]ll|\ will|['’]m\ going\ to|\ am\ going\ to)\ (?:paste|forward)\b
    |\b(?:write|draft)\ an?\ (?:cover\ letter|bio|cv|r[eé]sum[eé]|profile)\ for
        \ my\ (?:brother|sister|son|daughter|wife|husband|partner|friend|cousin|client|colleague)\b
    |^\W*(?:begin\ )?(?:forwarded|original)\ message\b""",
    _FLAGS,
)
# These say so only before a colon or a new line.
_INTRODUCES = re.compile(
    rf"""(?<!\bi)(?<!\bwe)(?<!\bi['’]ve)(?<!\bi\ have)(?<!\byou)
        \ {_TELLS}(?:\ [\w'’]+){{,4}}:$
    |\b{_WRITING}\ (?:from|by)\ (?!me\b).{{1,60}}:$
    |(?:\w(?<!\bit)(?<!\bhere)(?<!\bthat)(?<!\bwhat)['’]s|\bhis|\bher|\btheir)
        \ (?:\w+\ ){{,2}}{_WRITING}\b.{{,40}}:$
    |\b(?:answer|reply\ to|respond\ to|summari[sz]e|proofread|rewrite|rephrase|paraphrase|reword)
        \ (?:this|these|the\ following|her|him|them)\b
    |\b(?:this|these|the\ following)\ (?:\w+\ )?{_WRITING}\b.{{,40}}:$
    |\b(?:translate|how\ (?:do|would)\ (?:i|you)\ say)\b.{{,60}}:$
    |\b{_FICTION}\b.{{,40}}:$|\bon\ behalf\ of\b.{{,60}}:$
    |^\W*(?:fwd?|from\ (?:my|a|our)\ [\w\ -]{{1,30}}):$""",
    _FLAGS,
)
_POINTS_BACK = re.compile(
    rf"""^\W*(?:that|this|the\ above)(?:['’]s|\ is|\ was|\ came)
        \ (?:what\ (?!i\b|we\b)[\w\ '’-]{{1,40}}\ {_TELLS}\b|(?:an?\ |the\ )?(?:{_WRITING}\ )?
        from\ (?:my|a|our)\b)
    |\b(?:{_WRITING}\ above|above\ {_WRITING})\b
    |\b(?:how\ (?:should|do|can)\ i|help\ me)\ (?:reply|respond|answer)\ to\ (?:this|that)\W*$""",
    _FLAGS,
)
_INLINE = re.compile(r"[,;]| [-–—]| saying")  # "a text from my mum - I have moved"
_LETTER_START = re.compile(
    r"""^[ \t]*(?:From:\ .*@|Dear\ [A-Z][\w.\ ]{1,40},[ \t]*$
        |Dear\ (?:Mr|Mrs|Ms|Miss|Dr|Prof|Sir|Madam)\b[\w.\ ]{,40},)""",
    re.MULTILINE | re.VERBOSE,
)
_PASTE_END = re.compile(
    r"""^[ \t]*(?:-{3,}|={3,}|_{3,})[ \t]*$
    |^[ \t]*(?:love|best|cheers|thanks|yours|sincerely|(?:best\ |kind\ )?regards|best\ wishes)
        ,\s{1,4}[\w.\ ]{1,30}\n[ \t]*\n
    |\n[ \t]*\n(?=(?:for\ (?:context|reference|background)|as\ for\ me|about\ me
        |(?:how|what)\ (?:should|do|can)\ i\ (?:reply|respond|answer|say|write|tell))\b)""",
    _FLAGS,
)
_CLOSERS = {'"""': '"""', "```": "```", '"': '"', "“": "”", "«": "»", "„": "“"}
_GAP = re.compile(r"[\s=_-]*")

_QUOTE = r"""(?:"[^"]{1,4000}"|“[^“”]{1,4000}”|«[^«»]{1,4000}»)"""
_QUOTED = re.compile(
    rf"""(?:^[ \t]*|(?<=[.!?:]\ )|\b{_TELLS},?\ )(?P<words>{_QUOTE})
    |(?P<block>^[ \t]*>.*|\"\"\"[^"]{{1,20000}}\"\"\")""",
    _FLAGS,
)
_FIRST_PERSON = re.compile(r"\b(?:I(?!/)|i(?=['’ ])|[Mm]y|[Ww]e|[Oo]ur)\b")
_CHAT_LINE = re.compile(
    r"^(?:\[?[\d/.,: -]{4,24}(?:[AP]M)?\]?[ -]{1,3})?([A-Z][a-z]+(?: [A-Z][a-z]+)?): (.*)",
    re.MULTILINE,
)
_LABELS = frozenset({"Me", "Note", "Context", "Update", "Also", "Question", "Problem", "Goal"})

_PLAY = r"(?:role[\ -]?play(?:ing)?|rp)"
_PLAY_STARTS = re.compile(
    rf"""(?:\blet['’]?s|\blet\ us|\b(?:can|could|shall)\ (?:we|you)|\bi\ want\ (?:you\ )?to
        |\bi['’]d\ like\ (?:you\ )?to|\btime\ to)
        \ (?:(?:do|try|start|play|have)\ (?:an?|some)\ (?:\w+\ )?)?
        (?:{_PLAY}|pretend|mock\ interview|improv|act\ out)\b
    |{_OPENER}(?:{_PLAY}(?::|\ (?:as|with|an?|time)\b)|pretend\b|(?:back\ )?in\ character\b)
    |\bi(?:['’]ll|\ will|['’]m\ going\ to)\ (?:play\ (?:the\ (?:role|part)|as)|pretend|act\ as)\b
    |\byou(?:['’]ll|\ will)?\ (?:be|play)\ .{{1,60}}\bi(?:['’]ll|\ will)?\ (?:be|play|am)\b
    |\bi(?:['’]ll|\ will)\ (?:be|play)\ .{{1,60}}\byou(?:['’]ll|\ will)?\ (?:be|play)\b
    |\b(?:in|for)\ (?:this|our)\ {_PLAY}\b""",
    _FLAGS,
)
_PLAY_ENDS = re.compile(
    rf"""\b(?:stop|end|quit|drop|enough|done|finished|no\ more)
        \ (?:(?:of|with|the|this|our)\ ){{,2}}
        (?:{_PLAY}|pretending|game|scene|act|(?:mock\ )?interview)\b
    |\b(?:{_PLAY}|scene|game|interview)(?:['’]s|\ is)?\ over\b
    |\bback\ to\ (?:reality|real\ life|normal|being\ me)\b|\bbreak(?:ing)?\ character\b""",
    _FLAGS,
)
_ASIDE = re.compile(r"\b(?:out\ of\ character|ooc|in\ real\ life|irl)\b", _FLAGS)
_SUPPOSES = re.compile(
    rf"""{_OPENER}(?:(?:let['’]?s\ )?(?:imagine|suppose|say|assume)(?:\ that)?\ (?:i|we|my)\b
        |hypothetically\b)""",
    _FLAGS,
)
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n|\Z")

LOOKED_BACK = 4000  # characters at each end of an earlier message, in which a cue is looked for


class Borrowed(NamedTuple):
    """A stretch of a message in which "I" is not the speaker as they really are."""

    start: int
    end: int
    why: Literal["pasted", "quoted", "supposed", "role-played"]


def own_statements(text: str, earlier: Iterable[str] = ()) -> str:
    """The message with each borrowed stretch turned into line breaks, so that offsets hold."""
    parts, place = [], 0
    for start, end, _ in borrowed(text, earlier):
        if end > place:
            parts += [text[place:start], "\n" * (end - max(start, place))]
            place = end
    return "".join([*parts, text[place:]])


def borrowed(text: str, earlier: Iterable[str] = ()) -> list[Borrowed]:
    """The stretches that are not the speaker's own, by their start. They may overlap.

    `earlier` is what the same speaker said before in this chat, the latest first. A role-play
    goes on until it is ended, and a paste may be announced a message ahead.
    """
    playing = announced = False
    for number, message in enumerate(earlier):
        if len(message) > 2 * LOOKED_BACK:
            message = f"{message[:LOOKED_BACK]}\n{message[-LOOKED_BACK:]}"
        announced |= number == 0 and _announces_the_next(message)
        if switches := [on for _, on in _switches(message)]:
            playing = switches[-1]
            break
    found = [*_pasted(text), *_quoted(text), *_played(text, playing), *_supposed(text)]
    if announced:
        found.append(Borrowed(0, _paste_end(text, 0), "pasted"))
    return sorted(found)


def _sentences(text: str) -> Iterator[tuple[int, int, str]]:
    return ((*each.span(), each[0].strip()) for each in _SENTENCE.finditer(text))


def _announces_the_next(message: str) -> bool:
    """It announces a paste, and holds none."""
    said = [words for *_, words in _sentences(message) if words]
    last = next((words for words in reversed(said[-2:]) if _ANNOUNCES.search(words)), None)
    if last is None:
        return bool(said and said[-1].endswith(":") and _INTRODUCES.search(said[-1]))
    return last == said[-1] or (said[-1].endswith("?") and not last.endswith(":"))


def _pasted(text: str) -> Iterator[Borrowed]:
    place = 0
    for start, end, words in _sentences(text):
        if start < place:
            continue
        breaks = words.endswith(":") or text[end : end + 1] in ("\n", "\r")
        if start and _POINTS_BACK.search(words) and not words.endswith(":"):
            if not place:
                yield Borrowed(0, start, "pasted")
            place = end
        elif (cue := _ANNOUNCES.search(words)) or (breaks and _INTRODUCES.search(words)):
            inline = cue and not breaks and _INLINE.search(text, start + cue.end(), end)
            begins = inline.end() if inline else end
            place = _paste_end(text, begins)
            yield Borrowed(begins, place, "pasted")
    if letter := _LETTER_START.search(text):
        yield Borrowed(letter.start(), _paste_end(text, letter.end()), "pasted")
    lines = list(_CHAT_LINE.finditer(text))
    names = [line[1] for line in lines]
    if len(set(names)) > 1 and ("Me" in names or len(set(names)) < len(names)):
        yield from (Borrowed(*line.span(), "pasted") for line in lines if line[1] not in _LABELS)


def _paste_end(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    start = gap.end() if gap else start
    for opener, closer in _CLOSERS.items():
        if text.startswith(opener, start):
            end = text.find(closer, start + len(opener))
            inner = end > 0 and text[end + len(closer) :][:1].isalnum()  # it opens another
            if end > 0 and not inner:
                return end + len(closer)
    if text.startswith(">", start):
        return start  # each of its lines is marked
    ending = _PASTE_END.search(text, start)
    return ending.end() if ending else len(text)


def _quoted(text: str) -> Iterator[Borrowed]:
    """A quotation with no "I" in it may be a name or a value that its sentence needs."""
    for found in _QUOTED.finditer(text):
        if found["block"] or _FIRST_PERSON.search(found["words"]):
            yield Borrowed(*found.span("block" if found["block"] else "words"), "quoted")


def _switches(text: str) -> Iterator[tuple[int, bool]]:
    """Where a role-play starts or ends, and whether it starts."""
    for start, end, words in _sentences(text):
        if ending := _PLAY_ENDS.search(text, start, end):
            yield ending.start(), False
        elif _PLAY_STARTS.search(words):
            yield start, True


def _played(text: str, playing: bool) -> Iterator[Borrowed]:
    place = 0
    for at, starts in [*_switches(text), (len(text), False)]:
        if playing:
            while aside := _ASIDE.search(text, place, at):
                yield Borrowed(place, aside.start(), "role-played")
                rest = _SENTENCE.match(text, min(aside.end() + 1, at), at)
                place = rest.end() if rest else aside.end()
            yield Borrowed(place, at, "role-played")
        place, playing = at, starts


def _supposed(text: str) -> Iterator[Borrowed]:
    place = 0
    for start, _, words in _sentences(text):
        if start >= place and _SUPPOSES.search(words):
            ending = _PARAGRAPH_END.search(text, start)
            place = ending.start() if ending else len(text)
            yield Borrowed(start, place, "supposed")
