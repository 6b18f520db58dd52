"""A claim is marked once a path or an identifier that it names has left the repository."""

import shutil

import pytest

from doxa import Doxa
from tests.support import doxa, doxa_json, git, texts

TAX = "src/billing/tax.py"
NOTE = f"Lunch is free. Tax is worked out in {TAX}."
CLAIM = f"Tax is worked out in {TAX}."


@pytest.mark.parametrize(
    ("said", "file"),
    [
        *((said, TAX) for said in (f"`{TAX}`", f"./{TAX}:12", "tax.py", "billing\\tax.py")),
        *((said, TAX) for said in ("billing.tax", "add_vat", "the Ledger class", "RATE_LIMIT")),
        *((said, "src/cart.ts") for said in ("applyCoupon()", "--no-cache", "(src/cart.ts)")),
        ("`old notes.py`", "src/billing/old notes.py"),
        ("the Makefile", "Makefile"),
    ],
)
def test_what_is_gone_marks_its_claim_with_the_commit(shop, said, file):
    note = shop.learn(f"Lunch is free. Look at {said} before a release.")
    assert shop.marks(note) == {}
    commit = shop.commit({file: None})
    [hit] = shop.recall("release")
    [claim] = hit.outdated
    assert (hit.status, claim.text, claim.by) == ("active", note.text[15:], None)
    assert commit[:10] in claim.reason


def test_a_claim_that_is_wrapped_over_two_lines_is_marked(shop):
    claim = f"The tax on every order that leaves the warehouse is worked\nout in  {TAX}."
    note = shop.learn(f"Lunch is free. {claim}")
    shop.commit({TAX: None})
    assert shop.memory.get(note.id).marked_text() == f"Lunch is free. [outdated: {claim}]"


def test_a_rename_is_followed_to_the_present_name_and_going_back_heals(shop):
    note, folder = shop.learn(NOTE), shop.learn("All of money is under src/billing/")
    named = shop.learn("tax.py has add_vat")
    shop.git("branch", "before")
    for old, new in (("src/billing", "src/money"), ("src/money/tax.py", "src/tax.py")):
        shop.git("mv", old, new)
        shop.commit()
    events = shop.memory.verify().events
    assert "renamed to src/tax.py" in shop.marks(note)[CLAIM]
    assert "renamed to src/money/" in str(shop.marks(folder))
    assert shop.marks(named) == {}
    shop.git("switch", "before")
    assert (shop.marks(note), shop.memory.verify().events) == ({}, events)


@pytest.mark.parametrize(
    ("files", "marked"),
    [
        ({TAX: "def add_vat(): return 1\n"}, False),
        ({TAX: None, "src/vat.py": "def add_vat(): ...\n"}, False),
        ({TAX: "", "CHANGELOG.md": "Dropped add_vat\n", "docs/a.rst": "add_vat\n"}, True),
        ({TAX: "# add_vat was here\nx = 1  # not add_vat\n"}, True),
        ({TAX: "def add_vat_rate(): ...\n"}, True),
    ],
    ids=["edited", "moved", "in prose", "in comments", "in a longer name"],
)
def test_an_identifier_lives_while_code_has_it(shop, files, marked):
    note = shop.learn("Rounding happens in add_vat")
    shop.commit(files)
    assert bool(shop.marks(note)) == marked


def test_the_commit_is_the_one_that_took_the_last_of_it(shop):
    note = shop.learn("Rounding happens in add_vat")
    shop.commit({TAX: "", "src/vat.py": "def add_vat(): ...\n"})
    last = shop.commit({"src/vat.py": "pass\n"})
    shop.commit({"src/vat.py": "x = 2\n"})
    assert last[:10] in str(shop.marks(note))


@pytest.mark.parametrize(
    "text",
    [
        f"I removed {TAX} today",
        "We are deleting tax.py and add_vat next week",
        "add_vat was renamed to with_vat",
        f"Moved the rates from {TAX} to the database",
        "It uses with_vat instead of add_vat",
    ],
)
def test_a_note_that_reports_the_removal_is_not_marked(shop, text):
    note = shop.learn(text)
    shop.commit({TAX: None})
    assert shop.marks(note) == {}


def test_anchors_are_what_the_working_tree_held(shop):
    shop.write({TAX: None, "src/new.py": "def fresh_one(): ...\n"})
    absent, fresh = shop.learn("The bug was in tax.py"), shop.learn("See fresh_one")
    future = shop.learn("Somebody should write later.py")
    shop.commit({"later.py": "x = 1\n"})
    shop.commit({"src/new.py": None, "later.py": None})
    assert [bool(shop.marks(each)) for each in (absent, fresh, future)] == [False, True, False]


def test_a_branch_that_never_had_the_file_marks_nothing(shop):
    shop.git("switch", "--create", "trial")
    shop.commit({"src/trial.py": "x = 1\n"})
    note = shop.learn("The trial is in src/trial.py")
    shop.git("switch", "main")
    assert shop.marks(note) == {}


def test_a_note_with_only_a_commit_has_the_anchors_of_that_commit(shop):
    with Doxa() as elsewhere:
        note = elsewhere.learn(NOTE, project=shop.project, commit=shop.commit())
        shop.commit({TAX: None})
        assert (list(shop.marks(note)), elsewhere.get(note.id).outdated) == ([CLAIM], [])


def test_a_confirmation_travels_in_an_export_with_its_anchors(shop, tmp_path):
    note = shop.learn("Tax is in tax.py and coupons are in cart.ts")
    shop.commit({TAX: None})
    shop.memory.confirm(note.id)
    shop.memory.spaces.export("all.jsonl")
    with Doxa(tmp_path / "other", checkout=shop.folder) as other:
        assert other.import_files("all.jsonl").problems == []
        assert other.get(note.id).outdated == []
        shop.commit({"src/cart.ts": None})
        assert other.get(note.id).outdated == shop.memory.get(note.id).outdated != []


def test_confirming_clears_the_mark_and_amending_keeps_the_others(shop):
    one = shop.learn("Tax is in tax.py and coupons are in cart.ts")
    two = shop.learn("Rounding is in add_vat. The limit is RATE_LIMIT.")
    shop.commit({TAX: None, "src/vat.py": "def with_vat(): ...\n"})
    assert texts(shop.memory.review(shop.project).marked) == [two.text, one.text]
    shop.memory.as_agent("ana").confirm(one.id)
    amended = shop.memory.amend(two.id, "add_vat", "with_vat")
    assert (shop.marks(one), list(shop.marks(amended))) == ({}, ["The limit is RATE_LIMIT."])
    shop.commit({"src/cart.ts": None, "src/vat.py": None})
    assert (len(shop.marks(one)), len(shop.marks(amended))) == (1, 2)
    assert "tax.py" not in str(list(shop.marks(one).values()))


def test_wake_and_the_command_line_show_it(shop):
    doxa("learn", NOTE, cwd=shop.folder)
    shop.commit({TAX: None})
    for command in ("wake",), ("recall", "tax"), ("review",):
        assert f"{TAX} was removed in commit" in doxa(*command, cwd=shop.folder).out
    assert "confirm or amend" in shop.memory.wake(shop.project).text
    assert doxa_json("recall", "tax", cwd=shop.folder)["hits"][0]["outdated"][0]["text"] == CLAIM


def test_git_is_not_asked_again_about_a_commit_that_it_has_seen(shop, monkeypatch):
    notes = shop.learn(NOTE), shop.learn("Coupons go through applyCoupon")
    shop.commit({TAX: None, "src/cart.ts": None, "src/b.ts": "applyCoupon()\n"})
    before = [shop.marks(each) for each in notes]
    monkeypatch.setattr("doxa.checkout.anchors.Tree", None)
    with Doxa(checkout=shop.folder) as shop.memory:
        assert [shop.marks(each) for each in notes] == before


def test_forgetting_leaves_no_anchor(shop):
    note = shop.learn(NOTE)
    shop.commit({TAX: None})
    assert shop.marks(note)
    shop.memory.confirm(note.id)
    shop.memory.forget(note.id)

    def left(view):
        events = view.events(0, view.position)
        cached = view.file.db.run("SELECT * FROM git_cache WHERE row IS NOT NULL")
        return [event.content for _, event in events if event.content], list(cached)

    assert shop.memory._context.read(left) == ([], [])


def detach(shop):
    shop.git("switch", "--detach")


def rebase(shop):
    shop.git("-c", "sequence.editor=sed -i.bak 1s/pick/edit/", "rebase", "--interactive", "HEAD~1")


def make_shallow(shop):
    (shop.folder / ".git/shallow").write_text(f"{shop.commit()}\n")


def lose_the_repository(shop):
    shutil.rmtree(shop.folder / ".git")


@pytest.mark.parametrize("unsettle", [detach, rebase, make_shallow, lose_the_repository])
def test_an_unsettled_checkout_marks_nothing_and_fails_nothing(shop, unsettle):
    note = shop.learn(NOTE)
    shop.commit({TAX: None})
    assert shop.marks(note)
    unsettle(shop)
    assert shop.marks(note) == {}
    assert shop.learn("Coupons go through applyCoupon").status == "active"
    assert note.id in shop.memory.wake(shop.project).text


def test_without_git_nothing_is_marked(shop, monkeypatch):
    note = shop.learn(NOTE)
    shop.commit({TAX: None})
    monkeypatch.setenv("PATH", "")
    with Doxa(checkout=shop.folder) as shop.memory:
        assert (shop.marks(note), shop.learn("See cart.ts").commit) == ({}, None)


@pytest.mark.parametrize("commit", ["0" * 40, "--output=planted", "HEAD~1", "$(touch planted)"])
def test_a_missing_commit_marks_nothing_and_a_notes_words_are_only_data(shop, commit):
    text = f"See {TAX}, `--output=planted`, `:(top)*` and ../../etc/passwd"
    note = shop.learn(text, commit=commit, branch="--output=planted")
    shop.learn(f"{text} again")
    shop.commit({TAX: None})
    assert (shop.marks(note), list(shop.folder.parent.rglob("planted*"))) == ({}, [])


def test_each_worktree_has_its_own_marks(shop, tmp_path):
    note = shop.learn(NOTE)
    git(shop.folder, "worktree", "add", "-b", "side", tmp_path / "side")
    shop.commit({TAX: None})
    with Doxa(checkout=tmp_path / "side" / "src") as side:
        assert (bool(shop.marks(note)), side.get(note.id).outdated) == (True, [])


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({"paths": [TAX]}, [0, 1]),
        ({"paths": ["src/other/tax.py"]}, [1]),
        ({"paths": ["src/index.ts"]}, []),
        ({"command": "cd web && CI=1 npm run build -- --watch"}, [2]),
        ({"command": "npm run lint"}, []),
        ({"command": "python billing/tax.py | head"}, [0, 1]),
        ({"command": "ls; git status"}, []),
    ],
)
def test_notes_are_found_by_the_file_or_command_that_they_name(shop, asked, found):
    notes = (
        NOTE,
        "Never round twice in tax.py",
        "`npm run build` needs 4 GB",
        "Each package has an index.ts, as ls shows",
    )
    for each in notes:
        shop.learn(each)
    shown = shop.memory.anchored_to(**asked, project=shop.project)
    assert set(texts(shown)) == {notes[n] for n in found}


def test_a_claim_whose_file_is_gone_is_not_the_answer(english, shop):
    shop.learn(NOTE)
    assert TAX in shop.memory.ask("Where is tax worked out?", project=shop.project).text
    shop.commit({TAX: None})
    assert TAX not in (shop.memory.ask("Where is tax worked out?", project=shop.project).text or "")
