"""The store opens, no acknowledged write is lost, and no forgotten text returns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from doxa import Doxa, Kind, Memory, NotFoundError, Status
from drills import Figures
from drills.forensics import readable_words
from drills.machine import Machine
from drills.writer import Fate, Receipt, latest, words_in

PAGE = 10_000


def check(
    machine: Machine,
    receipts: Iterable[Receipt],
    more: Callable[[Doxa], None] = lambda memory: None,
) -> Figures:
    """In the files as they were left, through the verbs, and again after a rebuild of the view."""
    known = latest(receipts).values()
    stored, forgotten = _with(known, "stored"), _with(known, "forgotten", "scrubbed")
    _check_files(machine, stored, _with(known, "scrubbed"))
    with machine.open() as memory:
        verified = memory.verify()
        assert verified.ok, f"The ledger fails verify at {verified.position}: {verified.problem}"
        held = check_replies(memory, known)
        more(memory)
    in_views = _check_files(machine, stored, forgotten)
    assert len(in_views & stored) >= len(stored) * 0.9, "The drill cannot decrypt the view."
    machine.delete_views()
    with machine.open() as memory:
        assert check_replies(memory, known) == held, "A rebuilt view differs from the one left."
        more(memory)
    return {"acknowledged and held": len(stored), "forgotten and gone": len(forgotten)}


def check_replies(memory: Doxa, receipts: Collection[Receipt]) -> list[Memory]:
    """Returns all that the store holds."""
    held = everything(memory)
    stated = [each for each in held if each.kind in (Kind.FACT, Kind.TURN)]  # so no traces
    listed = {each.id for each in held}
    stated += [_get(memory, each) for each in receipts if each.id and each.id not in listed]
    counts = Counter(word for each in stated for word in words_in(each.text))
    stored, forgotten = _with(receipts, "stored"), _with(receipts, "forgotten", "scrubbed")
    _none(stored - counts.keys(), "acknowledged and lost")
    _none({word for word in stored if counts[word] > 1}, "stored twice")
    _none(_with(receipts, "refused") & counts.keys(), "refused, and stored all the same")
    searched = [word for each in stated[:20] if each.id in listed for word in words_in(each.text)]
    _none({word for word in searched if not _is_recalled(memory, word)}, "not recalled")
    replies: list[object] = [held, memory.diff("2000-01-01", all_projects=True)]
    for word, _, memory_id in (each for each in receipts if each.word in forgotten):
        replies += [memory.recall(word, 3, all_projects=True), memory_id and memory.why(memory_id)]
    _none(forgotten.intersection(words_in(repr(replies))), "forgotten, and in a reply")
    return held


def everything(memory: Doxa) -> list[Memory]:
    held: list[Memory] = []
    while page := memory.memories(PAGE, len(held), status=list(Status), all_projects=True).memories:
        held += page
    return held


def _is_recalled(memory: Doxa, word: str) -> bool:
    """Not always among the first, since the stand-in embedder confuses words."""
    searches = (memory.recall(word, limit, all_projects=True) for limit in (3, 200))
    return any(word in hit.text for hits in searches for hit in hits)


def _get(memory: Doxa, receipt: Receipt) -> Memory:
    """Notes are not listed."""
    try:
        return memory.get(receipt.id or "")
    except NotFoundError:
        raise AssertionError(f"{receipt.word} was acknowledged and lost.") from None


def _check_files(machine: Machine, stored: set[str], gone: set[str]) -> set[str]:
    in_ledgers, in_views = readable_words(machine)
    _none(stored - in_ledgers, "acknowledged, and not in the ledger's files")
    _none(gone & in_ledgers, "forgotten, and decrypted from the ledger's files")
    _none(gone & in_views, "forgotten, and decrypted from a view's files")
    return in_views


def _with(receipts: Iterable[Receipt], *fates: Fate) -> set[str]:
    return {each.word for each in receipts if each.fate in fates}


def _none(words: set[str], fault: str) -> None:
    assert not words, f"{len(words)} texts were {fault}, such as {min(words)}."
