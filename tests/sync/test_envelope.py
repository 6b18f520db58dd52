"""A sync file's first line is in the clear, and no bit of it can change unnoticed."""

from pathlib import Path

import pytest

from doxa.ledger.keys import parse
from doxa.sync import envelope

FROZEN = Path(__file__).parents[1] / "frozen/format-2"


def test_a_file_is_refused_whichever_bit_of_its_first_line_is_flipped():
    keys = parse((FROZEN / "keyring").read_text(), "the key file")
    data = min((file.read_bytes() for file in FROZEN.glob("sync/*.doxa")), key=len)
    envelope.opened(data, keys)
    for bit in range(8 * data.index(b"\n")):
        changed = bytearray(data)
        changed[bit // 8] ^= 1 << bit % 8
        with pytest.raises(envelope.UnreadableError):
            envelope.opened(bytes(changed), keys)
