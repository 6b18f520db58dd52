import pytest

from doxa import AccessError, InputError, NotFoundError, Statement, Turn
from tests.support import statuses, texts


def roles(web):
    return [(each.text, each.role) for each in web.neighbours]


def staged(store):
    ana = store.as_agent("ana")
    ana.note("Remember: never ship on a Friday.")
    return ana.sleep().staged[0]


def test_looking_appends_nothing_and_is_no_use_of_a_trace(store):
    trace, look = staged(store), store.overview
    events = store.verify().events
    for _ in range(3):
        [hit] = look.search("never ship on a Friday")
        assert (hit.id, hit.signals["keywords"].value > 0) == (trace.id, True)
        assert look.web(trace.id).memory.id == look.inbox("staged").cases[0].memories[0].id
        assert trace.text in look.wake().text
    assert (store.verify().events, store.maintain().graduated) == (events, 0)
    for _ in range(2):
        store.recall("never ship on a Friday")
    assert store.maintain().graduated == 1


def test_a_web_follows_chains_and_a_limit_spares_the_rivals(plain):
    host = plain.learn("The host is up")
    api = plain.learn("The API answers", depends_on=host.id)
    plain.learn("The mail goes out", depends_on=host.id)
    probe = plain.learn("Probes pass", depends_on=api.id)
    plain.learn("Nobody is paged", depends_on=probe.id)
    plain.as_agent("ana").learn("Calls time out", contradicts=api.id)
    web = plain.overview.web(api.id)
    assert roles(web) == [
        ("Calls time out", "rival"),
        ("The host is up", "premise"),
        ("Probes pass", "dependant"),
        ("Nobody is paged", "dependant"),
    ]
    assert (len(web.links), web.omitted, web.neighbours[-1].via) == (4, 0, probe.id)
    cut = plain.overview.web(api.id, limit=1)
    assert (roles(cut), cut.omitted) == ([("Calls time out", "rival")], 2)


@pytest.mark.slow
def test_every_offer_changes_the_memory_that_it_is_made_for(plain):
    ana = plain.as_agent("ana")

    def fact(n, author=plain, **more):
        return author.learn(f"Crate {n} is full", key=f"c{n}", **more)

    def after(n, act):
        act((made := fact(n)).id)
        return made

    def resting(n, act):
        made = fact(n, depends_on=(premise := fact(f"{n}p")).id)
        act(premise.id)
        return made

    makers = {
        "amend correct refute promote forget": fact,
        "restore forget": lambda n: after(n, plain.refute),
        "restore refute forget": lambda n: after(n, lambda i: plain.correct(i, f"Box {n} is gone")),
        "settle amend correct refute promote forget": lambda n: after(n, ana.refute),
        "confirm amend correct refute promote forget": lambda n: resting(n, plain.forget),
        "confirm refute forget": lambda n: resting(n, plain.refute),
        "adopt amend correct refute promote forget": lambda n: fact(n, ana, kind="axiom"),
        "accept forget": lambda n: plain.entries.write("map", {"n": n}),
        "promote forget": lambda n: plain.get(plain.ingest([Turn("Ana", f"Hi {n}")]).ids[0]),
        "": lambda n: after(n, plain.forget),
    }
    verbs = {
        "correct": lambda i: plain.correct(i, f"Something else about {i}"),
        "amend": lambda i: plain.amend(i, plain.get(i).text, f"Nothing more about {i}"),
        "promote": lambda i: plain.spaces.promote(i, "community"),
        "adopt": plain.constitution.adopt,
        "accept": plain.quarantine.accept,
    }
    for n, (offers, make) in enumerate(makers.items()):
        assert plain.overview.web(make(n).id).offers == offers.split()
        for verb in offers.split():
            before = plain.overview.web(made := make(f"{n}{verb}").id)
            (verbs.get(verb) or getattr(plain, verb))(made)
            now = plain.overview.web(made)
            assert now.memory.status != before.memory.status or roles(now) != roles(before), verb


def test_a_correction_takes_the_place_and_labels_of_a_current_belief(plain):
    place = {"project": "shop", "space": "community", "kind": "rule", "key": "ship.day"}
    place |= {"tags": ["ops"], "attributes": {"env": "prod"}}
    old = plain.learn("Ship on Monday", **place)
    new = plain.correct(old.id, "Ship on Tuesday")
    assert {name: getattr(new, name) for name in place} == place
    assert statuses(plain, old, new) == ["superseded", "active"]
    with pytest.raises(InputError, match="only a current belief"):
        plain.correct(old.id, "Ship on Friday")
    plain.passports.issue("intern", "A0", spaces=["community"])
    with pytest.raises(AccessError):
        plain.as_agent("intern").correct(new.id, "Ship on Friday")
    assert plain.as_agent("ana").correct(new.id, "Ship on Friday").outcome == "contested"


def test_the_inbox_counts_and_pages_its_trays(plain):
    ana, bo = plain.as_agent("ana"), plain.as_agent("bo")
    for thing in ("gate", "barn", "shed"):
        red = ana.learn(f"The {thing} is red", project="farm")
        bo.learn(f"The {thing} is blue", project="farm", contradicts=red.id)
    port = plain.learn("The API runs on port 8080")
    plain.learn("Probe it", depends_on=port.id)
    new = plain.correct(port.id, "The API runs on port 9090")
    plain.entries.write("map", {"area": "south"}, project="elsewhere")
    staged(plain)
    inbox = plain.overview.inbox("disputes", "farm", limit=1, offset=1)
    assert inbox.counts == {"disputes": 3, "doubted": 1, "staged": 1, "quarantine": 1}
    assert [texts(case.memories) for case in inbox.cases] == [
        ["The barn is blue", "The barn is red"]
    ]
    assert texts(plain.overview.inbox("doubted").cases[0].grounds) == [port.text, new.text]
    assert plain.overview.inbox().counts["disputes"] == 0
    with pytest.raises(InputError, match="quarantine"):
        plain.overview.inbox("spam")


def test_the_past_is_shown_as_it_was_shown_then(store, clock):
    ana, bo, look = store.as_agent("ana"), store.as_agent("bo"), store.overview
    question = store.learn("What colour is the gate?", kind="question")
    red = ana.learn("The gate is red", answers=question.id)

    def seen(when=None):
        then = {"believed_at": when}
        web, census = look.web(red.id, **then), look.census(**then)
        return (
            (web.memory.status, web.neighbours, census.statuses, census.growth[-1].memories),
            (look.inbox(**then), look.questions(**then), look.authors(**then)),
            [(each.id, each.notes) for each in look.sessions(**then).sessions],
        )

    days = {}
    for day, act in enumerate(
        (
            lambda: bo.learn("The gate is blue", contradicts=red.id, answers=question.id),
            lambda: bo.note("Looked at the gate"),
            lambda: store.refute(red.id),
            lambda: store.restore(red.id),
            lambda: store.as_agent("cy").learn("A photo shows it", supports=red.id),
            lambda: store.settle(red.id),
        ),
        2,
    ):
        clock.day = f"2025-01-0{day}"
        act()
        days[clock.day] = seen()
    assert [len(each[1][2]) for each in days.values()] == [0, 0, 1, 0, 1, 2]  # track records
    for day, shown in days.items():
        assert seen(day) == shown, day
    assert look.web(red.id, believed_at="2025-01-03").offers == []
    with pytest.raises(NotFoundError, match="by then"):
        look.web(red.id, believed_at="2024-12-31")


def test_a_census_counts_by_status_space_author_and_time(store, clock):
    assert store.overview.census().growth == []
    store.refute(store.learn("The gate is red").id)
    store.forget(store.learn("The barn is red").id)
    clock.day = "2025-02-01"
    store.as_agent("ana").learn_many([Statement("The pump is new")], space="community")
    store.ingest([Turn("Bo", "Hello")])
    census = store.overview.census()
    assert {s: n for s, n in census.statuses.items() if n} == {"active": 2, "refuted": 1}
    assert (census.spaces["personal"], census.spaces["community"]) == (1, 1)
    assert census.authors == {"operator": 2, "ana": 1}
    assert [(g.memories, g.beliefs) for g in census.growth[-2:]] == [(1, 1), (3, 2)]


def test_the_preview_of_a_waking_is_what_the_next_one_says(store):
    ana = store.as_agent("ana")
    session = ana.wake("shop").session
    ana.sleep(handover="The cart is half done")
    store.learn("The pump is new", project="shop")
    foreseen, woken = store.overview.wake(after=session), ana.wake("shop")
    assert "half done" in foreseen.text
    assert foreseen.text.replace("not recorded", woken.session) == woken.text


def test_an_agent_is_shown_nothing_beyond_its_sight(plain):
    shared = plain.learn("Lunch is at noon")
    secret = plain.learn("The blog is slow", project="blog", depends_on=shared.id)
    plain.as_agent("cy").refute(secret.id)
    plain.entries.write("map", {"area": "south"})
    blog = plain.as_agent("cy").start_session("blog").id
    bo = plain.as_agent("bo")
    session = bo.start_session("shop").id
    bo.note("For myself")
    bo.note("For all", broadcast=True)
    plain.passports.issue("ana", projects="shop")
    look = plain.as_agent("ana").overview
    assert (look.web(shared.id).neighbours, look.web(shared.id).omitted) == ([], 0)
    assert not any(look.inbox(all_projects=True).counts.values())
    assert sum(look.census(all_projects=True).statuses.values()) == 1
    assert [each.id for each in look.sessions(all_projects=True).sessions] == [session]
    assert texts(look.notes(session).notes) == ["For all"]
    assert texts(plain.overview.notes(session).notes) == ["For all", "For myself"]
    for attempt in (
        lambda: look.web(secret.id),
        lambda: look.notes(blog),
        lambda: look.wake(after=session),
        lambda: look.census("blog"),
    ):
        with pytest.raises((AccessError, NotFoundError)):
            attempt()


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("Dubl", ["Dublin"]),
        ("dub", ["Dubai", "Dublin"]),
        ("zur", ["Zürich"]),
        ("моск", ["Москва"]),
        ("Dubl ", []),
        ("ublin", []),
        ("Osl", []),
        ("Bern", ["Bern"]),
    ],
)
def test_a_last_word_that_is_not_found_is_the_start_of_one(store, typed, found):
    for town in ("Dublin", "Dubai", "Zürich", "Москва", "Bern", "Bernau"):
        store.learn(f"Depot: {town}", key=town)
    store.learn("Depot: Oslo", project="north")
    hits = store.overview.search(typed, prefix=True)
    assert sorted(texts(hits)) == [f"Depot: {town}" for town in found]
    assert "Oslo" not in str(hits.notices)


def test_projects_are_named_for_a_session_or_a_memory_that_has_fallen(store):
    store.as_agent("ana").start_session("blog")
    store.refute(store.learn("The pump is new", project="farm").id)
    store.forget(store.learn("The till is old", project="shop").id)
    assert store.overview.projects() == ["blog", "farm"]
