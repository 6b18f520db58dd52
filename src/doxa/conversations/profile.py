"""The verb `profile`, and `context` with the profile before the query's own hits."""

from collections.abc import Sequence

from doxa.conversations.rules.standing_facts import Group, groups
from doxa.conversations.unread import waiting
from doxa.core import checks
from doxa.core.records.conversations import Profile
from doxa.core.records.memory import Hit, Memory, Moment
from doxa.core.records.sessions import Block
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters, check_place, select
from doxa.engine.rules import prompt_block
from doxa.search import pipeline
from doxa.sessions import context_block
from doxa.view.view import View

SHORTEST_LINE = 30  # characters: an id and a date
LINE = 400  # characters of one fact
UNREAD = 200  # of the latest turns that wait, which are looked through for an allergy
HITS_SHARE = 2  # lines of hits for each line of facts and each of preferences


def profile(context: Context, budget: int, project: str | None) -> Profile:
    """Empty if nothing is known, so that it can go into any prompt as it is."""
    found, notices = _groups(context, budget, {"project": project})
    if not any(group.memories for group in found):
        return Profile("", [], 0, notices)
    heading = context_block.guidance(context, tools=False)
    text, omitted = prompt_block.compose(heading, list(map(_section, found)), budget)
    return Profile(text, _shown(found, text), omitted, notices)


def context_with_profile(
    context: Context,
    query: str,
    filters: Filters,
    budget: int,
    limit: int,
    now: Moment | None,
    counted: bool,
    rerank: bool | None,
    tools: bool,
) -> Block:
    """One block within one budget, in which no memory comes twice."""
    place: Filters = {name: filters[name] for name in _PLACE if name in filters}  # type: ignore[assignment, literal-required]
    found, notices = _groups(context, budget, place)
    hits, told = list[Hit](), list[str]()
    if not isinstance(query, str) or query.strip():  # a message may be only a picture
        hits, told = context_block.relevant_hits(context, query, filters, limit, now, rerank)
    urgent = {each.id for group in found if group.urgent for each in group.memories}
    hits = [hit for hit in hits if hit.id not in urgent]
    found = [_without(group, {hit.id for hit in hits}) for group in found]
    if not hits and not any(group.memories for group in found):
        return Block("", [], 0, [*told, *notices])
    relevant = context_block.hits_section(hits, budget // 2)
    relevant.share = HITS_SHARE
    sections = [*map(_section, found), relevant]
    text, omitted = prompt_block.compose(
        context_block.guidance(context, tools=tools), sections, budget
    )
    hits = [hit for hit in hits if _has_line(text, hit)]
    if counted:
        pipeline.count_uses(context, hits)
    return Block(text, hits, omitted, [*told, *notices], _shown(found, text))


_PLACE = "project", "all_projects", "space"


def _groups(context: Context, budget: int, place: Filters) -> tuple[list[Group], list[str]]:
    most = checks.count(budget, "budget", prompt_block.SMALLEST, checks.MAX_TEXT) // SHORTEST_LINE
    selection = select(place)

    def look(view: View) -> tuple[list[Group], list[str]]:
        check_place(context, view, selection)
        unread = waiting(view, context)
        notices = [f"Some turns have yet to be read for facts ({len(unread):,})."] if unread else []
        return groups(view, selection, min(most, checks.MAX_HITS), unread[-UNREAD:]), notices

    return context.read(look)


def _section(group: Group) -> prompt_block.Section:
    lines = (prompt_block.entry(memory, LINE) for memory in group.memories)
    share = len(group.memories) + 1 if group.urgent else 1
    return prompt_block.Section(group.title, lines, group.total, share)


def _without(group: Group, ids: set[str]) -> Group:
    kept = [memory for memory in group.memories if memory.id not in ids]
    return group._replace(memories=kept, total=group.total - len(group.memories) + len(kept))


def _shown(found: Sequence[Group], text: str) -> list[Memory]:
    return [memory for group in found for memory in group.memories if _has_line(text, memory)]


def _has_line(text: str, memory: Memory) -> bool:
    return f"\n- [{memory.id}]" in text
