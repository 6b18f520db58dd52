"""The verb `context`: the memories that bear on a message, as a block for a prompt.

The prompt hook starts a process for this, so it imports nothing that only learning needs.
"""

from collections.abc import Sequence
from itertools import zip_longest

from doxa.core import checks
from doxa.core.records.memory import Hit, Moment
from doxa.core.records.sessions import Block
from doxa.engine.context import Context
from doxa.engine.get_and_list import Filters, check_place, select
from doxa.engine.rules import prompt_block
from doxa.search import pipeline, with_common
from doxa.search.recall import recall
from doxa.search.rules import long_query
from doxa.view.view import View


def guidance(context: Context, *, tools: bool = True) -> str:
    """A prompt may be given the block without its notices."""
    stale = context.persona.stale
    age = f"This is memory as it stood at {stale.as_of:%Y-%m-%d %H:%M}. " if stale else ""
    return age + ("`why` gives any [id] in full." if tools else "Each line has its id and date.")


def context_for(
    context: Context,
    query: str,
    filters: Filters,
    budget: int,
    limit: int,
    now: Moment | None,
    counted: bool,
    rerank: bool | None,
    tools: bool = True,
) -> Block:
    """Empty if nothing is relevant, so that it can go into any prompt as it is."""
    budget = checked_budget(budget)
    hits, notices = relevant_hits(context, query, filters, limit, now, rerank)
    if not hits:
        return Block("", [], 0, notices)
    heading = guidance(context, tools=tools)
    text, omitted = prompt_block.compose(heading, [hits_section(hits, budget)], budget)
    hits = hits[: len(hits) - omitted]
    if counted:
        pipeline.count_uses(context, hits)
    return Block(text, hits, omitted, notices)


def relevant_hits(
    context: Context,
    message: str,
    filters: Filters,
    limit: int,
    now: Moment | None,
    rerank: bool | None,
) -> tuple[list[Hit], list[str]]:
    """The close hits for a message of any length, and notices. Its searches take turns."""
    message, selection = checks.text(message, "query"), select(filters)
    limit = checks.count(limit, "limit", most=checks.MAX_HITS)

    def searches(view: View) -> list[str]:
        check_place(context, view, selection)
        return long_query.searches(view, message)

    found, notices = [], list[str]()
    for query in context.read(searches):
        hits = recall(
            *(context, query, filters, limit, None, now),
            explain=False,
            counted=False,
            rerank=rerank,
            find=with_common.find_hits,
        )
        found.append(_close(hits, context.settings.context_min_score))
        notices += hits.notices
    in_turn = [hit for runs in zip_longest(*found, fillvalue=()) for run in runs for hit in run]
    firsts = {hit.id: hit for hit in reversed(in_turn)}
    ids = list(dict.fromkeys(hit.id for hit in in_turn))[:limit]
    return [firsts[each] for each in ids], list(dict.fromkeys(notices))


def _close(hits: Sequence[Hit], least: float) -> list[list[Hit]]:
    """Those that score enough, in runs that keep each beside its correction or its rival."""
    close, runs = {hit.id for hit in hits if hit.score >= least}, list[list[Hit]]()
    for hit in hits:
        tied = {*hit.rivals, *(claim.by for claim in hit.outdated)}
        if hit.id in close or tied & close:
            if not (runs and any(each.id in tied for each in runs[-1])):
                runs.append([])
            runs[-1].append(hit)
    return runs


def hits_section(hits: Sequence[Hit], budget: int) -> prompt_block.Section:
    size = max((budget - prompt_block.SMALLEST // 2) // max(len(hits), 1), prompt_block.LINE)
    return prompt_block.Section("Most relevant first", [_entry(h, size) for h in hits], len(hits))


def _entry(hit: Hit, size: int) -> str:
    line = prompt_block.entry(hit, size)
    return line.replace("] ", "] (common) ", 1) if hit.common else line


def checked_budget(budget: int) -> int:
    return checks.count(budget, "budget", prompt_block.SMALLEST, checks.MAX_TEXT)
