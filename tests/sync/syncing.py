from doxa.ledger.keys import parse
from doxa.sync import envelope
from drills.sync.inspection import fates

KEY = "cd" * 32


def meet(*machines):
    """Sync until all is quiet, and return the fates on which all agree."""
    for _ in range(6):
        if not any([(done := each.sync()).sent or done.received for each in machines]):  # noqa: C419
            break
    else:
        raise AssertionError("They never fall quiet.")
    first, *others = map(fates, machines)
    assert all(other == first for other in others)
    assert all(each.verify().ok for each in machines)
    return first


def files(location):
    return sorted(location.glob("*.doxa"))


def opened_file(file):
    return envelope.opened(file.read_bytes(), parse(KEY, "the key"))


def written_by(memory, location):
    """Sync, and return the one file that this adds."""
    before = files(location)
    memory.sync()
    [new] = set(files(location)) - set(before)
    return new
