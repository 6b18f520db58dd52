"""What becomes of a memory's links when it changes project."""

from doxa.core.enums import RECALLED, UNLISTED, VERBATIM, Reason, Relation, Status
from doxa.core.errors import InputError
from doxa.engine.rules.link_changes import LinkChanges
from doxa.view.graph import touching
from doxa.view.view import GLOBAL, View

_LEANING = Relation.DEPENDS_ON, Relation.REFINES, Relation.SUPPORTS, Relation.ANSWERS


def uproot(view: View, row: int, project: int) -> LinkChanges:
    """Its disputes stay behind. Refused if a memory would rest on one that it cannot see."""
    plan, graph = LinkChanges(view), view.beliefs.graph
    projects = view.index.memories.project
    for edge, other in touching(graph, row, *_LEANING).items():
        leaner, base = (
            (project, projects[other]) if edge.source == row else (projects[other], project)
        )
        if base not in (leaner, GLOBAL) and view.beliefs.status(other) is not Status.FORGOTTEN:
            raise InputError(
                f"{view.mention(edge.source)} {edge.relation.replace('_', ' ')} "
                f"{view.mention(edge.target)}, and could not see it after this move. "
                "A memory may link only to its own project's memories and to global ones."
            )
    for edge, other in touching(graph, row, Relation.CONTRADICTS, Relation.SHADOWS).items():
        plan.undone.append(edge)
        if edge.reason is Reason.STATED:  # the judge would not find it again
            if projects[other] == project:
                plan.link(edge.source, Relation.CONTRADICTS, edge.target)
            elif GLOBAL in (project, projects[other]):
                narrower, wider = (other, row) if project == GLOBAL else (row, other)
                plan.link(narrower, Relation.SHADOWS, wider)
    if project != GLOBAL and view.beliefs.status(row) in RECALLED:
        # What it corrected cannot see it any more, and so stands again.
        corrected = graph.out(row, Relation.SUPERSEDES, Relation.OUTDATES)
        plan.undone += (edge for edge in corrected if projects[edge.target] != project)
    if view.added(row).kind not in VERBATIM | UNLISTED and not graph.out(row, Relation.UNJUDGED):
        plan.mark(row, Relation.UNJUDGED)
    return plan
