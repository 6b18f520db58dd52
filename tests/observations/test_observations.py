import pytest

from doxa import AccessError, InputError


def record(memory, kind, fields=None, space="personal", **options):
    return memory.observations.record(kind, fields, space=space, classification=space, **options)


def ids(memory, *arguments, **filters):
    return [each.id for each in memory.observations.query(*arguments, **filters).observations]


def test_each_filter_finds_its_own(plain):
    a = record(plain, "built", {"n": 7, "ok": True}, correlation_id=41, at="2025-01-01").id
    b = record(plain, "built", {"n": 8, "ok": 1}, tags=["ci"], at="2025-02-01T10:00").id
    c = record(plain, "shipped", {"n": 7}, "public", message_kind="ship.v1", at="2025-03-01").id
    d = record(plain, "built", project="mill").id
    assert ids(plain) == ids(plain, ["built", "shipped"]) == [c, b, a]
    assert (ids(plain, "built"), ids(plain, "built", project="mill")) == ([b, a], [d, b, a])
    assert (ids(plain, None, {"n": "7"}), ids(plain, None, {"n": 7, "ok": True})) == ([c, a], [a])
    assert ids(plain, correlation_id=41) == ids(plain, correlation_id="41") == [a]
    assert ids(plain, message_kind="ship.v1") == ids(plain, space="public") == [c]
    assert ids(plain, since="2025-01-02", until="2025-02-01") == ids(plain, tags="ci") == [b]
    page = plain.observations.query(limit=1, offset=1)
    assert ([each.id for each in page.observations], page.total) == ([b], 3)
    with pytest.raises(InputError, match="correlation id is empty"):
        ids(plain, correlation_id=" ")


def test_the_same_event_twice_is_two_unless_it_has_a_ref(plain):
    assert record(plain, "tick").id != record(plain, "tick").id
    assert record(plain, "tock", ref="r").id == record(plain, "tock", ref="r").id


def test_fields_are_matched_against_the_latest_state(plain):
    for fields in (
        {"job": 1, "queue": "mail", "state": "failed"},
        {"job": 2, "queue": "mail", "state": "new"},
        {"job": 3, "queue": "post", "state": "failed"},
        {"job": 2, "queue": None, "state": "failed"},
        {"job": 1, "state": "done"},
        {"queue": "mail"},
    ):
        record(plain, "job", fields)
    record(plain, "job", {"job": 1, "state": "new"}, at="2001-01-01")

    def jobs(fields, **options):
        page = plain.observations.query(None, fields, latest_by="job", **options)
        return [(each.fields["job"], each.fields["state"]) for each in page.observations]

    assert jobs({"queue": "mail"}) == [(1, "done"), (2, "failed")]
    assert jobs({"state": "failed"}) == [(2, "failed"), (3, "failed")]
    assert (
        jobs({"state": "failed", "queue": "mail"}) == jobs({}, offset=1, limit=1) == [(2, "failed")]
    )
    assert jobs({}, until="2002-01-01") == [(1, "done")]


def test_secrets_are_masked_and_ids_that_held_them_stay_apart(plain):
    first, second = (f"https://ci.example/?api_key=fake-otter-4{n}" for n in (1, 2))
    fields = {"password": "fake-otter-42", "run": ["DB_PASSWORD=fake-otter-42 make"]}
    a, b = (record(plain, "ran", fields, ref=x, correlation_id=x).id for x in (first, second))
    assert (ids(plain, correlation_id=first), ids(plain, correlation_id=second)) == ([a], [b])
    assert "otter" not in repr([plain.observations.query(), plain.get(a)])


def test_an_observation_is_never_recalled_listed_or_embedded(memory):
    record(memory, "pump", {"said": "The pump is new"})
    assert (memory.recall("pump"), memory.memories().total, memory.reindex()) == ([], 0, 0)
    assert "pump is new" not in memory.wake().text


def test_forgetting_a_conversation_takes_its_observations(plain):
    record(plain, "ran", {"n": 1}, correlation_id="c1")
    kept = record(plain, "ran", {"n": 1}, correlation_id="c2").id
    assert len(plain.forget_where(conversation="c1").ids) == 1
    assert ids(plain) == ids(plain, None, {"n": 1}, latest_by="n") == [kept]
    assert plain.verify().ok


def test_an_agent_sees_nothing_of_a_space_that_it_lacks(plain):
    shared = record(plain, "job", {"job": 1}, "community").id
    record(plain, "job", {"job": 1, "note": "private"})
    plain.passports.issue("bo", spaces="community")
    bo = plain.as_agent("bo")
    assert ids(bo) == ids(bo, latest_by="job") == [shared]
    assert bo.observations.query(None, {"note": "private"}, latest_by="job").total == 0
    with pytest.raises(AccessError, match="personal"):
        ids(bo, space="personal")


def test_an_unlabelled_one_is_found_only_once_it_is_accepted(plain):
    stray = plain.observations.record("ran", space="public")
    assert (stray.status, ids(plain)) == ("quarantined", [])
    plain.quarantine.accept(stray.id)
    assert len(ids(plain)) == 1
