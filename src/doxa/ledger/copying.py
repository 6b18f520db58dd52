"""Copy a ledger between back ends, byte for byte. This needs no key."""

from doxa.core.errors import IntegrityError
from doxa.ledger import chain
from doxa.ledger.port import PAGE, Backend


def copy(source: Backend, target: Backend) -> None:
    """Add what the target lacks, in one transaction. It must hold the start of the same chain."""
    with target.locked():
        after, hashed, *_ = target.head()
        if after and [each.hash for each in source.read(after - 1, 1)] != [hashed]:
            raise IntegrityError(
                "The two ledgers have gone different ways, so neither can replace the other. "
                "Use an empty database."
            )
        models = source.models()
        while records := source.read(after, PAGE):
            target.append(records)
            for model in models:
                target.add_vectors(model, source.vectors(model, after, records[-1].position))
            named = (position for each in records for position in chain.read_header(each).erases)
            # A member may name what it had no right to erase, so follow the source.
            held = (source.read(each - 1, 1) for each in named if 0 < each <= records[-1].position)
            target.erase([each.position for found in held for each in found if not each.content])
            after = records[-1].position
