"""A WhatsApp chat, as Android and iOS export it in any locale."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import NamedTuple

from doxa.core.checks import MAX_TEXT, shown
from doxa.core.errors import InputError
from doxa.core.progress import Report
from doxa.core.records.memory import Turn
from doxa.formats.base import Format, Found, Source
from doxa.formats.fields import digest, plain
from doxa.formats.files.lines import read_lines
from doxa.formats.times import When, dated
from doxa.formats.turns import Namer

_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_APP_MARK = "\u200e"  # iOS puts it before the words that the app wrote, in every language

_DATE = r"(?P<date>\d{1,4}[./-] ?\d\d?(?:[./-] ?\d{1,4})?)\.?"
_WORDS = r"[^\d\[\]:–-]{0,20}?"  # such as "PM", "p. m.", "下午" or "klo"
_CLOCK = rf"(?P<before>{_WORDS})(?P<clock>\d\d?(?:[:.]\d\d){{1,2}})(?P<after>{_WORDS})"
_FORMS = [
    re.compile(rf"[\s\u200e\u200f]*+{form}(?:\s|$)")
    for form in (
        rf"{_DATE}[\s,،\u200e\u200f]{_CLOCK}\s[-–]",  # Android
        rf"\[{_DATE}[\s,،\u200e\u200f]{_CLOCK}\]",  # iOS
        rf"\[{_CLOCK},\s{_DATE}\]",  # copied from the desktop app
        rf"{_DATE},\s{_CLOCK}:",  # early iOS
    )
]
_MARK_IN_DATE = re.compile(r"(?<=\d)[\u200e\u200f](?=[./-]\d)")
_SPEAKER = re.compile(r"(.{1,100}?):(?:\s|$)")
_QUOTE = re.compile('["“”„«»]')

_MORNING = "am vorm fm dop πμ öö ص 上午 凌晨 清晨 早上 午前 오전 inthemorning damanhã damadrugada"
_AFTERNOON = (
    "pm nachm em odp μμ ös م 下午 中午 傍晚 晚上 午後 오후 intheafternoon intheevening datarde"
)
_HOURS_ADDED = dict.fromkeys(_MORNING.split(), 0) | dict.fromkeys(_AFTERNOON.split(), 12)
_FILLERS = ("", "at", "à", "às", "um", "kl", "klo", "г", "h", "uhr", "น")

_MEDIA = "m[eéí]di[ae]|medya|медиа|媒体|媒體|メディア|미디어|وسائط|מדיה|मीडिया|omitted"
_EDITED = "was edited|editó|editada|bearbeitet|été modifié|modificato|bewerkt|изменено"
_ATTACHED = "file attached|archivo adjunto|arquivo anexado|Datei angehängt|fichier joint"
_PLACEHOLDER = re.compile(
    rf"{_APP_MARK}<[^<>\n]{{1,300}}>|<attached: [^<>\n]{{1,300}}>"
    rf"|\A\W?<(?=[^<>\n]{{0,30}}(?:{_MEDIA}))[^<>\n=]{{6,50}}>$"
    rf"|<(?=[^<>\n]{{0,30}}(?:{_EDITED}))[^<>\n]{{6,50}}>\Z"
    rf"|\A.{{1,250}}\.\w{{2,5}} \((?:{_ATTACHED})\)$|\A\S{{1,20}}-WA\d+\.\w+ \(.{{1,40}}\)$"
    rf"|(?:\A|{_APP_MARK})(?:image|video|audio|sticker|GIF|document|Contact card) omitted\Z",
    re.IGNORECASE | re.MULTILINE,
)
_NOTICE = re.compile(
    r"(?:null|This message was deleted|You deleted this message"
    r"|Missed (?:group )?(?:voice|video) call"
    r"|Waiting for this message|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Ce message a été supprimé"
    r"|Vous avez supprimé ce message|Messages and calls are end-to-end encrypted\..*)\.?"
)
_SIGN = re.compile(r"whatsapp|end-to-end|(?:^|/)_chat\.txt", re.IGNORECASE)
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)\b")
_SAMPLE = 200  # lines


class _Header(NamedTuple):
    """The start of a message's first line."""

    form: re.Pattern[str]
    stamp: re.Match[str]
    speaker: str
    """Empty in a line of the app's own, such as "Ode left"."""
    text: str


@dataclass
class _Message:
    number: int
    header: _Header
    lines: list[str] = field(default_factory=list)
    size: int = 0


def _read(source: Source, report: Report, when: When) -> Found:
    namer, conversation = Namer(), ""
    for number, message in _messages(source, report):
        if isinstance(message, InputError):
            yield number, message
        elif message.header.speaker and (text := _words(message)):
            speaker, stamp = message.header.speaker, message.header.stamp
            # The same in whichever order the date is written, and whether or not it can be read.
            day = sorted(int(part) % 100 for part in re.findall(r"\d+", stamp["date"]))
            conversation = conversation or digest(speaker, text, day)
            try:
                yield number, namer.named(Turn(speaker, text, _moment(stamp, when), conversation))
            except InputError as error:
                yield number, error


def _messages(source: Source, report: Report) -> Iterator[tuple[int, _Message | InputError]]:
    """Each message with all its lines. A header of another form than the first was pasted."""
    message = None
    for number, line in read_lines(source, report, verbatim=True):
        if isinstance(line, InputError):
            yield number, line
        elif header := _header(line, [message.header.form] if message else _FORMS):
            if message:
                yield message.number, message
            message = _Message(number, header, [header.text])
        elif message and message.size <= MAX_TEXT:  # past that, it will be refused as too long
            message.lines.append(line)
            message.size += len(line) + 1
        elif line.strip() and not message:
            yield number, InputError("It comes before the first message, and has no date.")
    if message:
        yield message.number, message


def _header(line: str, forms: list[re.Pattern[str]]) -> _Header | None:
    line = _MARK_IN_DATE.sub("", line[:40]) + line[40:]
    for form in forms:
        stamp = form.match(line)
        if not stamp or (form is _FORMS[0] and not _has_year(stamp)):  # "3/4 10:00 - lunch"
            continue
        rest = line[stamp.end() :]
        named = _SPEAKER.match(rest)
        if not named or len(_QUOTE.findall(named[1])) % 2:  # Ode created group "Trip: Spain"
            return _Header(form, stamp, "", rest)
        speaker = " ".join(_DIRECTION_MARKS.sub("", named[1]).split()).lstrip("~ ")
        return _Header(form, stamp, speaker or "~", rest[named.end() :])
    return None


def _has_year(stamp: re.Match[str]) -> bool:
    return len(re.findall(r"\d+", stamp["date"])) == 3


def _words(message: _Message) -> str:
    """What the speaker wrote, without the app's notices and its stand-ins for media."""
    whole = "\n".join(line.rstrip() for line in message.lines).strip()
    text = _PLACEHOLDER.sub("", whole).strip()
    if message.header.form is not _FORMS[0]:
        if text.startswith(_APP_MARK) and "\n" not in text and "://" not in text:  # polls, places
            return ""
        if message.header.stamp[0].startswith(_APP_MARK) and _PLACEHOLDER.search(whole) is None:
            text = re.sub(
                f" {_APP_MARK}[^{_APP_MARK}\n:]{{1,30}}\\Z", "", text
            )  # "Bild weggelassen"
    text = _DIRECTION_MARKS.sub("", text).strip()
    return "" if _NOTICE.fullmatch(text) else text


def _moment(stamp: re.Match[str], when: When) -> datetime | None:
    if not _has_year(stamp):
        raise InputError(f"The date is {shown(stamp['date'])}, with no year. Export the chat.")
    parts = [f"{int(part):0{len(part)}}" for part in re.findall(r"\d+", stamp["date"])]
    clock, day = _clock(stamp), when("/".join(parts))
    return day and datetime.combine(day.date(), clock)


def _clock(stamp: re.Match[str]) -> time:
    hour, minute, second, *_ = *map(int, re.findall(r"\d+", stamp["clock"])), 0
    words = {plain(stamp["before"]), plain(stamp["after"])}.difference(_FILLERS)
    if words - _HOURS_ADDED.keys() or hour > 23 or max(minute, second) > 59:
        written = f"{stamp['before']}{stamp['clock']}{stamp['after']}".strip(", ")
        raise InputError(
            f"The time is {shown(written)}, which cannot be read. "
            "Set the phone to a 24-hour clock, and export the chat again."
        )
    if words and hour <= 12:
        hour = hour % 12 + _HOURS_ADDED[words.pop()]
    return time(hour, minute, second)


def _is_whatsapp(head: str, source: Source) -> bool:
    """A diary has such dates but no speakers, and a log has levels in their place."""
    lines = [line for line in head.split("\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    found = [_header(line, _FORMS) for line in lines]
    headers = [header for header in found if header]
    is_note = source.name.lower().endswith((".md", ".markdown"))
    if not headers or not (found[0] or (2 * len(headers) > len(lines) and not is_note)):
        return False
    speakers = [h for h in headers if h.speaker and not _LOG_LEVEL.search(h.speaker)]
    signed = _SIGN.search(source.name) or _SIGN.search(lines[0])
    return bool(signed) or 2 * len(speakers) >= len(headers)


WHATSAPP = Format("whatsapp", "a WhatsApp chat", _is_whatsapp, dated(_read))
