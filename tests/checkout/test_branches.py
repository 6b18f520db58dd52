"""A correction holds on the branch where it was learned, and elsewhere once that is merged."""

import pytest

from doxa import Doxa
from tests.support import doxa, git, texts

OLD, NEW = "The API runs on port 8080", "The API runs on port 9090"
WORK = {"port.py": "PORT = 9090\n"}


def current(shop):
    return [(hit.text, hit.unmerged) for hit in shop.recall("API port")]


@pytest.fixture(params=["before the commit", "after the commit"])
def trial(shop, request):
    """On main, with the correction learned on a branch, and main moved on."""
    shop.learn(OLD)
    shop.git("switch", "--create", "trial")
    shop.commit(WORK) if request.param == "after the commit" else shop.write(WORK)
    assert shop.learn(NEW).outcome == "superseded"
    shop.commit({"more.py": "x = 1\n"})
    assert current(shop) == [(NEW, False)]
    shop.git("switch", "main")
    shop.commit({"other.py": "y = 1\n"})
    return shop


def test_elsewhere_the_older_fact_leads_and_the_newer_shows_its_branch(trial):
    assert current(trial) == [(OLD, False), (NEW, True)]
    assert texts(trial.memory.recall("port 9090", 1, project=trial.project)) == [OLD]
    for command in ("wake",), ("recall", "port"):
        assert "only on branch trial" in doxa(*command, cwd=trial.folder).out


def merge(shop):
    shop.git("merge", "trial", "--no-edit")


def squash(shop):
    shop.git("merge", "--squash", "trial")
    shop.commit()


def rebase(shop):
    shop.git("rebase", "main", "trial")
    shop.git("switch", "main")
    shop.git("merge", "--ff-only", "trial")


@pytest.mark.parametrize("land", [merge, squash, rebase])
def test_it_holds_everywhere_once_merged_even_if_the_branch_is_deleted(trial, land):
    trial.git("branch", "early")
    land(trial)
    trial.git("branch", "-D", "trial")
    trial.commit({"port.py": "PORT = int('9090')\n"})
    assert current(trial) == [(NEW, False)]
    trial.git("reflog", "expire", "--expire=now", "--all")
    trial.git("gc", "--prune=now")
    trial.git("switch", "--create", "next")
    trial.commit()
    with Doxa(checkout=trial.folder) as trial.memory:
        assert current(trial) == [(NEW, False)]
        trial.git("switch", "early")
        assert current(trial) == [(OLD, False), (NEW, True)]


def test_an_abandoned_branch_never_changes_main(trial):
    trial.git("branch", "-D", "trial")
    trial.commit()
    trial.memory.maintain()
    assert current(trial) == [(OLD, False), (NEW, True)]


def test_a_branch_without_commits_is_not_merged_until_it_is_confirmed(shop):
    shop.learn(OLD)
    shop.git("switch", "--create", "trial")
    new = shop.learn(NEW)
    shop.git("switch", "main")
    shop.commit()
    assert current(shop) == [(OLD, False), (NEW, True)]
    shop.memory.confirm(new.id)
    assert current(shop) == [(NEW, False)]


def test_main_goes_on_from_its_own_fact_and_the_branch_keeps_its_own(trial):
    assert trial.learn(OLD).outcome == "reinforced"
    third = trial.learn("The API runs on port 7070")
    assert texts(third.related) == [OLD]
    assert set(current(trial)) == {(third.text, False), (NEW, True)}
    trial.git("switch", "trial")
    assert (NEW, False) in current(trial)


def test_saying_it_on_main_too_puts_it_in_effect(trial):
    trial.learn(NEW)
    assert current(trial) == [(NEW, False)]


def test_a_later_correction_from_outside_any_checkout_replaces_both(trial):
    with Doxa() as outside:
        third = outside.learn("The API runs on port 7070", project=trial.project)
    assert current(trial) == [(third.text, False)]


def test_a_squashed_worktree_that_was_removed_counts_as_merged(shop, tmp_path):
    shop.learn(OLD)
    shop.git("worktree", "add", "-b", "trial", side := tmp_path / "side")
    (side / "port.py").write_text(WORK["port.py"])
    doxa("learn", NEW, cwd=side)
    git(side, "add", ".")
    git(side, "commit", "--message=port")
    doxa("recall", "port", cwd=side)
    squash(shop)
    shop.git("worktree", "remove", side)
    shop.git("branch", "-D", "trial")
    assert current(shop) == [(NEW, False)]


@pytest.mark.parametrize(
    ("kind", "text", "held"),
    [
        ("preference", "Answers are at most {} lines", False),
        ("rule", "Ask before you spend {} euros", False),
        ("fact", "Ana prefers {} spaces", False),
        ("rule", "Keep tax.py under {} lines", True),
        ("decision", "We keep {} replicas", True),
    ],
)
def test_only_what_concerns_the_code_is_held_back(shop, kind, text, held):
    old = shop.learn(text.format(2), kind=kind, key="k")
    shop.git("switch", "--create", "trial")
    shop.commit(WORK)
    shop.learn(text.format(4), kind=kind, key="k")
    shop.git("switch", "main")
    assert shop.memory.get(old.id).status == ("active" if held else "superseded")


def test_an_amendment_and_a_dispute_wait_for_their_branch_too(shop):
    note, ruled = shop.learn(f"Lunch is free. {OLD}."), shop.learn("Caching is on")
    shop.git("switch", "--create", "trial")
    shop.commit(WORK)
    shop.memory.amend(note.id, "8080", "9090")
    shop.memory.as_agent("ana").learn("Caching is off", project=shop.project)
    assert [shop.memory.get(each.id).status for each in (note, ruled)] == [
        "superseded",
        "contested",
    ]
    shop.git("switch", "main")
    assert [shop.memory.get(each.id).status for each in (note, ruled)] == ["active", "active"]
    assert shop.memory.disputes(shop.project) == []


def test_a_trace_belongs_to_the_branch_and_commit_where_it_was_said(shop):
    agent = shop.memory.as_agent("ana")
    shop.git("switch", "--create", "trial")
    commit = shop.commit(WORK)
    agent.start_session(shop.project)
    agent.capture.turn("user", "We decided to keep all rounding in tax.py from now on.")
    shop.git("switch", "main")
    [formed] = agent.sleep().staged
    trace = shop.memory.get(formed.id)
    assert (trace.branch, trace.commit, trace.unmerged) == ("trial", commit, True)
    shop.commit({"src/billing/tax.py": None})
    assert shop.marks(trace)
