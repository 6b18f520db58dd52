"""Turn the bytes of a user's file into text."""

import codecs

from doxa.core.errors import InputError

SAMPLE = 200_000  # bytes
# Given every encoding, chardet misreads short Western texts.
_LIKELY = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp932", "gb18030"),
)


def detect(data: bytes) -> str:
    """The name of the codec that these bytes were most likely written with."""
    text = data.decode(errors="replace")
    accented = len(text) - len(text.encode("ascii", "ignore"))
    # chardet takes 0.2 s to load, which every hook would pay, and one stray byte misleads it.
    if "\0" not in text[:4] and 2 * text.count("\ufffd") <= accented:
        return "utf-8-sig"
    import chardet

    # Lines of plain ASCII hold no clue, and would drown the few that do.
    clues = data if b"\0" in data else b"\n".join(e for e in data.split(b"\n") if not e.isascii())
    return codec(chardet.detect(clues, include_encodings=_LIKELY)["encoding"] or "utf-8")


def decode(data: bytes, encoding: str | None = None) -> str:
    return data.decode(codec(encoding) if encoding else detect(data[:SAMPLE]), "replace")


def codec(name: str) -> str:
    """Python's name for an encoding."""
    try:
        "x".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{name!r} is not an encoding. Try utf-8, cp1252 or shift_jis.") from None
    return "utf-8-sig" if (found := codecs.lookup(name).name) == "utf-8" else found


def guessed(file: object, encoding: str) -> list[str]:
    """The notice for a detected encoding, unless it is one that cannot be mistaken."""
    advice = "If its text looks wrong, name the right one with --encoding."
    return (
        [] if encoding.startswith("utf") else [f"{file} was read as {encoding}, a guess. {advice}"]
    )
