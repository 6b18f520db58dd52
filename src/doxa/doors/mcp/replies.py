"""Records as a model reads them: short, and without empty fields."""

from typing import Any

from doxa.core.enums import Kind, Space
from doxa.core.records.forgetting import Forgotten
from doxa.core.records.memory import Hit, Learned, Memory, Review, Sifted, Why
from doxa.core.records.sessions import Difference

TAGS_SHOWN = 10
LISTED = 10  # memories in each list of a reply
LISTED_SIZE = 200  # characters of each


def brief(hit: Hit) -> dict[str, Any]:
    shown = (
        "id",
        "kind",
        "text",
        "status",
        "reason",
        "rivals",
        "at",
        "speaker",
        "heading",
        "author",
        "project",
        "ref",
    )
    fields = {name: getattr(hit, name) for name in (*shown, "truncated", "common")}
    fields["outdated"] = outdated(hit)
    fields["only_on_branch"] = hit.branch if hit.unmerged else None
    if hit.kind is Kind.REJECTED:  # "active" beside its text would read as advice
        fields["hint"] = "This idea was turned down."
    fields["space"] = None if hit.space is Space.PERSONAL else hit.space
    return present(fields | {"tags": hit.tags[:TAGS_SHOWN]}) | {"score": round(hit.score, 2)}


def outdated(memory: Memory) -> list[dict[str, Any]]:
    """Those that an excerpt shows come first."""
    claims = sorted(memory.outdated, key=lambda claim: claim.text not in memory.text)[:LISTED]
    return [{"text": claim.text, "by": claim.by, "reason": claim.reason} for claim in claims]


def learned(result: Learned) -> dict[str, Any]:
    shown = ("id", "outcome", "status", "reason", "reinforcement")
    reply = present(
        {name: getattr(result, name) for name in shown} | {"outdated": outdated(result)}
    )
    reply |= lists({name: getattr(result, name) for name in ("related", "affected", "similar")})
    hints = {
        "The outdated claims are marked, and the rest still holds. If one is in fact true, call "
        "revise with action confirm and its memory's id.": any(m.outdated for m in result.related),
        "The similar ones are still believed. If this makes a claim of one untrue, call amend on "
        "that claim, which keeps the rest.": result.similar,
    }
    return reply | present({"hint": " ".join(hint for hint, applies in hints.items() if applies)})


def bearing(account: Why) -> dict[str, Any]:
    names = ("dependants", "rivals", "successors", "predecessors", "reinforcements")
    history = [present(vars(step)) for step in account.history[-LISTED:]]
    premises = [_listed(each) for each in account.premises[-LISTED:]]
    listed = lists({name: getattr(account, name) for name in names} | account.links)
    return present({"premises": premises}) | listed | {"history": history}


def review(found: Review) -> dict[str, Any]:
    disputes = [
        {"reason": each.reason, "memories": _listed(each.memories)} for each in found.disputes
    ]
    return {"marked": _listed(found.marked), "disputes": disputes} | present(
        {"omitted": found.omitted}
    )


def lists(named: dict[str, list[Memory]]) -> dict[str, Any]:
    """The lists that hold anything, and the size of each that had to be cut."""
    totals = {f"{name}_total": len(each) for name, each in named.items() if len(each) > LISTED}
    return present({name: _listed(each) for name, each in named.items()}) | totals


def _listed(memories: list[Memory]) -> list[dict[str, Any]]:
    return [
        {"id": each.id, "status": each.status, "author": each.author, "text": _cut(each.text)}
        | present({"outdated": outdated(each)})
        for each in memories[:LISTED]
    ]


def _cut(text: str) -> str:
    return text if len(text) <= LISTED_SIZE else text[: LISTED_SIZE - 1] + "…"


def present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or isinstance(value, float)}


def difference(each: Difference) -> dict[str, Any]:
    memory = {"id": each.memory.id, "text": _cut(each.memory.text)}
    return {"change": each.change, **memory, "cause": _cut(each.cause)} | lists({"fell": each.fell})


def receipt(done: Forgotten) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {"ids": done.ids, "doubted": done.doubted}
    lists["copies"] = [vars(each) for each in done.copies]
    totals = {f"{name}_total": len(each) for name, each in lists.items() if len(each) > LISTED}
    cut = present({name: each[:LISTED] for name, each in lists.items()})
    return {"ids": []} | cut | totals | {"scrub_pending": done.scrub_pending}


def sifted(sentences: list[Sifted]) -> list[dict[str, Any]]:
    shown = ({"id": s.id, "text": _cut(s.text), "reasons": s.reasons} for s in sentences[:LISTED])
    return [present(each) for each in shown]
