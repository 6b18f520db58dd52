"""Text that repeats itself is what stalls a pattern. The gate and the masking must stay linear."""

import time
from collections.abc import Callable
from pathlib import Path

from doxa.sessions.rules.gate.scoring import sift
from doxa.text.secrets import mask
from drills import Figures

LENGTH, SHORT_LENGTH = 1_000_000, 40_000  # characters
STEP = 8  # times as long a text
MOST_GROWTH = 3 * STEP  # a quadratic reader takes 64 times as long
NOISE = 0.01  # seconds

_KEY = "-----BEGIN RSA PRIVATE" + " KEY-----"  # in two, so that scanners leave this file alone
_MARKS = "a", " ", "*a ", "_a ", "[", "`", "<system ", "a(", "so "
_SENTENCE = "My API {} is on" + " and on" * 9 + ". "
_OPENINGS = "", "password=", "Bearer ", "a://b:", _KEY
_SECRETS = "a", " ", "key=", "token ", 'password="', "://a:", "eyJ-", "4111 ", "curl ", _KEY


def run(folder: Path, seed: int, short: bool) -> Figures:
    length = SHORT_LENGTH if short else LENGTH
    gate = [
        check_linear(lambda text: sift(f"{text} x", "person"), "x ", unit, length)
        for unit in (*_MARKS, _SENTENCE)
    ]
    masking = [check_linear(mask, start, unit, length) for start in _OPENINGS for unit in _SECRETS]
    return {
        "texts": len(gate) + len(masking),
        "characters in each": length,
        "the gate's slowest, in seconds of CPU": round(max(gate), 1),
        "the masking's slowest": round(max(masking), 1),
    }


def check_linear(read: Callable[[str], object], start: str, unit: str, length: int) -> float:
    """Returns the seconds of CPU that the whole text took."""
    text = start + "".join(unit.format(n) for n in range(length // len(unit)))[:length]

    def seconds(part: str) -> float:
        began = time.process_time()
        read(part)
        return time.process_time() - began

    part, whole = seconds(text[: length // STEP]), seconds(text)
    growth = whole / max(part, NOISE)
    assert growth < MOST_GROWTH, f"{STEP} times as much {unit!r} took {growth:.0f} times as long."
    return whole
