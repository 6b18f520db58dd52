"""Which verbs are worth offering to someone who looks at a memory."""

from doxa.core.enums import RECALLED, UNLISTED, VERBATIM, Kind, Status
from doxa.core.records.memory import Memory

_RESTORABLE = Status.REFUTED, Status.SUPERSEDED, Status.EXPIRED
_UNSURE = Status.DOUBTED, Status.UNSUPPORTED, Status.STAGED
_IRREFUTABLE = Status.REFUTED, Status.FORGOTTEN, Status.QUARANTINED


def offers(memory: Memory) -> list[str]:
    """Those that would change it. Whether the caller may is for each verb to say."""
    status, kind = memory.status, memory.kind
    current, belief = status in RECALLED, kind not in UNLISTED | VERBATIM
    proposal = status is Status.STAGED and kind is Kind.AXIOM
    fitting = {
        "restore": status in _RESTORABLE or (current and bool(memory.reinforces)),
        "confirm": belief
        and (status in _UNSURE or (current and bool(memory.outdated)))
        and not proposal,
        "adopt": proposal and not memory.reinforces,
        "accept": status is Status.QUARANTINED,
        "settle": status is Status.CONTESTED,
        "amend": belief and current,
        "correct": belief and current,
        "refute": belief and status not in _IRREFUTABLE,
        "promote": current and kind not in (Kind.NOTE, Kind.CONSTITUTION),
        "forget": status is not Status.FORGOTTEN,
    }
    return [verb for verb, fits in fitting.items() if fits]
