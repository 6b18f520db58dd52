"""The verbs that say what is disputed, and whom to trust."""

from collections import Counter
from collections.abc import Iterator

from doxa.core import checks
from doxa.core.contention_records import Brief, BriefItem, Contended, TrackRecord
from doxa.core.errors import InputError, NotFoundError
from doxa.core.records import Memory
from doxa.core.words import Kind, Relation
from doxa.domain import blocks, standing
from doxa.domain.contention import Coder, Neighbourhood, open_questions
from doxa.domain.selection import Selection, marked, ordinary, wanted
from doxa.service import reading
from doxa.service.constitution import domains
from doxa.service.context import Context
from doxa.view.entry import label
from doxa.view.view import View

_ORDER = Kind.DECISION, Kind.AXIOM, Kind.FACT, Kind.EVIDENCE, Kind.REJECTED
ITEM = 400  # characters of one memory in a brief


def contention(
    context: Context, selection: Selection, weight: float | None, limit: int
) -> list[Contended]:
    weight, limit = _weight(context, weight), checks.count(limit, "limit", most=checks.MAX_HITS)

    def look(view: View) -> list[Contended]:
        coder, found = Coder(view), open_questions(view, view.beliefs, wanted(view, selection))
        ranked = sorted(found, key=lambda each: -each.contention(coder, weight))
        return [_contended(context, each, coder, weight) for each in ranked[:limit]]

    return context.read(look)


def brief(
    context: Context, question: str, project: str | None, budget: int, weight: float | None
) -> Brief:
    weight, budget = (
        _weight(context, weight),
        checks.count(budget, "budget", blocks.SMALLEST, checks.MAX_TEXT),
    )
    asked = _question(context, question, project)

    def look(view: View) -> Brief:
        live = wanted(view, Selection(asked.project or checks.project(project)))
        row, named = view.beliefs.original(reading.find(view, asked.id)), domains(view)
        around, coder = Neighbourhood(view, view.beliefs, live, row), Coder(view, domains=named)
        items = list(_items(view, around, coder))
        contended = _contended(context, around, coder, weight)
        heading = f"Question [{asked.id}]: {blocks.quote(asked.text, min(ITEM, budget // 4))}"
        section = blocks.Section("Disputes first", map(_line, items), len(items))
        text, omitted = blocks.compose(heading, [section], budget)
        tags = Counter(
            tag for each in around.memories.values() for tag in each.tags if tag in named
        )
        domain = next(
            (tag for tag in asked.tags if tag in named),
            max(tags, key=tags.__getitem__, default=None),
        )
        best = next((each for each in _records(view) if each.domain == domain and each.good), None)
        shown = items[: len(items) - omitted]
        return Brief(
            asked.id, text, shown, omitted, contended.contention, contended.escalate, domain, best
        )

    return context.read(look)


def authors(context: Context) -> list[TrackRecord]:
    return context.read(_records)


def _records(view: View) -> list[TrackRecord]:
    """The best first. The domain None is all of an author's claims."""
    columns, named = view.index.memories, domains(view)
    tagged = view.index.holders([label("tag", domain) for domain in named])
    masks = {domain: marked(rows, len(columns)) for domain, rows in zip(named, tagged, strict=True)}
    counts: Counter[tuple[str, str | None, bool]] = Counter()
    seen = ordinary(view)
    for row, held in (each for each in standing.verdicts(view).items() if seen[each[0]]):
        author = view.name(columns["author"][row]) or ""
        counts.update((author, each, held) for each in (None, *(d for d in named if masks[d][row])))
    found = [
        TrackRecord(author, domain, good, bad, round(standing.record(good, bad), 4))
        for author, domain in dict.fromkeys(key[:2] for key in counts)
        for good, bad in [(counts[author, domain, True], counts[author, domain, False])]
    ]
    return sorted(found, key=lambda each: (-each.record, each.author, each.domain or ""))


def _contended(context: Context, around: Neighbourhood, coder: Coder, weight: float) -> Contended:
    score = around.contention(coder, weight)
    return Contended(
        question=coder.view.memory(around.question),
        contention=score,
        edge_signal=around.edge_signal,
        scatter=around.scatter(coder),
        claims=len(around.claims),
        disputes=len(around.disputes),
        escalate=around.decision is None and score >= context.settings.escalation_contention,
    )


def _items(view: View, around: Neighbourhood, coder: Coder) -> Iterator[BriefItem]:
    disputed = {row for pair in around.disputes for row in pair}

    def precedence(row: int) -> tuple[bool, int, int, int]:
        kind = around.memories[row].kind
        rank = _ORDER.index(kind if kind in _ORDER else Kind.FACT)
        return row not in disputed, around.hops[row], rank, -row

    for row in sorted(around.memories.keys() - {around.question}, key=precedence):
        memory, content = around.memories[row], view.content(row)
        backed = (edge.target for edge in view.beliefs.graph.out(row, Relation.SUPPORTS))
        yield BriefItem(
            id=memory.id,
            text=blocks.quote(memory.text, ITEM),
            kind=memory.kind,
            status=memory.status,
            confidence=memory.confidence,
            rivals=memory.rivals,
            supports=[view.id(each) for each in backed if each in around.memories],
            reason=content.reason if content else None,  # the status's may name an author
            source=memory.ref,
            code=coder(memory).to_base64(),
        )


def _line(item: BriefItem) -> str:
    marks = [item.kind, f"{item.confidence:.2f}"]
    marks += [f"against {', '.join(item.rivals[:3])}"] if item.rivals else []
    marks += [f"supports {', '.join(item.supports[:3])}"] if item.supports else []
    asides = {"because": item.reason, "source": item.source}
    tail = "".join(f" ({name}: {blocks.quote(text)})" for name, text in asides.items() if text)
    return f"- [{item.id}] ({', '.join(marks)}) {item.text}{tail}"


def _question(context: Context, question: str, project: str | None) -> Memory:
    """By its id, or else by its words."""
    question = checks.text(question, "question", checks.MAX_QUERY).strip()
    if context.read(
        lambda view: (row := view.row(question.lower())) is not None and view.sees(row)
    ):
        found = reading.get(context, question)
        if found.kind is not Kind.QUESTION or not found.text:
            raise InputError(f"{found.id} is no question. `doxa contention` lists them.")
        return found
    filters: reading.Filters = {"project": project, "kind": Kind.QUESTION}
    hits = reading.recall(context, question, filters, 1, None, None, explain=False, counted=False)
    if not hits or hits[0].score < context.settings.context_min_score:
        raise NotFoundError(
            f'No question matches {checks.shown(question)}. Learn it with kind="question".'
        )
    return hits[0]


def _weight(context: Context, weight: float | None) -> float:
    return (
        context.settings.memoric_weight
        if weight is None
        else checks.share(weight, "memoric weight")
    )
