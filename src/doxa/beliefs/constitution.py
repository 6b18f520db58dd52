"""`Doxa.constitution`: the operator's document, and the axioms that follow from it."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from doxa.beliefs.learn import learn, learn_many
from doxa.core import checks, paths
from doxa.core.encoding import decode, detect, guessed
from doxa.core.enums import Act, Capability, Kind, Relation, Space
from doxa.core.errors import InputError
from doxa.core.events import Content, Event, MemoryAdded, MemoryRevised, new_id
from doxa.core.files import read_start
from doxa.core.records.memory import Learned, Memory, Statement
from doxa.core.records.sessions import Charter
from doxa.engine import get_and_list
from doxa.engine.change import Change
from doxa.engine.context import Context
from doxa.engine.guards import Verbs, check_operator, needs
from doxa.engine.mask_secrets import masked
from doxa.engine.rules import prompt_block
from doxa.engine.rules.filters import Selection, wanted
from doxa.engine.rules.link_changes import LinkChanges
from doxa.memoric import DOMAINS
from doxa.view.index_entry import code
from doxa.view.view import View

PREFIX = "constitution/"  # of the keys of the memories that come from the document
TEMPLATE = """\
name: {name}
# aleph: What this persona is for.
# principles:
#   - name: Candour
#     constraints:
#       - Say so when you are unsure
# axioms:
#   - The user's data never leaves their machine
"""


class Constitution(Verbs):
    """`Doxa.constitution`: the operator's document, and the axioms that follow from it."""

    def __init__(self, context: Context) -> None:
        super().__init__(replace(context, session=None))

    @needs(Capability.READ)
    def get(self, project: str | None = None) -> Charter:
        """Return the document, the axioms in force, and the open proposals."""
        selection = Selection(checks.project(project), kinds=(Kind.AXIOM,))

        def look(view: View) -> Charter:
            versions, rows = _versions(view), np.flatnonzero(wanted(view, selection))
            staged = view.index.memories.staged[rows]
            axioms, proposals = (
                [view.memory(row) for row in rows[each]] for each in (~staged, staged)
            )
            blank = TEMPLATE.format(name=json.dumps(self._context.persona.name, ensure_ascii=False))
            return Charter(
                len(versions), versions[-1].text if versions else blank, axioms, proposals
            )

        return self._context.read(look)

    def block(self, project: str | None = None) -> str:
        """Return the axioms in force, as a block for a prompt."""
        axioms = self.get(project).axioms
        lines = (prompt_block.entry(each, checks.MAX_VALUE) for each in axioms)
        heading = f"Persona {prompt_block.quote(self._context.persona.name)}."
        section = prompt_block.Section("Constitution", lines, len(axioms))
        return prompt_block.compose(heading, [section], checks.MAX_QUERY)[0]

    @needs(Capability.READ)
    def versions(self) -> list[Memory]:
        """List each document that was loaded, oldest first."""
        return self._context.read(_versions)

    def load(self, path: paths.Place, *, encoding: str | None = None) -> Charter:
        """Make this YAML file the constitution. Its `encoding` is detected, unless it is given."""
        self._check_operator("change the constitution")
        file = paths.source(path)
        try:
            data = read_start(file, checks.MAX_TEXT)
            charter = self.set(decode(data, encoding))
        except InputError as error:
            raise InputError(f"{file}: {error} The constitution is unchanged.") from None
        return replace(
            charter, notices=charter.notices + ([] if encoding else guessed(file, detect(data)))
        )

    def set(self, document: str) -> Charter:
        """Make this YAML the constitution. What it no longer says expires."""
        from doxa.formats.tur import articles, domains

        context = self._context
        self._check_operator("change the constitution")
        document = checks.text(document, "constitution")
        wanted_now = {
            _key(name): masked(Content(text))[0].text for name, text in articles(document).items()
        }
        domains(document)  # only to refuse bad ones
        held = self._held()
        changed = [
            key for key, text in wanted_now.items() if key not in held or held[key].text != text
        ]
        statements = [
            Statement(wanted_now[key], kind=Kind.AXIOM, key=key, confidence=1) for key in changed
        ]
        learn_many(context, statements, None, Space.PERSONAL)
        dropped = [memory.id for key, memory in self._held().items() if key not in wanted_now]
        content, notices = masked(Content(document))
        context.write(lambda view: self._record(view, content, dropped))
        return replace(self.get(), notices=notices)

    def adopt(self, memory_id: str) -> Learned:
        """Accept an axiom that an agent has proposed: the operator says it too."""
        self._check_operator("adopt an axiom")
        proposal = get_and_list.get(self._context, memory_id)
        if proposal.id not in (each.id for each in self.get(proposal.project).proposals):
            raise InputError(f"{proposal.id} is not an open proposal. See `doxa persona show`.")
        statement = Statement(proposal.text, kind=Kind.AXIOM, key=proposal.key, mask=False)
        return learn(self._context, statement, proposal.project, proposal.space)

    def _held(self) -> dict[str, Memory]:
        axioms = self.get().axioms
        return {each.key: each for each in axioms if each.key and each.key.startswith(PREFIX)}

    def _record(self, view: View, content: Content, dropped: list[str]) -> Change:
        stamp, plan, events = self._context.stamp(), LinkChanges(view), []
        for row in map(view.row, dropped):
            plan.mark(int(row or 0), Relation.EXPIRED)
        if plan:
            events.append(Event(MemoryRevised(dropped[0], Act.EXPIRE, stamp, *plan.links())))
        if [version.text for version in _versions(view)[-1:]] != [content.text]:
            scope = Space.PERSONAL, Space.PERSONAL.classification, None
            added = MemoryAdded(new_id(), Kind.CONSTITUTION, *scope, 1.0, stamp.time, stamp)
            events.append(Event(added, content))
        return Change(events)

    def _check_operator(self, act: str) -> None:
        check_operator(self._context, f'{act}. To propose, learn with kind="axiom"')


def domains(view: View) -> tuple[str, ...]:
    documents = [version.text for version in _versions(view)[-1:]]
    if not any("domains" in document for document in documents):
        return DOMAINS
    from doxa.formats import tur

    return tur.domains(documents[0]) or DOMAINS


def _versions(view: View) -> list[Memory]:
    rows = np.flatnonzero(view.index.memories.kind == code(Kind.CONSTITUTION))
    return list(view.memories(sorted(rows, key=view.rank)).values())


def _key(name: str) -> str:
    """A name may be a whole axiom, too long for a key."""
    group, _, rest = name.partition("/")
    return PREFIX + group + (f"/{hashlib.sha256(rest.encode()).hexdigest()[:12]}" if rest else "")
