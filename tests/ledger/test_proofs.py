import dataclasses
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doxa import InputError, IntegrityError, check_proof
from doxa.ledger import merkle


def recursive_root(leaves):
    """The tree hash as RFC 6962 defines it: split at the largest power of two."""
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    halves = recursive_root(leaves[:split]) + recursive_root(leaves[split:])
    return hashlib.sha256(b"\1" + halves).digest()


@given(st.lists(st.binary(max_size=4), min_size=1, max_size=40, unique=True))
@pytest.mark.slow
def test_every_leaf_has_a_path_to_the_root_and_no_stranger_has(leaves):
    root = merkle.root(leaves)
    assert root == recursive_root(leaves)
    for index, leaf in enumerate(leaves):
        path = merkle.path(leaves, index)
        assert merkle.root_from_path(leaf, index, len(leaves), path) == root
        assert merkle.root_from_path(b"stranger", index, len(leaves), path) != root
        assert merkle.root_from_path(leaf, index, len(leaves), [*path, root]) is None


def test_one_memory_is_proved_without_the_key_or_the_others(plain, key_file):
    other = plain.learn("The vault code is private")
    shown = plain.learn("The audit passed")
    plain.forget(plain.learn("Gone").id)
    document = json.dumps(vars(plain.ledger.prove(shown.id)))
    root = plain.verify().root
    secret = plain.keys.export().split(":")[-2]
    key_file.unlink()

    proved = check_proof(document, root)
    assert (proved.id, proved.text, proved.author) == (shown.id, "The audit passed", "operator")
    assert other.id not in document
    assert secret not in document


@pytest.mark.parametrize(
    "field", ["content", "structure", "content_key", "header", "position", "path"]
)
def test_a_proof_with_any_part_of_another_does_not_hold(plain, field):
    ids = [plain.learn(text).id for text in ("We owe 10", "We owe 90")]
    one, other = map(plain.ledger.prove, ids)
    with pytest.raises(IntegrityError):
        check_proof(dataclasses.replace(one, **{field: getattr(other, field)}), one.root)


def test_a_proof_is_checked_against_the_root_that_the_checker_trusts(plain):
    proof = plain.ledger.prove(plain.learn("The audit passed").id)
    with pytest.raises(IntegrityError, match="does not lead to that root"):
        check_proof(proof, "0" * 64)
    with pytest.raises(InputError, match="not a proof"):
        check_proof("{}", proof.root)


def test_a_forgotten_memory_cannot_be_proved(plain):
    gone = plain.forget(plain.learn("Gone").id)
    with pytest.raises(InputError, match="forgotten"):
        plain.ledger.prove(gone.ids[0])
