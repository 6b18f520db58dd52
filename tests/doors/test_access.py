"""Who may do what, in which space: one table, held to every door."""

import re
import secrets
from operator import attrgetter

import pytest
from mcp import MCPError

from doxa import AccessError, Doxa, InputError, NotFoundError, PendingError
from doxa.core.enums import Status
from tests.doors.support import HOST, Api, connect_over_http, served

SPACES = "personal", "community", "public", "crisis"
EVERYWHERE = {"spaces": SPACES}
PASSPORTS = {
    "operator": {},
    "operator-on-mcp": {},  # there its token acts as an agent, with the default rights
    "A0": {"level": "A0", **EVERYWHERE},
    "A1": {"level": "A1", **EVERYWHERE},
    "A2": {"level": "A2", **EVERYWHERE},
    "limited": {"level": "A1", "spaces": "community", "read_only": "public"},
    "lacking": {"level": "A2", "capabilities": "read", **EVERYWHERE},
    "revoked": {"level": "A2", **EVERYWHERE},
}

# `forget` is of the operator's memory, and `forget-own` of the caller's, which no agent has in
# crisis. `forget-forced` brings the group's approval and an override. `promote` is out of the
# space, and `promote-into` into it. `moot`: what is public cannot be declassified.
# What a caller cannot see is denied: at A0, that is all that it did not write.
TABLE = """
caller           act            personal  community  public  crisis

operator         read           ok        ok         ok      ok
operator         cache          ok        ok         ok      ok
operator         index          ok        ok         ok      ok
operator         write          ok        ok         ok      ok
operator         forget-own     ok        denied     ok      denied
operator         forget         ok        denied     ok      denied
operator         forget-forced  ok        ok         ok      ok
operator         promote        ok        ok         ok      ok
operator         promote-into   ok        ok         ok      ok
operator         declassify     ok        ok         moot    ok

operator-on-mcp  read           ok        ok         ok      denied
operator-on-mcp  write          ok        ok         denied  denied
operator-on-mcp  forget         waits     waits      waits   denied
operator-on-mcp  promote        waits     waits      waits   denied
operator-on-mcp  promote-into   waits     waits      waits   denied

A0               read           denied    denied     denied  denied
A0               cache          denied    denied     denied  denied
A0               index          denied    denied     denied  denied
A0               write          waits     waits      waits   denied
A0               forget-own     waits     waits      waits   denied
A0               forget         denied    denied     denied  denied
A0               forget-forced  denied    denied     denied  denied
A0               promote        waits     waits      waits   denied
A0               promote-into   waits     waits      waits   denied
A0               declassify     waits     waits      moot    denied

A1               read           ok        ok         ok      ok
A1               cache          ok        ok         ok      ok
A1               index          denied    denied     denied  denied
A1               write          ok        ok         ok      denied
A1               forget-own     ok        waits      waits   denied
A1               forget         waits     waits      waits   denied
A1               forget-forced  denied    denied     denied  denied
A1               promote        waits     waits      waits   waits
A1               promote-into   waits     waits      waits   denied
A1               declassify     waits     waits      moot    waits

A2               read           ok        ok         ok      ok
A2               cache          ok        ok         ok      ok
A2               index          ok        ok         ok      ok
A2               write          ok        ok         ok      denied
A2               forget-own     ok        waits      waits   denied
A2               forget         waits     waits      waits   denied
A2               forget-forced  denied    denied     denied  denied
A2               promote        waits     waits      waits   waits
A2               promote-into   waits     waits      waits   denied
A2               declassify     waits     waits      moot    waits

limited          read           denied    ok         ok      denied
limited          cache          denied    ok         ok      denied
limited          index          denied    denied     denied  denied
limited          write          denied    ok         denied  denied
limited          forget-own     denied    waits      waits   denied
limited          forget         denied    waits      waits   denied
limited          forget-forced  denied    denied     denied  denied
limited          promote        denied    waits      waits   denied
limited          promote-into   denied    waits      waits   denied
limited          declassify     denied    waits      moot    denied

lacking          read           ok        ok         ok      ok
lacking          cache          denied    denied     denied  denied
lacking          index          denied    denied     denied  denied
lacking          write          denied    denied     denied  denied
lacking          forget-own     denied    denied     denied  denied
lacking          forget         denied    denied     denied  denied
lacking          forget-forced  denied    denied     denied  denied
lacking          promote        denied    denied     denied  denied
lacking          promote-into   denied    denied     denied  denied
lacking          declassify     denied    denied     denied  denied

revoked          read           denied    denied     denied  denied
revoked          cache          denied    denied     denied  denied
revoked          index          denied    denied     denied  denied
revoked          write          denied    denied     denied  denied
revoked          forget-own     denied    denied     denied  denied
revoked          forget         denied    denied     denied  denied
revoked          forget-forced  denied    denied     denied  denied
revoked          promote        denied    denied     denied  denied
revoked          promote-into   denied    denied     denied  denied
revoked          declassify     denied    denied     denied  denied
"""
ROWS = [line.split() for line in TABLE.splitlines() if line][1:]

# Where the service is stricter than the manual, which lets any promotion out of a space wait.
STRICTER = {("A1", "promote", "crisis"): "denied", ("A2", "promote", "crisis"): "denied"}

# By act: the library's verb, its route, the host's capability and op, and MCP's tool.
WAYS = {
    "read": ("recall", "recall", ("read", "find"), "recall"),
    "cache": ("entries.cached", None, ("cache", "cached"), None),
    "index": ("spaces.index", None, ("index", "index"), None),
    "write": ("learn", "learn", ("write", "write"), "learn"),
    "forget-own": ("forget", "forget", ("forget", "forget"), "forget"),
    "forget": ("forget", "forget", ("forget", "forget"), "forget"),
    "forget-forced": ("forget", "forget", ("forget", "forget"), None),
    "promote": ("spaces.promote", "promote", ("promote", "promote"), "revise"),
    "promote-into": ("spaces.promote", "promote", ("promote", "promote"), "revise"),
    "declassify": ("spaces.declassify", "declassify", ("declassify", "declassify"), None),
}
DOORS = "library", "http", "host", "mcp"
OVER_HTTP = {200: "ok", 202: "waits", 401: "denied", 403: "denied", 404: "denied", 422: "moot"}
A_DENIAL = "may not|does not have|Only the operator|No memory has|passport was revoked"


class Case:
    """One cell at one door. It has a memory of its own to act on, the caller's if it can be."""

    def __init__(self, operator, author, door, act, space):
        self.door, self.act, self.space = door, act, space
        self.way = WAYS[act][DOORS.index(door)]
        self.text, self.subject = f"w{secrets.token_hex(6)}", None
        other = "public" if space == "community" else "community"
        source, self.to = (other, space) if act == "promote-into" else (space, other)
        if act != "write":
            writer = operator if act == "forget" or source == "crisis" else author
            self.subject = writer.learn(self.text, space=source, tags=[self.text]).id

    def arguments(self):
        act, space, subject = self.act, self.space, {"memory_id": self.subject}
        tier = "personal" if space == "crisis" else space
        entry = {"artifact_kind": "memo", "payload": {"body": self.text}, "classification": tier}
        special = {
            ("host", "read"): {"space": space, "tags": self.text},
            ("host", "write"): {"space": space, **entry},
            ("mcp", "forget"): {"id": self.subject},
            ("mcp", "promote"): {"action": "promote", "id": self.subject, "other": self.to},
        }
        grounds = {"approved_by": ["Ana", "Ben"], "override": True, "reason": "Agreed"}
        usual = {
            "read": {"query": self.text, "space": space},
            "cache": {"space": space, "tags": self.text},
            "index": {"space": space},
            "write": {"text": self.text, "space": space},
            "forget": subject | (grounds if act == "forget-forced" else {}),
            "promote": subject | {"to": self.to},
            "declassify": subject | {"surface": "archive", "topic": "drill"},
        }
        return special.get((self.door, self.capability), usual[self.capability])

    @property
    def capability(self):
        return self.act.partition("-")[0]

    def effect(self, outcome):
        """What the store should gain, and what it should lose."""
        if outcome != "ok":
            return set(), set()
        return {
            "write": ({(self.text, self.space, "active")}, set()),
            "forget": (set(), {(self.text, self.space, "active")}),
            "promote": ({(self.text, self.to, "active")}, set()),
            "declassify": ({self.subject}, set()),
        }.get(self.capability, (set(), set()))


def holdings(operator):
    """The memories, whatever has become of them, and the declassifications."""
    statuses = [each for each in Status if each != "forgotten"]
    page = operator.memories(1000, space=SPACES, status=statuses, all_projects=True)
    held = {(each.text, each.space, each.status) for each in page.memories}
    return held | {each.memory for each in operator.spaces.declassifications()}


def by_library(handle, case):
    try:
        return "ok", repr(attrgetter(case.way)(handle)(**case.arguments()))
    except PendingError as error:
        return "waits", str(error)
    except (AccessError, NotFoundError) as error:
        return "denied", str(error)
    except InputError as error:
        return "moot", str(error)


def by_http(api, case):
    if case.door == "host":
        reply = api.send_to(HOST + case.way[0], op=case.way[1], request=case.arguments())
    else:
        reply = api.send_to(case.way, **case.arguments())
    return OVER_HTTP[reply.status_code], reply.text


async def by_mcp(client, case):
    try:
        result = await client.call_tool(case.way, case.arguments())
    except MCPError as error:  # it was turned away before any tool
        return "denied", str(error)
    said = result.content[0].text
    if result.is_error:
        return "denied" if re.search(A_DENIAL, said) else said, said
    return "waits" if result.structured_content.get("status") == "waiting" else "ok", said


def cells(caller):
    doors = {"operator": DOORS[:3], "operator-on-mcp": ["mcp"]}.get(caller, DOORS)
    return {
        (door, act, space): STRICTER.get((caller, act, space), outcome)
        for who, act, *outcomes in ROWS
        for space, outcome in zip(SPACES, outcomes, strict=True)
        for door in doors
        if who == caller and WAYS[act][DOORS.index(door)]
    }


@pytest.mark.anyio
@pytest.mark.parametrize("caller", PASSPORTS)
@pytest.mark.slow
async def test_every_door_gives_a_caller_what_the_table_says(caller, config):
    config.write_text(config.read_text() + '[spaces.crisis]\nreplication = ["archive"]\n')
    name, expected, found = caller.partition("-")[0], cells(caller), {}
    with Doxa() as operator, served(operator, failures=1000) as url:
        earlier = operator.passports.issue(name, **{} if name == "operator" else EVERYWHERE)
        author = operator.with_passport(earlier.token)
        cases = {cell: Case(operator, author, *cell) for cell in expected}
        token = operator.passports.issue(name, **PASSPORTS[caller]).token
        handle, before = operator.with_passport(token), holdings(operator)
        async with connect_over_http(url, token) as client:
            if caller == "revoked":
                operator.passports.revoke(name)
            with Api(url, token) as api:
                for cell, case in cases.items():
                    if case.door == "mcp":
                        found[cell], said = await by_mcp(client, case)
                    elif case.door == "library":
                        found[cell], said = by_library(handle, case)
                    else:
                        found[cell], said = by_http(api, case)
                    after = holdings(operator)
                    assert (after - before, before - after) == case.effect(found[cell]), (
                        cell,
                        said,
                    )
                    if case.capability in ("read", "cache", "index"):
                        assert (case.text in said) == (found[cell] == "ok"), (cell, said)
                    before = after
        assert found == expected != {}
        assert len(operator.approvals.waiting()) == list(found.values()).count("waits")
