"""The verbs that say what is disputed, and whom to trust."""

from collections import Counter
from datetime import datetime
from itertools import chain

import numpy as np

from doxa.beliefs.constitution import domains
from doxa.beliefs.rules import track_records
from doxa.beliefs.rules.contention_score import Coder, Neighbourhood, lineage, open_questions
from doxa.core import checks
from doxa.core.enums import Kind, Relation, Status
from doxa.core.errors import InputError, NotFoundError
from doxa.core.records.contention import Brief, BriefItem, Contended, TrackRecord
from doxa.core.records.memory import Memory
from doxa.engine import get_and_list
from doxa.engine.context import Context
from doxa.engine.rules import prompt_block
from doxa.engine.rules.as_of import beliefs_at
from doxa.engine.rules.filters import Selection, marked, ordinary, visible, wanted
from doxa.search.recall import recall
from doxa.view.index_entry import label
from doxa.view.view import View

_ORDER = Kind.DECISION, Kind.AXIOM, Kind.FACT, Kind.EVIDENCE, Kind.REJECTED
ITEM = 400  # characters of one memory in a brief
_TITLE = "Disputes first"


def contention(
    context: Context, selection: Selection, weight: float | None, limit: int
) -> list[Contended]:
    weight, limit = _weight(context, weight), checks.count(limit, "limit", most=checks.MAX_HITS)

    def look(view: View) -> list[Contended]:
        coder, beliefs = Coder(view), visible(view, selection).beliefs
        found = open_questions(view, beliefs, wanted(view, selection))
        ranked = sorted(found, key=lambda each: -each.contention(coder, weight))
        return [_contended(context, each, coder, weight) for each in ranked[:limit]]

    return context.read(look)


def brief(
    context: Context, question: str, project: str | None, budget: int, weight: float | None
) -> Brief:
    weight, budget = (
        _weight(context, weight),
        checks.count(budget, "budget", prompt_block.SMALLEST, checks.MAX_TEXT),
    )
    asked = _question(context, question, project)

    def look(view: View) -> Brief:
        live = wanted(view, Selection(asked.project or checks.project(project)))
        row, named = _as_now_worded(view, get_and_list.find(view, asked.id)), domains(view)
        around, coder = Neighbourhood(view, view.beliefs, live, row), Coder(view, domains=named)
        items = [_item(view, around, coder, each) for each in _ordered(around)]
        contended = _contended(context, around, coder, weight)
        text, shown = _fitted(contended.question, items, budget)
        domain = _domain(view, around, named)
        proven = (each for each in _records(view) if each.record > track_records.record(0, 0))
        return Brief(
            question=contended.question.id,
            text=text,
            items=items[:shown],
            omitted=len(items) - shown,
            contention=contended.contention,
            escalate=contended.escalate,
            domain=domain,
            best=next((each for each in proven if each.domain == domain), None),
        )

    return context.read(look)


def authors(context: Context, believed_at: datetime | None = None) -> list[TrackRecord]:
    return context.read(lambda view: _records(view, believed_at))


def _records(view: View, believed_at: datetime | None = None) -> list[TrackRecord]:
    """The best first. The domain None is all of an author's claims."""
    columns, named = view.index.memories, domains(view)
    tagged = view.index.holders([label("tag", domain) for domain in named])
    masks = {domain: marked(rows, len(columns)) for domain, rows in zip(named, tagged, strict=True)}
    counts: Counter[tuple[str, str | None, bool]] = Counter()
    disowned: Counter[str] = Counter()
    then = track_records.BeliefsAt(view.beliefs, view.position)
    if believed_at:
        then = track_records.BeliefsAt(
            beliefs_at(view, None, believed_at), view.position_at(believed_at)
        )
    for row, held in track_records.verdicts(view, ordinary(view), then).items():
        author = view.name(columns.author[row]) or ""
        counts.update((author, each, held) for each in (None, *(d for d in named if masks[d][row])))
        disowned[author] += not held and track_records.disowned(view, row)
    # Forgetting erases a claim's tags. So that it never pays, the claim counts in every domain.
    for author, domain in {key[:2] for key in counts if key[1]}:
        counts[author, domain, False] += disowned[author]
    found = [
        TrackRecord(author, domain, good, bad, round(track_records.record(good, bad), 4))
        for author, domain in dict.fromkeys(key[:2] for key in counts)
        for good, bad in [(counts[author, domain, True], counts[author, domain, False])]
    ]
    return sorted(found, key=lambda each: (-each.record, each.author, each.domain or ""))


def _contended(context: Context, around: Neighbourhood, coder: Coder, weight: float) -> Contended:
    score = around.contention(coder, weight)
    hot = score >= context.settings.escalation_contention
    return Contended(
        question=coder.view.memory(around.question),
        contention=score,
        edge_signal=around.edge_signal,
        scatter=around.scatter(coder),
        claims=len(around.claims),
        disputes=len(around.disputes),
        escalate=around.deadlocked or (hot and not around.resolved),
    )


def _as_now_worded(view: View, question: int) -> int:
    latest = view.memories(view.beliefs.current(np.array([question])))
    asked = (row for row, memory in latest.items() if memory.kind is Kind.QUESTION)
    return next(asked, view.beliefs.original(question))


def _domain(view: View, around: Neighbourhood, named: tuple[str, ...]) -> str | None:
    """The question's, or else the commonest around it."""
    wordings = view.memories(lineage(view.beliefs, around.question)).values()
    nearby = Counter(tag for each in around.memories.values() for tag in each.tags)
    tags = [*(tag for each in wordings for tag in each.tags), *dict(nearby.most_common())]
    return next((tag for tag in tags if tag in named), None)


def _ordered(around: Neighbourhood) -> list[int]:
    """Dispute by dispute, and then the rest."""

    def precedence(row: int) -> tuple[bool, int, int, int]:
        memory = around.memories[row]
        rank = _ORDER.index(memory.kind if memory.kind in _ORDER else Kind.FACT)
        return memory.status is not Status.CONTESTED, around.hops[row], rank, -row

    pairs = (sorted(pair, key=precedence) for pair in around.disputes)
    disputed = chain(*sorted(pairs, key=lambda pair: [*map(precedence, pair)]))
    rows = dict.fromkeys([*disputed, *sorted(around.memories, key=precedence)])
    return [row for row in rows if row != around.question]


def _item(view: View, around: Neighbourhood, coder: Coder, row: int) -> BriefItem:
    memory, content = around.memories[row], view.content(row)
    backed = (edge.target for edge in view.beliefs.graph.out(row, Relation.SUPPORTS))
    return BriefItem(
        id=memory.id,
        text=prompt_block.quote(memory.marked_text(), ITEM),
        kind=memory.kind,
        status=memory.status,
        confidence=memory.confidence,
        rivals=memory.rivals,
        supports=[view.id(each) for each in backed if each in around.memories],
        reason=content.reason if content else None,  # the status's may name an author
        source=memory.ref,
        code=coder(memory).to_base64(),
    )


def _fitted(question: Memory, items: list[BriefItem], budget: int) -> tuple[str, int]:
    """The text, and how many items it shows. It never shows just one side of a dispute."""
    heading = (
        f"Question [{question.id}]: {prompt_block.quote(question.text, min(ITEM, budget // 4))}"
    )

    def compose(lines: list[str]) -> tuple[str, int]:
        text, omitted = prompt_block.compose(
            heading, [prompt_block.Section(_TITLE, lines, len(items))], budget
        )
        return text, len(items) - omitted

    width = (budget - len(compose([""])[0]) - 1) // 2  # so that any two lines fit
    lines = [prompt_block.quote(_line(item), width) for item in items]
    text, shown = compose(lines)
    if 0 < shown < len(items):
        last, rivals = items[shown - 1], set(items[shown - 1].rivals)
        if last.id in items[shown].rivals and rivals.isdisjoint(e.id for e in items[:shown]):
            return compose(lines[: shown - 1])
    return text, shown


def _line(item: BriefItem) -> str:
    """The asides come last, since a tight budget cuts a line's end."""
    status = [] if item.status is Status.ACTIVE else [item.status]
    marks = ", ".join([item.kind, *status, f"{item.confidence:.2f}"])
    asides = {
        "against": ", ".join(item.rivals[:3]),
        "supports": ", ".join(item.supports[:3]),
        "because": item.reason,
        "source": item.source,
    }
    tail = "".join(
        f" ({name}: {prompt_block.quote(text)})" for name, text in asides.items() if text
    )
    return f"- [{item.id}] ({marks}) {item.text}{tail}"


def _question(context: Context, question: str, project: str | None) -> Memory:
    """By its id, or else by its words."""
    question = checks.text(question, "question", checks.MAX_QUERY).strip()
    if context.read(
        lambda view: (row := view.row(question.lower())) is not None and view.sees(row)
    ):
        found = get_and_list.get(context, question)
        if found.kind is not Kind.QUESTION or not found.text:
            raise InputError(f"{found.id} is not a question. `doxa contention` lists them.")
        return found
    filters: get_and_list.Filters = {"project": project, "kind": Kind.QUESTION}
    hits = recall(context, question, filters, 1, None, None, explain=False, counted=False)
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
