"""Ways to spoil a good file: by its structure, by its text, and by its bytes."""

import json
import re
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from drills.fuzz import oddities

_HOLE = "\uf8ff"  # stands for a value that `json` would refuse to write
_ENCODINGS = "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "shift_jis"
_VALUE = re.compile(r"(?<=[:=] )[^\n]+|(?<=[,;\t|])[^,;\t|\n]*|^[^,;\t:=\n]+", re.MULTILINE)
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d[\d:/.T+-]*")


def mutate(seed: bytes, random: Random) -> bytes:
    text = seed.decode(errors="replace")
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        text = (random.random() < 0.75 and _in_json(text, random)) or _in_text(text, random)
    if random.random() < 0.05:
        return text.encode(random.choice(_ENCODINGS), "replace")
    data = text.encode(errors="surrogatepass")
    return damage(data, random) if random.random() < 0.1 else data


def damage(data: bytes, random: Random) -> bytes:
    at = random.randrange(len(data) + 1)
    if random.random() < 0.2:
        return data[:at]
    patch = random.choice((b"\0", b"\0\0", b"\xff\xff", b"\xff" * 4, random.randbytes(1)))
    return data[:at] + patch + data[at + len(patch) :]


def flipped(data: bytes, random: Random) -> bytes:
    changed = bytearray(data)
    changed[random.randrange(len(data))] ^= 1 << random.randrange(8)
    return bytes(changed)


def _in_json(text: str, random: Random) -> str | None:
    """Change one value, in JSON or JSON Lines. None, if it is neither."""
    for parts in ([text], text.splitlines()):
        try:
            records = [json.loads(part) for part in parts]
            places = list(_places(records))
        except (ValueError, RecursionError):
            continue
        if places:
            filling = _change(*random.choice(places), places, random)
            written = "".join(json.dumps(record) + "\n" for record in records)
            return written.replace(json.dumps(_HOLE), filling)
    return None


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _change(holder: Any, key: Any, places: list[tuple[Any, Any]], random: Random) -> str:
    """Leave a hole, and return the JSON that fills it."""
    old, holder[key] = holder[key], _HOLE
    namesakes = [each[name] for each, name in places if name == key or random.random() < 0.01]
    match random.randrange(10):
        case 0:
            del holder[key]
            return ""
        case 1:
            return random.choice((oddities.nest(random), json.dumps([old, old])))
        case 2 | 3:
            return json.dumps(random.choice([e for e in namesakes if e != _HOLE] or [None]))
        case 4:
            return random.choice((*oddities.NUMBERS, *oddities.SYNTAX[:12]))
        case 5:
            return json.dumps(oddities.scalar(random))
        case 6 if isinstance(key, str):
            holder[_in_text(key, random)] = holder.pop(key)
            return json.dumps(old)
    return json.dumps(_in_text(old, random)) if isinstance(old, str) else oddities.scalar(random)


def _in_text(text: str, random: Random) -> str:
    def at(pattern: re.Pattern[str] | None, new: Callable[[str], str]) -> str:
        start = end = random.randrange(len(text) + 1)
        if spans := [found.span() for found in pattern.finditer(text)] if pattern else []:
            start, end = random.choice(spans)
        return text[:start] + new(text[start:end]) + text[end:]

    def lines() -> str:
        kept = text.splitlines(keepends=True) or [""]
        taken = kept.pop(random.randrange(len(kept)))
        for _ in range(random.randrange(3)):
            kept.insert(random.randrange(len(kept) + 1), taken)
        return "".join(kept)

    ways: list[Callable[[], str]] = [
        lambda: at(_VALUE, lambda _: oddities.scalar(random)),
        lambda: at(_VALUE, lambda _: f'"{oddities.scalar(random)}"'),
        lambda: at(_VALUE, lambda _: oddities.nest(random)),
        lambda: at(_NUMBER, lambda _: random.choice(oddities.NUMBERS)),
        lambda: at(_NUMBER, lambda _: random.choice(oddities.DATES)),
        lambda: at(_WORD, lambda word: _look_alike(word, random)),
        lambda: at(_WORD, lambda word: oddities.run_of(random, word + random.choice(" -."))),
        lambda: at(_WORD, lambda word: word + oddities.run_of(random)),
        lambda: at(None, lambda _: oddities.run_of(random)),
        lambda: at(None, lambda _: oddities.scalar(random)),
        lines,
    ]
    return random.choice(ways)()


def _look_alike(word: str, random: Random) -> str:
    """Letters and digits that a pattern accepts, and a table or `int` may not."""
    swaps = {"i": "ıİ", "s": "ſ", "k": "\u212a"} | dict.fromkeys("0123456789", "²٣①")
    return "".join(random.choice(swaps.get(each.lower(), "") + each) for each in word)
