"""The tools that store, find and revise. Their text costs every user context, so it is short."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import BeforeValidator, Field

from doxa.core.errors import AccessError, InputError, NotFoundError
from doxa.doors.mcp import replies
from doxa.doors.mcp.connection import Connection

if TYPE_CHECKING:
    from doxa.engine.get_and_list import Filters

MAX_HITS = 50

Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Words = Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Project = Annotated[Text, Field(description="Name or folder, if not the current one")]
Scope = Literal["project", "global", "all"]
Date = Annotated[str, Field(description="ISO date or time")]
Now = Annotated[str, Field(description="The user's ISO time with offset, for 'yesterday'")]


class Tools:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._memory, self._workspace = connection.memory, connection.workspace

    def learn(
        self,
        context: Context,
        text: Text,
        kind: Literal[
            "fact", "preference", "rule", "insight", "decision", "axiom", "evidence", "event",
            "question", "rejected",
        ] = "fact",
        tags: Words = [],
        attributes: dict[str, Any] = {},
        confidence: float = 0.8,
        at: Annotated[str, Field(description="ISO date when it became true, if not now")] = "",
        ref: Annotated[Text, Field(description="Its source: a file or URL")] = "",
        reason: Annotated[Text, Field(description="Why it was rejected or decided")] = "",
        expires: Date = "",
        key: Annotated[Text, Field(description="A slot with one value, such as api.port")] = "",
        depends_on: Annotated[Words, Field(description="Ids of its premises")] = [],
        supersedes: Words = [],
        refines: Words = [],
        supports: Words = [],
        contradicts: Words = [],
        answers: Words = [],
        space: Annotated[str, Field(description="personal, unless asked to share")] = "",
        scope: Literal["project", "global"] = "project",
        project: Project = "",
    ) -> dict[str, Any]:  # fmt: skip
        """Store one lasting statement, worded to make sense on its own. The reply says what it
        reinforced, outdated or disputes: if that is wrong, call revise."""
        memory, here = self._memory(context), self._workspace(scope, project, writing=True)
        learned = memory.learn(
            text,
            project=here.project,
            kind=kind,
            tags=tags,
            attributes=attributes,
            confidence=confidence,
            at=at or None,
            ref=ref,
            space=space or "personal",
            branch=here.branch,
            commit=here.commit,
            key=key or None,
            reason=reason,
            expires=expires or None,
            depends_on=depends_on,
            supersedes=supersedes,
            refines=refines,
            supports=supports,
            contradicts=contradicts,
            answers=answers,
        )
        closing = self._connection.closing(here.project, scope, learned.notices)
        return replies.learned(learned) | closing

    def amend(self, context: Context, id: Text, old: Text, new: Text) -> dict[str, Any]:
        """Fix one claim of a memory and keep the rest. old is quoted from it; an empty new
        removes that."""
        learned = self._memory(context).amend(id, old, new)
        return replies.learned(learned) | replies.present({"notices": learned.notices})

    def recall(
        self,
        context: Context,
        query: Text,
        limit: Annotated[int, Field(ge=1, le=MAX_HITS)] = 10,
        kind: Words = [],
        tags: Words = [],
        attributes: dict[str, Any] = {},
        author: Text = "",
        space: str = "",
        since: Date = "",
        until: Date = "",
        true_at: Annotated[str, Field(description="What was true at this date")] = "",
        believed_at: Annotated[str, Field(description="What was believed at this date")] = "",
        include_expired: bool = False,
        now: Now = "",
        scope: Scope = "project",
        project: Project = "",
    ) -> dict[str, Any]:
        """Search memory by words and meaning. Hits come best first; a score under 0.3 is weak.
        A hit's outdated claims are no longer true."""
        memory, within = self._memory(context), self._within(scope, project)
        filters: Filters = {"kind": kind, "tags": tags, "attributes": attributes}
        filters |= {"author": author or None, "space": space or None}
        filters |= {"since": since or None, "until": until or None}
        filters |= {"true_at": true_at or None, "believed_at": believed_at or None}
        filters["include_expired"] = include_expired
        budget = memory.settings.reply_budget
        hits = memory.recall(query, limit, budget=budget, now=now or None, **within | filters)
        reply = {"hits": list(map(replies.brief, hits))} | replies.present(
            {"omitted": hits.omitted}
        )
        return reply | self._connection.closing(within["project"], scope, hits.notices)

    def ask(
        self,
        context: Context,
        question: Text,
        now: Now = "",
        scope: Scope = "project",
        project: Project = "",
    ) -> dict[str, Any]:
        """Get the memories that answer a question. If abstained, memory does not know."""
        memory, within = self._memory(context), self._within(scope, project)
        answer = memory.ask(
            question, budget=memory.settings.reply_budget, now=now or None, **within
        )
        return {
            "abstained": answer.abstained,
            "citations": [replies.brief(hit) for hit in answer.citations],
            **replies.present({"text": answer.text, "reason": answer.reason}),
            **replies.present({"earlier": [each.text for each in answer.history]}),
            **self._connection.closing(within["project"], scope, answer.notices),
        }

    def why(
        self, context: Context, id: Text, offset: Annotated[int, Field(ge=0)] = 0
    ) -> dict[str, Any]:
        """Get a memory's full text, origin, premises, dependants, rivals and history.
        For more of a long text, pass next_offset."""
        memory = self._memory(context)
        account, end = memory.why(id), offset + memory.settings.reply_budget
        found = account.memory
        more = {"next_offset": end} if end < len(found.text) else {}
        reply = (
            replies.present(vars(found) | {"outdated": replies.outdated(found)})
            | {"text": found.text[offset:end]}
            | more
        )
        return reply if offset else reply | replies.bearing(account)

    def revise(
        self,
        context: Context,
        action: Literal[
            "refute",
            "restore",
            "supersede",
            "settle",
            "keep_both",
            "confirm",
            "promote",
            "pin",
            "unpin",
        ],
        id: Text,
        other: Annotated[Text, Field(description="The second memory's id, or a space")] = "",
        reason: Annotated[Text, Field(description="Why, for refute and promote")] = "",
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """refute: id is false, and what rests on it falls. restore: undo a refutation, replacement
        or reinforcement. supersede: other replaces all of id. settle: id wins its dispute.
        keep_both: id and its rival are both true. confirm: a doubted or outdated id still holds.
        promote: ask to copy id to the other space. pin: show id at every wake."""
        memory, rival = self._memory(context), other or None
        if action == "supersede" and not other:
            raise InputError("Give other, the id of its successor, or call learn with supersedes.")
        if action == "promote":
            if dry_run:
                raise InputError("A promotion has no dry run. It waits for the operator.")
            copy = memory.spaces.promote(id, other, reason)
            return replies.present({"id": copy.id, "space": copy.space, "notices": copy.notices})
        if action in ("pin", "unpin"):
            if dry_run:
                raise InputError("A pin has no dry run.")
            done = memory.pin(id) if action == "pin" else memory.unpin(id)
            return {"id": done.id, "pinned": action == "pin"}
        revision = {
            "refute": partial(memory.refute, id, reason),
            "restore": partial(memory.restore, id),
            "supersede": partial(memory.supersede, id, other),
            "settle": partial(memory.settle, id, rival),
            "keep_both": partial(memory.settle, id, rival, both=True),
            "confirm": partial(memory.confirm, id),
        }[action](dry_run=dry_run)
        reply = replies.present({"id": revision.id, "status": revision.status, "dry_run": dry_run})
        reply |= replies.lists({"affected": revision.affected})
        return reply | replies.present({"notices": revision.notices})

    def review(
        self,
        context: Context,
        confirm: Annotated[Words, Field(description="Ids that still hold")] = [],
        refute: Annotated[Words, Field(description="Ids that are false")] = [],
        settle: Annotated[Words, Field(description="Ids that win their disputes")] = [],
        amend: Annotated[list[list[str]], Field(description="Each is [id, old, new]")] = [],
        project: Project = "",
    ) -> dict[str, Any]:
        """List the memories with outdated claims and the disputes. Check them against the code,
        and call again with your decisions on all of them."""
        memory, failed = self._memory(context), {}
        if any(len(each) != 3 for each in amend):
            raise InputError("Give each amendment as [id, old, new]. Nothing was changed.")
        verbs = (memory.confirm, confirm), (memory.refute, refute), (memory.settle, settle)
        steps: list[tuple[Callable[..., object], list[str]]] = [(memory.amend, e) for e in amend]
        steps += [(verb, [each]) for verb, ids in verbs for each in ids]
        if len(steps) > MAX_HITS:
            raise InputError(f"Give at most {MAX_HITS} decisions at once. Nothing was changed.")
        for verb, arguments in steps:
            try:
                verb(*arguments)
            except (InputError, NotFoundError, AccessError) as error:
                failed[arguments[0]] = str(error)
        found = memory.review(self._workspace("project", project).project, limit=replies.LISTED)
        return replies.review(found) | replies.present({"failed": failed})

    def forget(
        self,
        context: Context,
        id: Text = "",
        matching: Annotated[Text, Field(description="Instead, all that holds this text")] = "",
        copies: Annotated[bool, Field(description="Its copies too")] = False,
    ) -> dict[str, Any]:
        """Erase a memory for good. Only for what must not be kept, such as a secret. Anything
        but your own, by id, waits for the user's approval."""
        if bool(id) == bool(matching):
            raise InputError("Give either id or matching. Nothing was forgotten.")
        memory = self._memory(context)
        if id:
            return replies.receipt(memory.forget(id, copies=copies))
        return replies.receipt(
            memory.forget_where(matching=matching, copies=copies, all_projects=True)
        )

    def _within(self, scope: str, project: str) -> "Filters":
        return {"project": self._workspace(scope, project).project, "all_projects": scope == "all"}
