"""The pages, used in a real browser."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from doxa import Statement
from tests.doors.support import inspected
from tests.support import request_of, statuses

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")  # no longer: its event loop would stand in the way of async tests
def tab(require):
    """One serves every test, since a new one is slow. Each inspector is an origin of its own."""
    chromium = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(locale="en-GB")
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda said: "status of 4" in said.text or page.faults.append(said.text))
        yield page


@pytest.fixture
def visit(tab, store):
    """Opens a page. A script's error or a breach of the content policy fails the test."""
    tab.set_viewport_size({"width": 1100, "height": 800})
    tab.faults.clear()
    with inspected(store) as link:
        tab.home = link.partition("#")[0]

        def go(address=""):
            if not tab.url.startswith(tab.home):
                tab.goto(link)
                tab.locator("main[aria-busy=false]").wait_for()
            if address:
                tab.locator("main").evaluate("old => old.replaceChildren()")
                tab.goto(f"{tab.home}#/{address}")
                tab.locator("main h1").wait_for(state="attached")
            return tab

        yield go
        tab.evaluate("sessionStorage.clear()")  # a later test may be given the same port
        tab.goto("about:blank")
    assert not tab.faults


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def panel(page, name):
    return page.get_by_role("region", name=name)


def listed(page):
    return panel(page, "Results").locator("a.text")


def dispute(store, older, newer):
    first = store.as_agent("ana").learn(older)
    return first, store.as_agent("bo").learn(newer, contradicts=first.id)


def test_the_token_leaves_the_address_and_a_browser_without_the_key_is_locked_out(visit):
    page = visit()
    assert page.url == page.home
    page.reload()
    expect(page.get_by_text("No memories here yet")).to_be_visible()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("main")).to_contain_text("Open the last link")


def test_search_follows_typing_filters_pages_and_says_why(store, visit):
    store.learn_many([Statement(f"Crate {n} is full", key=f"c{n}") for n in range(25)])
    pump = store.learn("The pump is new", project="farm")
    store.learn("Oil the pump weekly", kind="rule")
    page = visit()
    expect(listed(page)).to_have_count(20)
    press(page, "Next")
    expect(listed(page)).to_have_text([f"Crate {n} is full" for n in range(6, -1, -1)])

    page.get_by_label("Search memories").press_sequentially("pump")
    expect(listed(page)).to_have_count(2)
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Kind").select_option("fact")
    expect(listed(page)).to_have_text(["The pump is new"])
    page.get_by_text("why it ranked").click()
    expect(page.get_by_role("cell", name="Has the query's words")).to_be_visible()
    page.get_by_label("Project").select_option("Global only")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert "pump" not in page.url
    page.get_by_label("Search memories").fill(pump.id)
    expect(listed(page)).to_have_text([pump.text])


def test_as_of_moves_every_page_back_and_offers_no_act(store, clock, visit):
    old, _ = dispute(store, "The gate is red", "The gate is blue")
    clock.day = "2025-03-01"
    store.refute(old.id)
    store.start_session()
    page = visit()
    expect(listed(page)).to_have_text(["The gate is blue"])
    page.get_by_label("As of").fill("2025-02-01")
    expect(listed(page)).to_have_text(["The gate is blue", "The gate is red"])
    expect(visit(f"memory/{old.id}").locator("article .badge")).to_have_text("contested")
    expect(page.locator("article button")).to_have_count(0)
    expect(visit("inbox").locator("mark")).to_have_text(["blue", "red"])
    expect(page.locator("main button")).to_have_count(0)
    expect(visit("sessions").get_by_text("No sessions here")).to_be_visible()
    expect(panel(visit("overview"), "Track records")).to_contain_text("None yet")
    press(page, "Back to now")
    expect(panel(page, "Track records").get_by_role("row").last).to_have_text("ana010.33")
    expect(panel(page, "Health")).to_contain_text("Ledger. Whole")
    page.get_by_role("link", name="1 refuted").click()
    expect(listed(page)).to_have_text(["The gate is red"])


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


def test_an_outdated_claim_is_struck_out_under_its_correction_and_amended(store, visit):
    old = store.learn(
        "Logs are kept for 30 days. 🔒 Never log a card number. Ask Bo.", project="farm"
    )
    store.learn("Logs are kept for 90 days.", project="farm")
    page = visit(f"memory/{old.id}")
    expect(panel(page, "Corrected by")).to_contain_text("90 days")
    expect(page.locator("article del")).to_have_text("Logs are kept for 30 days.")
    press(page, "Amend…")
    press(page.get_by_role("dialog"), "Save amendment")
    expect(page.locator("article p.text")).to_have_text("🔒 Never log a card number. Ask Bo.")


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
    expect(page.get_by_role("dialog")).to_contain_text(f"1 memory will be erasedactive{kept.text}")
    press(page.get_by_role("dialog"), "Approve")
    expect(page.get_by_text("Nothing waits for approval")).to_be_visible()
    assert [store.approvals.get(r).state for r in asked] == ["approved", "rejected", "approved"]
    assert [(m.author, m.text) for m in store.memories().memories] == [
        ("intern", "Lunch is at noon")
    ]


def test_sessions_show_their_lineage_notes_waking_and_the_diff_of_any_two(store, clock, visit):
    ana, sessions = store.as_agent("ana"), []
    for day, fact in enumerate(("The pump is new", "The gate is red", "Lunch is at noon"), 1):
        clock.day = f"2025-01-0{day}"
        sessions.append(ana.start_session().id)
        ana.learn(fact)
        ana.note(f"Day {day} went well")
    page, events = visit("sessions"), store.verify().events
    expect(panel(page, "Lineage").locator("circle")).to_have_count(3)
    expect(panel(page, "Lineage").locator("path")).to_have_count(2)
    expect(panel(page, "ana in global memory")).to_contain_text("Day 3 went well")
    expect(panel(page, "What wake would say now")).to_contain_text("Day 3 went well")
    expect(panel(page, "Diff").locator("a.text")).to_have_text(["Lunch is at noon"])
    page.get_by_label("Compare with").select_option(sessions[0])
    expect(panel(page, "Diff").locator("a.text")).to_have_text(
        ["Lunch is at noon", "The gate is red"]
    )
    assert store.verify().events == events


def test_a_graph_of_hundreds_folds_to_fit_and_unfolds_with_no_overlap(store, visit):
    ids = [store.learn("The gateway checks every call").id]
    for size in (20, 230):
        steps = [
            Statement(f"Step {size}.{n}", key=f"{size}.{n}", depends_on=ids[n * n % len(ids)])
            for n in range(size)
        ]
        ids += [each.id for each in store.learn_many(steps)]
    page = visit(f"memory/{ids[0]}")
    assert page.locator(".viewport").evaluate("it => it.scrollHeight <= it.clientHeight + 1")
    press(page, "Unfold all")
    expect(page.locator(".node")).to_have_count(251)
    boxes = page.locator(".node").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    assert min(box["width"] for box in boxes) > 150
    for at, one in enumerate(boxes):
        for other in boxes[:at]:
            apart = abs(one["x"] - other["x"]) >= one["width"]
            assert apart or abs(one["y"] - other["y"]) >= one["height"]


def test_on_a_phone_every_page_fits_and_shows_markup_and_escapes_as_text(store, visit):
    markup = "<script>alert(1)</script><img src=x> **bold** [a](b) " + "w" * 90
    text, shown = f"{markup} \x1b[2J\u202e", f"{markup} \\x1b[2J\\u202e"
    ana = store.as_agent("<i>ana")
    ana.note(text)
    question = ana.learn(f"{text}?", kind="question")
    first = ana.learn(text, tags=["<i>"], attributes={"<i>": text}, answers=question.id)
    store.as_agent("bo").learn("It is not so", contradicts=first.id)
    request_of(ana.spaces.promote, first.id, "community", text)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    pages = "search", f"memory/{first.id}", "inbox", "inbox/approvals", "sessions", "overview"
    for address in pages:
        main = visit(address).locator("main")
        expect(main).to_contain_text(shown)
        expect(main.locator("[aria-busy=true]")).to_have_count(0)
        assert not main.locator("script, img, i, strong").count()
        assert not re.search("[\x1b\u202e]", main.text_content())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        unlabelled = "all => all.filter(it => !it.labels.length && !it.ariaLabel).length"
        assert not page.locator("input, select, textarea").evaluate_all(unlabelled)
