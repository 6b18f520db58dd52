import json
from datetime import UTC, datetime

from doxa.formats.base import Tie
from tests.formats.reading import items, jsonl, texts


def test_an_observation_names_its_entity_and_a_relation_is_a_sentence():
    entity = {"name": "Ines", "entityType": "engineer", "observations": ["Likes tea", {}]}
    relation = {"from": "Ines", "relationType": "worksAt", "to": "Kiln"}
    said = ["Ines is an engineer", "Ines — Likes tea", 1, "Ines works at Kiln"]
    assert texts(jsonl({"type": "entity"} | entity, relation), "mcp-memory") == said
    assert texts({"entities": [entity], "relations": [relation]}, "mcp-memory") == said


def test_mem0_keeps_the_owner_the_labels_and_the_dates():
    memory = {
        "id": "m1",
        "memory": "Likes tea",
        "user_id": "ines",
        "agent_id": "shop",
        "categories": ["food"],
        "metadata": {"user": "someone else", "floor": 3},
        "created_at": "2024-03-01T00:00Z",
        "expiration_date": "2030-01-01T00:00Z",
    }
    [claim] = items({"results": [memory]}, "mem0")
    assert [claim] == items([memory], "mem0")
    statement = claim.statement
    assert (claim.place, claim.heading, statement.tags) == ("mem0 m1", "ines", ("food",))
    assert statement.attributes == {"user": "ines", "agent": "shop", "floor": "3"}
    assert (statement.at.year, statement.expires.year) == (2024, 2030)


def test_perdura_gives_nodes_and_then_ties_whatever_their_order_in_the_file():
    old = {"id": "a", "type": "claim", "text": "Use REST", "superseded_by": "b"}
    new = {"id": "b", "type": "decision", "text": "Use gRPC", "created_by": "opal"}
    graph = {
        "edges": [
            {"type": "depends_on", "src": "b", "dst": "c"},
            {"type": "admires", "src": "b", "dst": "c"},
        ],
        "log": [{"text": "merged"}],
        "nodes": [
            old | {"status": "superseded"},
            new | {"confidence": 0.6, "created_at": 1_700_000_000.0},
            {"id": "c", "type": "evidence", "text": "It is faster", "status": "refuted"},
        ],
    }
    a, b, c, depends, unknown, supersedes = items(json.dumps(graph, indent=1), "perdura")
    assert [each.statement.kind for each in (a, b, c)] == ["fact", "decision", "evidence"]
    assert (a.fate, c.fate, b.author, b.statement.confidence) == (None, "refuted", "opal", 0.6)
    assert b.statement.at == datetime.fromtimestamp(1_700_000_000, UTC)
    assert depends == Tie(b.place, "depends_on", c.place)
    assert supersedes == Tie(b.place, "supersedes", a.place)
    assert "'admires' is not a type of edge" in str(unknown)
