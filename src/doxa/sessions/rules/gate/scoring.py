"""Score each piece of a message by the chance that it is worth remembering, and give its kind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from doxa.core.enums import Kind
from doxa.sessions.rules.gate import features, heads
from doxa.sessions.rules.gate.candidates import LONGEST, Candidate, Source, candidates
from doxa.sessions.rules.gate.heads import Embed

LIKELY = 0.5  # from here on a piece has its kind for a reason, and is joined to what it leans on
HOPELESS = 0.1  # by its words. The vector seldom saves such a piece, so none is made.
MOST_EMBEDDED = 30  # pieces of one message, the likeliest first: a hook may be waiting

_REASONS = {
    Kind.FACT: "states a lasting fact",
    Kind.PREFERENCE: "states a preference",
    Kind.RULE: "states a rule",
    Kind.DECISION: "states a decision",
    Kind.INSIGHT: "gives a cause, a trap or a failed attempt",
}


@dataclass(frozen=True)
class ScoredSentence:
    text: str
    kind: Kind
    score: float
    reasons: tuple[str, ...]


def sift(text: str, source: Source, embed: Embed | None = None) -> list[ScoredSentence]:
    """Every piece of a message, in order. What is not prose comes in whole blocks, at zero."""
    trained, found = heads.load(), list(candidates(text, source))
    seen = {
        each: features.of_piece(each, source, trained.common_words)
        for each in dict.fromkeys(found)
        if not each.barred
    }
    chances = {
        each: heads.chance(heads.logits(trained.lasting_by_words, seen[each])) for each in seen
    }
    hopeful = [each for each in seen if chances[each] >= HOPELESS]
    hopeful = sorted(hopeful, key=lambda each: -chances[each])[:MOST_EMBEDDED]
    texts = [each.sentence.text for each in hopeful]
    if embed and texts and (vectors := embed(trained.embedder, texts)) is not None:
        for each, vector in zip(hopeful, vectors, strict=True):
            logit = heads.logits(trained.lasting, seen[each], heads.by_voice(vector, source))
            chances[each] = heads.chance(logit)

    def scored(each: Candidate) -> ScoredSentence:
        if each.barred:
            return ScoredSentence(each.sentence.text, Kind.FACT, 0.0, (each.barred,))
        kind = heads.KINDS[heads.logits(trained.kind, seen[each]).argmax()]
        score = round(chances[each], 2)
        reason = _REASONS[kind] if score >= LIKELY else "states nothing lasting"
        return ScoredSentence(each.sentence.text, kind, score, (reason,))

    return _joined((each.leans, scored(each)) for each in found)


def _joined(pieces: Iterator[tuple[bool, ScoredSentence]]) -> list[ScoredSentence]:
    """A likely piece that leans on the one before it takes that in, so that it stands alone."""
    whole: list[ScoredSentence] = []
    for leans, piece in pieces:
        if leans and piece.score >= LIKELY and len(whole[-1].text) + len(piece.text) < LONGEST:
            before = whole.pop()
            gap = ", " if before.text[-1].isalnum() else " "
            best = max(piece, before, key=lambda each: each.score)
            whole.append(replace(best, text=f"{before.text}{gap}{piece.text}"))
        else:
            whole.append(piece)
    return whole
