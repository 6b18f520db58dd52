"""The formation gate: which sentences of a message or a note are worth remembering."""

from doxa.domain.gate.injected import is_injected
from doxa.domain.gate.scoring import BAR, Candidate, Source, sift

__all__ = ["BAR", "Candidate", "Source", "is_injected", "sift"]
