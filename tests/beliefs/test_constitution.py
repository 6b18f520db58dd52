import pytest

from doxa import AccessError, DoxaError, InputError
from tests.support import texts

PERSONA = """\
name: Ada
version: 2026-13-45
model: any
aleph: Keep the café's shop running
principles:
  - name: Candour
    avatar: Owl
    role: Says what is so
    constraints: [Admit doubt, Cite sources]
    weight: 1.5
protocols:
  - {name: Release, trigger: a tag is pushed, action: Publish the changelog}
speech_modulations:
  - {name: Terse, description: Few words}
axioms:
  - Customer data is stored in Ireland
metadata: {anything: [goes]}
"""


def test_a_default_persona_needs_no_set_up(plain):
    charter = plain.constitution.get()
    assert (charter.version, charter.axioms) == (0, [])
    assert texts(plain.constitution.set(charter.document).axioms) == [
        "The persona's name is default"
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_turs_fields_load_and_are_found_in_every_project(plain, tmp_path, encoding):
    (tmp_path / "persona.yaml").write_text(PERSONA, encoding, newline="\r\n")
    assert len(plain.constitution.load(tmp_path / "persona.yaml").axioms) == 6
    assert "café's shop" in plain.wake("shop").text
    assert texts(plain.recall("changelog", project="shop")) == [
        "Release (a tag is pushed): Publish the changelog"
    ]
    assert "Ireland" in plain.ask("Where is customer data stored?").citations[0].text


def test_an_edit_is_a_new_version_and_what_it_drops_is_gone(plain):
    plain.constitution.set(PERSONA)
    events = plain.verify().events
    assert (plain.constitution.set(PERSONA).version, plain.verify().events) == (1, events)
    edited = PERSONA.replace("Admit doubt", "Flag risk").replace(
        "  - Customer data is stored in Ireland\n", ""
    )
    assert plain.constitution.set(edited).version == 2
    text = plain.wake().text
    assert ("Flag risk" in text, "Admit doubt" in text, "Ireland" in text) == (True, False, False)
    assert texts(plain.constitution.versions()) == [PERSONA, edited]
    assert len(plain.constitution.set(PERSONA).axioms) == 6


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("    role:", "\trole:", "Line 8: it is not valid YAML"),
        ("model: any", "name: Bo", "Line 3: it is not valid YAML"),
        ("axioms:", "axoims:", "Line 15: 'axoims' is not one of"),
        ("Customer data is", "Rule: data is", "Line 16: an axiom must be text"),
        ("  - name: Candour\n    avatar", "  - avatar", "Line 6: name is missing"),
        ("model: any", "model: !!bool x", "Line 3: tags such as"),
        ("name: Ada", "name:\xa0Ada", "not valid YAML.* Line 1 holds a no-break space"),
        ("[goes]", "[" * 33 + "]" * 33, "Line 17: it is nested too deeply"),
        (PERSONA, "- a list", "Line 1: the file must hold fields"),
    ],
)
def test_a_broken_file_names_its_line_and_the_last_good_one_stays(plain, tmp_path, old, new, error):
    good = plain.constitution.set(PERSONA)
    (tmp_path / "persona.yaml").write_text(PERSONA.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=error):
        plain.constitution.load(tmp_path / "persona.yaml")
    assert plain.constitution.get() == good


def test_an_agent_proposes_and_only_the_operator_adopts(plain):
    agent = plain.as_agent("bo")
    plain.learn("Small commits matter")
    proposal = agent.learn("Small commits matter", kind="axiom")
    agent.learn(proposal.text, kind="axiom")
    agent.confirm(proposal.id)
    for attempt in (
        lambda: agent.constitution.adopt(proposal.id),
        lambda: agent.constitution.set(PERSONA),
    ):
        with pytest.raises(AccessError, match="Only the operator"):
            attempt()
    assert "## Constitution" not in agent.wake().text
    assert texts(plain.constitution.get().proposals) == [proposal.text]
    assert plain.constitution.adopt(proposal.id).status == "active"
    assert f"## Constitution\n- [{proposal.id}]" in agent.wake().text


def test_an_agent_can_dispute_the_constitution_but_not_rewrite_it(plain):
    [name] = plain.constitution.set("name: Ada").axioms
    plain.as_agent("bo").learn("The persona's name is Eve", kind="axiom", key=name.key)
    assert [(each.text, each.status) for each in plain.constitution.get().axioms] == [
        (name.text, "contested")
    ]


def test_no_agent_can_put_back_or_erase_an_axiom(plain):
    name, dropped = plain.constitution.set("name: Ada\naxioms: [Deploy without review]").axioms
    plain.constitution.set("name: Ada")
    agent = plain.as_agent("bo")
    agent.learn(dropped.text)
    agent.learn(dropped.text, kind="axiom")
    for verb, target in ((agent.restore, dropped), (agent.forget, name)):
        with pytest.raises(DoxaError, match="the operator"):
            verb(target.id)
    assert texts(plain.constitution.get().axioms) == [name.text]
