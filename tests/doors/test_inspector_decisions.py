"""Decisions in the inspector, by mouse and keyboard, in Chromium and in Firefox."""

import pytest
from playwright.sync_api import expect

from tests.doors.browser import dispute, opened, panel, press, visiting
from tests.support import request_of, statuses


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, require):
    yield from opened(request.param, require)


@pytest.fixture
def visit(tab, store):
    yield from visiting(tab, store)


def disputes(store, count):
    """Pairs of rivals, as the inbox lists them: the latest first, and in each the newer first."""
    things = "barn", "pump", "gate", "roof", "cart", "shed", "well", "door"
    made = [dispute(store, f"The {it} is red", f"The {it} is blue") for it in things[:count]]
    return [pair[::-1] for pair in made[::-1]]


def report(page):
    return page.locator("#report")


def expect_report(page, title, *rows):
    expect(report(page).locator(".heading p")).to_contain_text(title)
    expect(report(page).locator("li")).to_have_text([f"{status}{it.text}" for status, it in rows])


def test_disputes_are_settled_by_keyboard(store, visit):
    barn = dispute(store, "The barn holds hay", "The barn holds straw")
    pump = dispute(store, "The pump is very old", "The pump is new")
    gate = dispute(store, "The gate is red", "The gate is blue")
    page = visit("inbox")
    marks = page.locator(".case[aria-current] mark")
    for key, shown in (("j", ["blue", "red"]), ("2", ["new", "very old"]), ("b", ["straw", "hay"])):
        expect(marks).to_have_text(shown)
        page.keyboard.press(key)
    expect(marks).to_have_text(["blue", "red"])
    page.keyboard.press("1")
    expect(page.get_by_text("No open disputes")).to_be_visible()
    assert statuses(store, *pump, *gate) == ["active", "superseded", "superseded", "active"]
    assert statuses(store, *barn) == ["active", "active"]


def test_doubts_traces_and_quarantine_are_worked_through_by_keyboard(store, visit):
    port = store.learn("The API runs on port 8080")
    probe = store.learn("Probe localhost:8080", depends_on=port.id)
    store.correct(port.id, "The API runs on port 9090")
    ana = store.as_agent("ana")
    ana.note("Remember: never ship on a Friday.")
    [trace] = ana.sleep().staged
    axiom = ana.learn("Prefer boring tools", kind="axiom")
    stray = store.entries.write("map", {"area": "south"})
    page = visit("inbox")
    for shown, key in (
        ("port 9090", "y"),
        ("Nothing is in doubt", "l"),
        ("Prefer boring tools", "y"),
        ("Staged1", "y"),
        ("No staged traces", "l"),
        ("south", "y"),
    ):
        expect(page.locator("main")).to_contain_text(shown)
        page.keyboard.press(key)
    expect(page.get_by_text("Quarantine is empty")).to_be_visible()
    assert statuses(store, probe, trace, axiom, stray) == ["active"] * 4


def test_refuting_a_premise_shows_what_will_fall_and_then_it_falls(store, visit):
    port = store.learn("The API runs on port 8080")
    probe = store.learn("Probe localhost:8080", depends_on=port.id)
    alarm = store.learn("Ring when a probe fails", depends_on=probe.id)
    page = visit(f"memory/{port.id}")
    drawn, dialog = panel(page, "Graph").locator(".badge"), page.get_by_role("dialog")
    expect(drawn).to_have_text(["active"] * 3)
    press(page, "Refute…")
    expect(dialog.locator("li")).to_have_text([f"unsupported{m.text}" for m in (probe, alarm)])
    assert statuses(store, port, probe, alarm) == ["active"] * 3
    dialog.get_by_label("Reason").fill("Misread the config")
    press(dialog, "Refute")
    expect(drawn).to_have_text(["refuted", "unsupported", "unsupported"])
    assert statuses(store, port, probe, alarm) == ["refuted", "unsupported", "unsupported"]
    expect(panel(page, "History")).to_contain_text("operator refuted itMisread the config")
    press(page, "Restore")
    expect(drawn).to_have_text(["active"] * 3)


def test_a_memory_is_corrected_promoted_and_forgotten(store, visit):
    old = store.learn("The door code is kept in the red drawer", project="farm")
    page = visit(f"memory/{old.id}")
    dialog = page.get_by_role("dialog")
    press(page, "Correct…")
    dialog.get_by_label("What is true").fill(" ")
    press(dialog, "Save correction")
    expect(dialog.get_by_role("alert")).to_contain_text("empty")
    dialog.get_by_label("What is true").fill("The door code is kept in the safe")
    press(dialog, "Save correction")
    expect(page.locator("article")).to_contain_text("in the safe")
    new = store.get(store.get(old.id).successor)

    press(page, "Promote…")
    press(dialog, "Promote")
    expect(panel(page, "Links")).to_contain_text("Promoted as")
    assert store.memories(project="farm", space="community").total == 1

    errand = store.learn("Bring a torch to read it", project="farm", depends_on=new.id)
    press(page, "Forget…")
    expect(dialog).to_contain_text(f"1 memory will come into doubtactive{errand.text}")
    expect(dialog).to_contain_text("Its words will live on")
    press(dialog, "Cancel")
    assert store.get(new.id).status == "active"
    press(page, "Forget…")
    press(dialog, "Forget")
    expect(page.locator("article")).to_contain_text("Its content is erased.")
    assert statuses(store, new, errand) == ["forgotten", "doubted"]


def test_requests_are_approved_and_rejected_and_a_forget_is_shown_first(store, visit):
    kept = store.learn("The pump is new")
    store.passports.issue("intern", "A0")
    intern = store.as_agent("intern")
    asked = [request_of(intern.learn, text) for text in ("Lunch is at noon", "Cats can fly")]
    asked.append(request_of(store.as_agent("ana").forget, kept.id))
    page = visit("inbox")
    for left, choice in ((3, "Approve"), (2, "Reject"), (1, "Approve")):
        expect(page.locator(".case")).to_have_count(left)
        press(page.locator(".case").first, choice)
        if left == 3:
            expect(report(page)).to_contain_text("intern's request to learn.DismissactiveLunch is")
    expect(page.get_by_role("dialog")).to_contain_text(f"1 memory will be erasedactive{kept.text}")
    press(page.get_by_role("dialog"), "Approve")
    expect(page.get_by_text("Nothing waits for approval")).to_be_visible()
    assert [store.approvals.get(r).state for r in asked] == ["approved", "rejected", "approved"]
    assert [(m.author, m.text) for m in store.memories().memories] == [
        ("intern", "Lunch is at noon")
    ]


def test_a_double_click_or_a_key_pressed_twice_decides_one_case(store, visit):
    disputes(store, 4)
    page = visit("inbox")
    page.get_by_role("button", name="Keep this").first.dblclick(delay=60)
    expect(page.locator(".case")).to_have_count(3)
    page.keyboard.type("bb", delay=60)
    expect(report(page)).to_contain_text("Both are kept")
    assert len(store.disputes()) == 2


def test_enter_never_answers_the_dialog_that_it_opened(store, visit):
    pump = store.learn("The pump is new")
    page, events = visit(f"memory/{pump.id}"), store.verify().events
    dialog = page.get_by_role("dialog")
    for verb in ("Forget", "Refute", "Promote"):
        page.get_by_role("button", name=f"{verb}…").press("Enter")
        expect(dialog.get_by_role("button", name=verb)).to_be_enabled()
        page.keyboard.press("Enter")
        if verb == "Promote":  # Enter may have opened its list
            dialog.get_by_label("Reason").click()
        press(dialog, "Cancel")
    assert store.verify().events == events


def test_back_returns_to_the_case_and_keys_act_only_on_what_is_in_view(store, visit):
    pairs = disputes(store, 8)
    page = visit("inbox")
    current = page.locator(".case[aria-current]")
    page.keyboard.type("jjjjjjo")
    expect(page.locator("article")).to_contain_text(pairs[6][0].text)
    dispute(store, "Tea is at four", "Tea is at five")  # it moves every case down
    page.evaluate("history.back()")
    expect(current).to_contain_text(pairs[6][0].text)
    expect(current).to_be_in_viewport(ratio=0.99)
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("2")
    expect(current).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("1")
    expect_report(page, "Settled", ("active", pairs[6][0]), ("superseded", pairs[6][1]))
    assert len(store.disputes()) == 8


def test_back_returns_to_a_doubt_and_a_key_does_not_confirm_it_out_of_view(store, visit):
    port = store.learn("The API runs on port 8080")
    probes = [store.learn(f"Probe host {n}", key=f"h{n}", depends_on=port.id) for n in range(8)]
    store.correct(port.id, "The API runs on port 9090")
    page = visit("inbox")
    current = page.locator(".case[aria-current]")
    page.keyboard.type("jjjjjj")
    text = current.locator(".claim a.text").inner_text()
    page.keyboard.press("o")
    expect(page.locator("article")).to_contain_text(text)
    page.evaluate("history.back()")
    expect(current).to_contain_text(text)
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("y")
    expect(current).to_be_in_viewport(ratio=0.99)
    assert statuses(store, *probes) == ["doubted"] * 8
    page.keyboard.press("y")
    expect_report(page, "Confirmed", *(("active", it) for it in probes if it.text == text))


def test_a_stale_memory_page_cannot_reverse_a_settlement(store, visit):
    [(newer, older)] = disputes(store, 1)
    page = visit(f"memory/{older.id}")
    store.settle(newer.id, older.id)
    press(page, "Keep this one")
    expect(report(page)).to_contain_text("superseded")
    expect(page.locator("article .badge")).to_have_text("superseded")
    assert statuses(store, newer, older) == ["active", "superseded"]


def test_a_stale_page_cannot_reverse_a_decision_and_is_redrawn_on_focus(store, visit):
    first, second, third = disputes(store, 3)
    page = visit("inbox")
    store.settle(first[0].id, first[1].id)
    page.keyboard.press("2")
    expect_report(page, "already settled")
    expect(page.locator(".case")).to_have_count(2)
    assert statuses(store, *first) == ["active", "superseded"]

    store.settle(second[0].id, second[1].id, both=True)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".case")).to_have_count(1)
    page.keyboard.type("1j2")  # the 1 was meant for the case that has gone
    expect_report(page, "Settled", ("active", third[1]), ("superseded", third[0]))


def test_a_preview_that_is_no_longer_true_is_not_acted_on(store, visit):
    port = store.learn("The API runs on port 8080")
    page = visit(f"memory/{port.id}")
    dialog = page.get_by_role("dialog")
    for verb, text in (("Refute", "Probe it hourly"), ("Forget", "Open the firewall")):
        press(page, f"{verb}…")
        expect(dialog).to_be_visible()
        store.learn(text, depends_on=port.id)
        press(dialog, verb)
        expect(panel(page, "Links")).to_contain_text(text)
        expect_report(page, "other memories than were shown")
    assert statuses(store, port) == ["active"]


def test_a_settlement_and_a_correction_say_what_changed_and_can_be_undone(store, visit):
    [(newer, older)] = disputes(store, 1)
    page = visit("inbox")
    page.keyboard.press("1")
    expect_report(page, "Settled", ("active", newer), ("superseded", older))
    page.keyboard.press("u")
    expect_report(page, "Undone", ("contested", newer), ("contested", older))

    port = store.learn("The API runs on port 8080")
    probe = store.learn("Probe localhost:8080", depends_on=port.id)
    press(visit(f"memory/{port.id}"), "Correct…")
    page.get_by_label("What is true").fill("The API runs on port 9090")
    press(page, "Save correction")
    expect(report(page)).to_contain_text("Corrected")
    new = store.get(store.get(port.id).successor)
    expect_report(page, "Corrected", ("active", new), ("superseded", port), ("doubted", probe))
    press(page, "Undo")
    expect_report(page, "Undone", ("active", port), ("active", probe), ("superseded", new))


def test_refuting_a_repeat_shows_that_its_original_falls_and_restore_brings_both_back(store, visit):
    pump = store.learn("The pump is new")
    repeat = store.get(store.as_agent("ana").learn("The pump is new.").reinforcement)
    page = visit(f"memory/{repeat.id}")
    dialog = page.get_by_role("dialog")
    press(page, "Refute…")
    expect(dialog.locator("li")).to_have_text([f"refuted{pump.text}"])
    press(dialog, "Refute")
    expect_report(page, "Refuted", ("refuted", repeat), ("refuted", pump))
    press(page, "Restore")
    expect_report(page, "Restored", ("active", pump))
    assert (store.get(repeat.id).status, store.get(repeat.id).reinforces) == ("active", pump.id)


def test_refuting_a_repeat_shows_what_rests_on_its_original(store, visit):
    pump = store.learn("The pump is new")
    skip = store.learn("Skip this year's service", depends_on=pump.id)
    page = visit(f"memory/{store.learn('the pump is new').reinforcement}")
    press(page, "Refute…")
    falling = page.get_by_role("dialog").locator("li")
    expect(falling).to_have_text([f"refuted{pump.text}", f"unsupported{skip.text}"])
    press(page.get_by_role("dialog"), "Refute")
    expect(report(page)).to_contain_text(f"unsupported{skip.text}")
    press(page, "Undo")
    expect(report(page)).to_contain_text("Undone")
    assert statuses(store, pump, skip) == ["active", "active"]


def test_restoring_a_superseded_memory_is_previewed(store, visit):
    old, new = (store.learn(f"The API runs on port {n}", key="port") for n in (8080, 9090))
    page = visit(f"memory/{old.id}")
    dialog = page.get_by_role("dialog")
    press(page, "Restore")
    expect(dialog).to_contain_text(f"1 memory will changesuperseded{new.text}")
    assert statuses(store, old, new) == ["superseded", "active"]
    press(dialog, "Restore")
    expect_report(page, "Restored", ("active", old), ("superseded", new))


def test_restoring_an_expired_memory_is_previewed(store, clock, visit):
    road = store.learn("The road is closed", expires="2025-02-01")
    clock.day = "2025-03-01"
    store.maintain()
    page = visit(f"memory/{road.id}")
    dialog = page.get_by_role("dialog")
    press(page, "Restore")
    expect(dialog).to_contain_text("It will be active")
    assert statuses(store, road) == ["expired"]
    press(dialog, "Restore")
    expect_report(page, "Restored", ("active", road))


def test_a_forget_warns_of_a_reason_that_quotes_it_and_clears_the_search(store, visit):
    store.learn("Imre's locker code is 4921")
    page = visit()
    dialog = page.get_by_role("dialog")
    page.get_by_label("Search memories").fill("locker")
    expect(page.get_by_text("1 hit")).to_be_visible()
    page.get_by_role("link", name="locker code").click()
    press(page, "Forget…")
    for reason, quoted in (("it said 4921", "“4921”"), ("IMRE asked", "“IMRE”")):
        dialog.get_by_label("Reason").fill(reason)
        expect(dialog.get_by_role("alert")).to_contain_text(quoted)
    dialog.get_by_label("Reason").fill("It is private")
    expect(dialog.get_by_role("alert")).to_have_count(0)
    press(dialog, "Forget")
    expect_report(page, "Erased 1 memory")
    expect(visit("search").get_by_label("Search memories")).to_have_value("")
