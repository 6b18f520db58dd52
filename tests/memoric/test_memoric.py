from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa import InputError, MemoricCode, MemoricCodes
from doxa.contention.rules import statistics
from doxa.memoric import DOMAINS
from doxa.memoric.hashes import blake2b, simhash

CODES = st.builds(
    MemoricCode,
    *(st.integers(0, top) for top in (2**48 - 1, 4, 31, 63)),
    st.booleans(),
    *(st.integers(0, 65_535) for _ in range(2)),
)
quick = settings(deadline=None, database=None)


def test_the_hashes_match_their_published_vectors():
    assert (blake2b("hello"), simhash("hello world")) == (0xBE603AD82B17, 0x4AF50A498601)
    assert simhash("  Hello\n WORLD ") == simhash("hello world")
    assert simhash("hi") == blake2b("hi")  # one gram
    assert simhash("abcd") == blake2b("abc") & blake2b("bcd")  # a tie is 0


def test_each_field_lies_where_the_layout_says():
    start = datetime(2025, 1, 1, tzinfo=UTC)
    options = {"tags": ["economics", "engineering", "x"], "age": timedelta(hours=258.9)}
    code = MemoricCode.encode("hello", "axiom", 0.7, successor="b", hash_name="blake2b", **options)
    assert code.to_bytes().hex() == f"be603ad82b17 3a 99 0102 {blake2b('b', 2):04x}".replace(
        " ", ""
    )
    assert code.decode(start) == {
        "type": "decision",
        "confidence": 21 / 31,
        "domains": ["economics", "engineering"],
        "at": start + timedelta(hours=258),
        "stale": True,
        "successor": blake2b("b", 2),
    }
    assert MemoricCode.encode("Why?", "question", 0.1).confidence == 31
    assert [MemoricCode.encode("a", age=timedelta(days=d)).hour for d in (-1, 9999)] == [0, 65_535]


def test_epistemic_distance_weighs_role_confidence_and_words():
    claim, other = MemoricCode(0, 1, 31), MemoricCode(2**24 - 1, 2, 0)
    assert (claim.semantic_distance(other), claim.epistemic_distance(other)) == (24, 0.9)
    assert claim.epistemic_distance(MemoricCode(1, 2, 0, stale=True)) == 0


@quick
@given(CODES)
def test_a_code_survives_bytes_and_base64(code):
    assert (
        MemoricCode.from_bytes(code.to_bytes()) == MemoricCode.from_base64(code.to_base64()) == code
    )


@quick
@given(st.lists(CODES, max_size=20), CODES)
def test_the_numpy_path_equals_the_scalar_one(codes, probe):
    many = MemoricCodes(MemoricCodes.of(codes).to_bytes())
    assert [many[place] for place in range(len(many))] == codes
    assert many.semantic_distances(probe).tolist() == [c.semantic_distance(probe) for c in codes]
    assert many.epistemic_distances(probe).tolist() == [c.epistemic_distance(probe) for c in codes]
    assert many.scatter() == pytest.approx(MemoricCode.scatter(codes))
    assert many.in_domains(DOMAINS[2:4]).tolist() == [bool(c.domains & 0b001100) for c in codes]
    assert list(many[many.in_domains(DOMAINS[2])]) == [c for c in codes if c.domains & 0b100]
    assert (list(many[1:3]), MemoricCode.scatter(many)) == (codes[1:3], MemoricCode.scatter(codes))


def test_a_hundred_thousand_codes_scatter_without_visiting_their_pairs():
    two = MemoricCode(0, 1, 31), MemoricCode(2**48 - 1, 2, 0)
    many = MemoricCodes(MemoricCodes.of(two).to_bytes() * 50_000)
    assert (many.scatter(), many.epistemic_distances(two[0]).sum()) == (
        pytest.approx(50_000 / 99_999),
        50_000,
    )


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: MemoricCode.from_bytes(bytes(11)), "12 bytes"),
        (lambda: MemoricCode.from_base64("AAAA"), "12 bytes"),
        (lambda: MemoricCode.from_base64("né!"), "not base64"),
        (lambda: MemoricCodes(bytes(13)), "12 bytes"),
        (lambda: MemoricCode.from_bytes(b"\xff" * 12), "15 is reserved"),
        (lambda: MemoricCodes(b"\x5f" * 12), "5 is reserved"),
        (lambda: MemoricCode(0, 1, 32), "confidence"),
        (lambda: MemoricCode.encode("a", confidence=float("nan")), "from 0 to 1"),
        (lambda: MemoricCode.encode("a", confidence=1.01), "from 0 to 1"),
        (lambda: MemoricCode.encode("a", hash_name="md5"), "not a hash"),
        (lambda: MemoricCodes(b"").in_domains("cooking"), "not a domain"),
        (lambda: MemoricCode.encode(None), "text must be a str"),
        (lambda: MemoricCode.encode(b"x"), "text must be a str"),
        (lambda: MemoricCode.encode("x", age=3), "age must be a timedelta"),
        (lambda: MemoricCode.encode("x", successor=3), "successor must be a str"),
        (lambda: MemoricCode.encode("x", hash_name=[]), "name must be a str"),
        (lambda: MemoricCode.encode("x", domains=list("abcdefg")), "more than 6 domains"),
        (lambda: MemoricCode(0, 1, 3).decode("today"), "start must be a datetime"),
        (lambda: MemoricCode(0, 1, 3).decode(datetime.max.replace(tzinfo=UTC)), "start"),
        (lambda: MemoricCode(0, 1, 3).semantic_distance("x"), "must be a MemoricCode"),
        (lambda: MemoricCode(0, 1, 3).epistemic_distance("x"), "must be a MemoricCode"),
        (lambda: MemoricCodes(b"").epistemic_distances("x"), "must be a MemoricCode"),
        (lambda: MemoricCodes.of(["x"]), "must be a MemoricCode"),
        (lambda: MemoricCodes("abcdefghijkl"), "from bytes"),
        (lambda: MemoricCodes(bytes(12))[[True, False]], "no place, slice or mask"),
    ],
)
def test_a_bad_code_is_a_clear_error(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_the_estimates_match_values_worked_by_formula():
    assert statistics.auc([1, 2, 3], [0, 2]).value == 0.75
    assert statistics.share([1] * 8 + [0] * 2) == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)
    assert statistics.correlation([1, 2, 3, 4], [1, 3, 2, 4]) == pytest.approx(
        (0.8, -0.697, 0.996), abs=1e-3
    )
