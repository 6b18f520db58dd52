"""Store one statement."""

from collections.abc import Mapping, Sequence

from doxa.core import checks
from doxa.core.events import Content, Event, MemoryAdded, new_id
from doxa.core.records import Learned, Moment
from doxa.core.words import Kind, Outcome, Space, Status
from doxa.service import embedding
from doxa.service.context import Context
from doxa.service.persona import Change
from doxa.view.view import as_memory


def learn(
    context: Context,
    text: str,
    *,
    project: str | None,
    kind: str,
    tags: Sequence[str] | None,
    attributes: Mapping[str, str] | None,
    confidence: float,
    at: Moment | None,
    space: str,
    ref: str | None,
    branch: str | None,
    commit: str | None,
) -> Learned:
    content = Content(
        text=checks.text(text),
        tags=checks.tags(tags),
        attributes=checks.attributes(attributes),
        ref=checks.optional(ref, "ref"),
        branch=checks.optional(branch, "branch"),
        commit=checks.optional(commit, "commit"),
    )
    stamp, within = context.stamp(), checks.word(space, Space)
    added = MemoryAdded(
        id=new_id(),
        kind=checks.word(kind, Kind),
        space=within,
        classification=within.classification,
        project=checks.project(project),
        confidence=checks.share(confidence, "confidence"),
        at=stamp.time if at is None else checks.moment(at, "at"),
        stamp=stamp,
    )
    vectors, notices = embedding.embed_new(context.embedder, [content])
    change = Change([Event(added, content)], dict(enumerate(vectors)))
    context.persona.write(lambda view: change, stamp)
    memory = as_memory(added, content, Status.ACTIVE, added.project)
    return Learned(**vars(memory), outcome=Outcome.ADDED, related=[], notices=notices)
