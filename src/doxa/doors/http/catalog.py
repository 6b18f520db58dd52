"""What is served, by path. No verb here takes a path on the server's disk, or reaches a key."""

from functools import partial

from doxa.doors.http.operation import Operation

HEALTH = "/health"
READY = "/ready"
METRICS = "/metrics"
DESCRIPTION = "/openapi.json"

_reads, _writes = Operation, partial(Operation, writes=True)

_VERBS = {
    "Memories": {
        "learn": _writes("learn", "Store a statement, and say what it did to other beliefs."),
        "learn_many": _writes("learn_many", "Learn each statement in turn.", under="learned"),
        "ingest": _writes("ingest", "Store the turns of a conversation, in order."),
        "recall": _reads("recall", "Search by words and meaning."),
        "ask": _reads("ask", "Cite the memories that answer a question, or abstain."),
        "context": _reads("context", "Give what bears on a query, as a block for a prompt."),
        "get": _reads("get", "Give one memory in full, whatever its status."),
        "why": _reads("why", "Give a memory's premises, dependants, rivals and history."),
        "list": _reads("memories", "List memories, the last stored first."),
        "projects": _reads("projects", "List the projects.", under="projects", paged=True),
        "move": _writes("move", "Put a memory in another project, or with null make it global."),
        "forget": _writes("forget", "Erase memories for good, by id."),
        "forget_where": _writes("forget_where", "Erase for good all that meets the filters."),
        "verify": _reads("verify", "Check every event of the ledger.", takes_lock=True),
    },
    "Beliefs": {
        "disputes": _reads("disputes", "List the open disputes.", under="disputes", paged=True),
        "review": _reads("review", "List the marked memories and the open disputes."),
        "pin": _writes("pin", "Have every wake show a memory."),
        "unpin": _writes("unpin", "Take out a pin."),
        "refute": _writes("refute", "Mark a memory false. What rests on it falls."),
        "restore": _writes("restore", "Undo a refutation, a supersession or a merge."),
        "confirm": _writes("confirm", "Say that a doubted or marked memory still holds."),
        "settle": _writes("settle", "Let a memory replace its rivals, or say that both hold."),
        "supersede": _writes("supersede", "Replace one stored memory with another."),
        "undo": _writes("undo", "Take back a revision, if its memories are unchanged since."),
        "amend": _writes("amend", "Replace one claim of a memory, and keep the rest."),
        "correct": _writes("correct", "Learn a text in a memory's place, with its labels."),
        "contention": _reads("contention", "List the most disputed questions.", under="questions"),
        "brief": _reads("brief", "Give what bears on a question, and where to send it."),
        "authors": _reads("authors", "List authors' track records.", under="authors", paged=True),
    },
    "Sessions": {
        "wake": _writes("wake", "Start or resume a session, and say where things stand."),
        "note": _writes("note", "Append to the session's scratchpad."),
        "read_notes": _reads("read_notes", "Read the session's notes, and the broadcasts."),
        "diff": _reads("diff", "List what changed, by default since the previous session."),
        "sleep": _writes("sleep", "End the session, and stage what is worth keeping."),
    },
    "Spaces": {
        "promote": _writes("spaces.promote", "Copy a memory into another space."),
        "declassify": _writes("spaces.declassify", "Lower a tier, for one surface and topic."),
        "quarantine/list": _reads("quarantine.waiting", "List what came with no classification."),
        "quarantine/accept": _writes("quarantine.accept", "Let a quarantined memory in."),
        "quarantine/reject": _writes("quarantine.reject", "Forget a quarantined memory."),
    },
    "Observations": {
        "observations/record": _writes(
            "observations.record", "Record what happened.", free=("kind",), once_by_ref=True
        ),
        "observations/query": _reads(
            "observations.query", "Find observations, the last stored first.", free=("kind",)
        ),
        "dispatches/observe": _writes(
            "dispatches.observe", "Record what the observe rules take from a host's message."
        ),
        "dispatches/enrich": _reads(
            "dispatches.enrich", "Give the memories that bear on a message.", under="annotations"
        ),
    },
    "Approvals": {
        "approvals/list": _reads(
            "approvals.waiting", "List what waits, oldest first.", under="requests", paged=True
        ),
        "approvals/get": _reads("approvals.get", "Give one request, and its state."),
        "approvals/preview": _reads(
            "approvals.preview",
            "Say what a request to forget would take.",
            under="forgotten",
            takes_lock=True,
        ),
        "approvals/approve": _writes("approvals.approve", "Make a waiting call, as its agent."),
        "approvals/reject": _writes("approvals.reject", "Turn a request down."),
    },
    "Overview": {
        "overview/search": _reads("overview.search", "Recall, with signals, and count no use."),
        "overview/web": _reads("overview.web", "Give the memories around one, and their links."),
        "overview/inbox": _reads("overview.inbox", "List what waits for a decision."),
        "overview/census": _reads("overview.census", "Count the memories, and their growth."),
        "overview/questions": _reads(
            "overview.questions", "List the most disputed questions of any time.", under="questions"
        ),
        "overview/authors": _reads(
            "overview.authors", "List the track records of any time.", under="authors", paged=True
        ),
        "overview/projects": _reads(
            "overview.projects", "Name every project with a memory or a session.", under="projects"
        ),
        "overview/sessions": _reads("overview.sessions", "List sessions, the last started first."),
        "overview/notes": _reads("overview.notes", "Give one session, and the notes it wrote."),
        "overview/wake": _reads("overview.wake", "Say what wake would, and start no session."),
    },
    "Users": {
        "add": _writes("add", "Store chat messages once, and form facts from them."),
        "profile": _reads("profile", "Give the facts and preferences that hold now, as a block."),
        "erase_user": _writes("erase_user", "Erase all of one user's memory.", store_wide=True),
        "export_user": _reads(
            "export_user", "Give all of one user's memory.", store_wide=True, takes_lock=True
        ),
    },
}
_named = {name: each for group in _VERBS.values() for name, each in group.items()}

_CAPABILITIES = {
    "read": {
        "get": _reads("entries.get", "Give one entry."),
        "find": _reads("entries.find", "Find entries, the last stored first."),
        "query": _named["observations/query"],
    },
    "write": {
        "write": _writes("entries.write", "Store an entry.", payload=True, once_by_ref=True),
        "record": _named["observations/record"],
    },
    "index": {"index": _reads("spaces.index", "Give a space's counts, tags and last activity.")},
    "cache": {"cached": _reads("entries.cached", "Give one entry, or find several.")},
    "promote": {"promote": _named["promote"]},
    "forget": {"forget": _named["forget"], "forget_where": _named["forget_where"]},
    "declassify": {
        "declassify": _named["declassify"],
        "revoke": _writes("spaces.revoke", "Take a declassification back."),
        "accept": _named["quarantine/accept"],
        "reject": _named["quarantine/reject"],
    },
}

VERBS = {f"/v1/{name}": each for name, each in _named.items()}
TOPICS = {f"/v1/{name}": topic for topic, group in _VERBS.items() for name in group}
CAPABILITIES = {f"/v1/host/capabilities/memarium.{k}": ops for k, ops in _CAPABILITIES.items()}
