"""The columns of the index. A kind, status, space or role is held as its `code`."""

from doxa.view.table import Table, column

MENTIONS = 3  # periods kept for each memory


class StructureColumns(Table):
    """What the event that added a memory says of it."""

    position = column("<i8")
    clock = column("<i8")  # its logical time
    at = column("<f8")
    recorded = column("<f8")
    day = column("<i4")  # the day of `at` where it was written, as an ordinal
    kind = column("u1")
    space = column("u1")
    role = column("u1")
    project = column("<i4")  # with `author`, a number that the view gives to each name
    author = column("<i4")
    session = column("<u8")
    expires = column("<f8")  # 0 for never
    captured = column("?")
    broadcast = column("?")
    handover = column("?")
    judged = column("?")
    foreign = column("?")  # another member signed it
    received = column("?")  # it came by sync


class ContentColumns(Table):
    """What is worked out from a memory's content. A forget zeroes these."""

    conversation = column("<u8")  # 0 for a memory that stands alone
    speaker = column("<u8")
    cues = column("u1")
    mentions = column(("<i4", (MENTIONS, 2)))  # the first and last day of each period that it names
    length = column("<i4")  # in terms
    imported = column("?")  # a file said it, and not its author


class StateColumns(Table):
    """What follows from the links in force: the fields of `cascade.State`."""

    status = column("u1")
    grounded = column("?")
    heir = column("<i4")  # the row that supersedes it, or that it reinforces
    reinforcement = column("?")
    support = column("<i4")
    shadow = column("?")
    staged = column("?")
    outdated = column("?")


class EntryColumns(StructureColumns, ContentColumns, StateColumns):
    """All that an `IndexEntry` gives."""


class MemoryColumns(EntryColumns):
    """A row for each memory."""

    first_passage = column("<i4")
    passages = column("<i4")  # how many it has
