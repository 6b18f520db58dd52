"""The pages, used in Chromium and in Firefox."""

import re

import pytest
from playwright.sync_api import expect

from doxa import Statement
from tests.doors.browser import dispute, listed, opened, panel, press, visiting
from tests.doors.support import inspected
from tests.support import request_of


# No longer than the module: its event loop would stand in the way of async tests.
@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, require):
    yield from opened(request.param, require)


@pytest.fixture
def visit(tab, store):
    yield from visiting(tab, store)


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


@pytest.mark.parametrize(
    ("zone", "day", "other"),
    [
        ("Pacific/Kiritimati", "2025-01-02", "2025-01-01"),
        ("Etc/GMT+12", "2024-12-31", "2025-01-01"),
    ],
)
def test_from_and_to_are_days_in_the_browsers_zone(tab, store, zone, day, other):
    store.learn("The pump is new", at="2025-01-01T11:00Z")
    with inspected(store) as link, tab.context.browser.new_context(timezone_id=zone) as abroad:
        page = abroad.new_page()
        page.goto(link)
        page.get_by_text("Filters", exact=True).click()
        for chosen, found in ((other, 0), (day, 1)):
            press(page, "Clear filters")
            page.get_by_label("From", exact=True).fill(chosen)
            page.get_by_label("To", exact=True).fill(chosen)
            expect(panel(page, "Results")).to_have_attribute("aria-busy", "false")
            expect(listed(page)).to_have_count(found)


def test_search_says_that_nothing_is_close_and_completes_the_last_word(tab, real):
    towns = "Dublin", "Lisbon", "Oslo", "Bern", "Quito", "Perth"
    real.learn_many(
        [Statement(f"The office in {town} has a roof garden", key=town) for town in towns]
    )
    for visit in visiting(tab, real):
        page = visit()
        for typed, first in (
            ("xyzzyqq", None),
            ("Dubl", "Dublin"),
            ("qwfpgj", None),
            ("office in lis", "Lisbon"),
        ):
            page.get_by_label("Search memories").fill(typed)
            if first:
                expect(listed(page).first).to_contain_text(first)
                expect(listed(page).first).to_be_visible()
            else:
                expect(page.get_by_text("Nothing is close")).to_be_visible()
                expect(listed(page).first).to_be_hidden()


def test_line_breaks_are_kept_in_notes_and_lists(store, visit):
    text = "To do:\nwater the beans\nmend the gate"
    store.as_agent("ana").note(text)
    store.learn(text)
    assert listed(visit()).inner_text() == text
    assert panel(visit("sessions"), "ana in global memory").locator("a.text").inner_text() == text


def test_a_project_with_only_sessions_is_listed_and_choosing_it_shows_its_session(store, visit):
    shop = store.as_agent("ana").start_session("shop")
    store.as_agent("bo").start_session("blog")
    page = visit(f"sessions/{shop.id}")
    page.get_by_label("Project").select_option("blog")
    expect(panel(page, "bo in blog")).to_be_visible()
    page.get_by_label("Project").select_option("Global only")
    expect(page.get_by_text("No sessions here")).to_be_visible()


def test_a_launch_link_opens_in_its_own_project_in_a_tab_that_chose_another(store, visit):
    store.learn("The pump is new", project="farm")
    page = visit()
    page.get_by_label("Project").select_option("Global only")
    page.get_by_label("As of").fill("2020-01-01")
    page.reload()
    expect(page.get_by_text("Nothing was stored by then")).to_be_visible()
    page.evaluate("location.hash = '#token=used'")
    expect(listed(page)).to_have_text(["The pump is new"])


def test_a_launch_link_for_one_project_leaves_the_project_that_the_tab_chose(tab, store):
    store.learn("The pump is new", project="farm")
    store.learn("The till is old", project="shop")
    for visit in visiting(tab, store, "farm"):
        page = visit()
        page.get_by_label("Project").select_option("shop")
        expect(listed(page)).to_have_text(["The till is old"])
        page.evaluate("location.hash = '#token=used'")
        expect(listed(page)).to_have_text(["The pump is new"])


def test_a_memorys_heading_and_attributes_are_shown_wherever_its_text_is(store, visit, tmp_path):
    (tmp_path / "people.md").write_text("# Marta\n\n- Birthday is 3 May\n")
    store.import_files(tmp_path / "people.md")
    [old] = store.memories().memories
    new = store.as_agent("bo").learn("Born in June", attributes={"who": "Ode"}, contradicts=old.id)
    topics = ["who: Ode", old.heading]
    expect(visit().locator("main .topic")).to_have_text(topics)
    expect(visit("inbox").locator(".side .topic")).to_have_text(topics)
    page = visit(f"memory/{new.id}")
    expect(panel(page, "Graph").locator(".topic")).to_have_text(topics)
    expect(panel(page, "Links").locator(".topic")).to_have_text(topics[1:])
    press(page, "Refute…")
    expect(page.get_by_role("dialog").locator(".topic")).to_have_text(topics)
