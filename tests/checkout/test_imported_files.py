"""Files that were imported from a repository follow it."""

import pytest

from doxa import Doxa, InputError
from tests.imports.importing import current

RULES = "- The API runs on port 8080\n- Lunch is free\n- Always run the tests\n"
EDITED = "- The API runs on port 9090\n- Always run the tests\n"


def lines(text):
    return {line[2:] for line in text.splitlines()}


@pytest.fixture
def shop(shop):
    shop.commit({"AGENTS.md": RULES})
    shop.memory.import_files(shop.folder / "AGENTS.md", project=shop.project)
    return shop


def wake(shop, **options):
    return shop.memory.as_agent("ana").wake(shop.project, **options)


def held(shop):
    found = shop.memory.memories(project=shop.project).memories
    return {each.text for each in found if not each.unmerged}


@pytest.mark.parametrize("verb", [wake, lambda shop: shop.memory.maintain()])
def test_a_changed_file_is_read_again_once(shop, verb):
    verb(shop)
    shop.commit({"AGENTS.md": EDITED})
    assert "Imported files have changed" in str(verb(shop).notices)
    assert (held(shop), len(shop.memory.imports.all())) == (lines(EDITED), 2)
    assert "Imported" not in str(verb(shop).notices)


def test_a_deleted_file_is_retired_and_comes_back_with_git(shop):
    shop.commit({"AGENTS.md": None})
    wake(shop)
    assert held(shop) == set()
    shop.git("revert", "--no-edit", "HEAD")
    wake(shop)
    assert held(shop) == lines(RULES)


def test_a_renamed_file_is_followed(shop):
    before = {each.id for each in shop.recall("port lunch tests")}
    shop.git("mv", "AGENTS.md", "CLAUDE.md")
    shop.commit()
    wake(shop)
    assert {each.id for each in shop.recall("port lunch tests")} == before
    shop.commit({"CLAUDE.md": EDITED})
    wake(shop)
    assert held(shop) == lines(EDITED)


def test_a_branchs_edit_leaves_main_alone_until_it_is_merged(shop):
    shop.git("switch", "--create", "trial")
    shop.commit({"AGENTS.md": EDITED})
    for branch, port in (("trial", "9090"), ("main", "8080"), ("trial", "9090"), ("main", "8080")):
        shop.git("switch", branch)
        wake(shop)
        assert held(shop) == lines(RULES.replace("8080", port))
    shop.git("merge", "trial")
    wake(shop)
    assert held(shop) == lines(EDITED)


def test_a_setting_turns_it_off_and_a_link_is_not_followed(shop, tmp_path):
    shop.commit({"AGENTS.md": EDITED})
    with Doxa(checkout=shop.folder, settings={"refresh_imports": False}) as memory:
        memory.wake(shop.project)
    (tmp_path / "private.md").write_text("- The safe is behind the clock\n")
    shop.write({"AGENTS.md": None})
    (shop.folder / "AGENTS.md").symlink_to(tmp_path / "private.md")
    wake(shop)
    assert current(shop.memory, project=shop.project) == lines(RULES)


def test_wake_leaves_out_what_the_host_loads_unless_its_code_is_gone(shop):
    shop.commit({"AGENTS.md": f"{RULES}- Rounding happens in add_vat\n"})
    assert "Lunch" in wake(shop).text
    shop.commit({"src/billing/tax.py": None})
    shown = wake(shop, loaded=["AGENTS.md"]).text
    assert ("Lunch" in shown, "add_vat was removed" in shown) == (False, True)


def test_a_pinned_rule_is_in_every_wake_and_passes_to_its_correction(shop):
    rule = shop.learn("Deploy at noon", kind="rule")
    shop.memory.pin(rule.id)
    shop.memory.learn_many([f"Parcel {n} is on shelf {n}" for n in range(30)], project=shop.project)
    new = shop.memory.correct(rule.id, "Deploy at nine")
    assert f"## Pinned\n- [{new.id}]" in wake(shop, budget=600).text
    with pytest.raises(InputError, match="only the operator"):
        shop.memory.as_agent("ana").unpin(new.id)
    shop.memory.unpin(new.id)
    assert "Pinned" not in wake(shop).text
