import json
import os
import subprocess
import sys
import tomllib

import pytest
import typer

from doxa import Settings
from doxa.doors.cli import app
from tests.support import DOXA, doxa, doxa_json, ledger_file, raw, repository, request_of


def test_the_main_job(english, key_file, tmp_path):
    shop = repository(tmp_path / "shop")
    first = doxa(
        "learn", "The API runs on port 8080", "--tag", "ops", "--attribute", "a=b=c", cwd=shop
    )
    assert "to project shop-" in first.out
    assert str(key_file) in first.err

    [hit] = doxa_json("recall", "which port?", "--tag", "ops", cwd=shop)["hits"]
    assert (hit["status"], hit["attributes"], hit["branch"]) == ("active", {"a": "b=c"}, "main")
    assert "meaning = " in doxa("recall", "which port?", "--explain", cwd=shop).out
    assert (
        doxa_json("ask", "Which port does the API use?", cwd=shop)["citations"][0]["id"]
        == hit["id"]
    )
    assert "I don't know" in doxa("ask", "Who won the election?", cwd=shop).out

    assert doxa_json("list")["total"] == 0
    assert doxa_json("list", "--all-projects")["total"] == 1
    assert doxa_json("move", hit["id"], "--global")["project"] is None
    assert "The API runs on port 8080" in doxa("get", hit["id"]).out

    assert "--yes" in doxa("forget", hit["id"]).err
    assert doxa_json("get", hit["id"])["status"] == "active"
    assert doxa_json("forget", hit["id"], "--yes")["scrub_pending"] is False
    assert doxa_json("verify")["ok"]


def test_import_reports_its_counts_and_bad_lines(tmp_path):
    chat = tmp_path / "chat.jsonl"
    chat.write_text('{"speaker": "Ana", "text": "Hello", "ref": "a1"}\n{"speaker": "Bo", "te\n')
    assert doxa("import", chat, "--project", "p").out.splitlines()[:3] == [
        "Skipped chat.jsonl, line 2: It is not JSON: it is cut short.",
        "Read 1 file (1 chat).",
        "Added 1 to project p; 0 already known, 0 in conflict, 1 skipped.",
    ]
    assert doxa_json("import", chat, "--project", "p")["known"] == 1
    assert doxa_json("projects") == {"projects": [{"name": "p", "memories": 1}]}


@pytest.mark.slow
def test_the_stores_options_go_before_or_after_the_command(tmp_path):
    doxa("--home", tmp_path / "other", "learn", "-", "--persona", "work", stdin=b"From a pipe\n")
    found = doxa_json("--persona", "work", "list", "--home", tmp_path / "other")
    assert found["memories"][0]["text"] == "From a pipe"
    assert doxa_json("personas", "--home", tmp_path / "other") == {"personas": ["work"]}


@pytest.mark.slow
def test_each_kind_of_error_has_its_exit_code_and_one_json_object(home, key_file):
    def fails(*arguments):
        done = doxa(*arguments, "--json")
        return done.returncode, json.loads(done.out).get("error")

    doxa("learn", "Hello")
    assert fails("learn", "   ") == (2, "InputError")
    assert fails("recall", "x", "--limit", "many") == (2, "InputError")
    assert fails("recall", "x", "--global", "--project", "p") == (2, "InputError")
    assert fails("get", "nope") == (3, "NotFoundError")
    with raw(ledger_file(home)) as db:
        db.execute("DELETE FROM events WHERE position = 2")
    assert fails("verify") == (5, None)
    assert fails("learn", "More") == (5, "IntegrityError")
    assert doxa_json("verify", "--accept")["ok"]
    key_file.unlink()
    assert fails("recall", "x") == (4, "KeyringError")
    assert doxa_json("verify", "--without-key")["ok"]


@pytest.mark.usefixtures("backend")
@pytest.mark.slow
def test_a_console_that_lacks_a_character_does_not_crash_and_json_is_exact():
    narrow = {"PYTHONIOENCODING": "cp1252"}
    doxa("learn", "Łódź ✓ 倉庫", **narrow)
    assert r"\u5009" in doxa("recall", "倉庫", **narrow).out
    assert doxa_json("recall", "倉庫", **narrow)["hits"][0]["text"] == "Łódź ✓ 倉庫"


def test_stored_text_cannot_drive_the_terminal():
    nasty = "alarm \x1b[2J\x1b]0;title\x07 [bold]plain[/bold] \u202eevil"
    learned = doxa_json("learn", nasty, "--tag", "\x1b[31m", "--ref", "a\nforged: line")
    for arguments in (["recall", "alarm"], ["list"], ["get", learned["id"]]):
        shown = doxa(*arguments).out
        assert not {"\x1b", "\x07", "\u202e"} & set(shown)
        assert "[bold]plain[/bold]" in shown
        assert "\nforged" not in shown


@pytest.mark.parametrize("at_terminal", [False, True])
@pytest.mark.slow
def test_no_command_lets_a_memory_drive_the_terminal(plain, capsys, monkeypatch, at_terminal):
    nasty = "alarm \x1b[2J\x9b\x07\r\u202e **bold** <script>"
    ana = plain.as_agent("ana")
    ana.note(f"Remember: never ring the {nasty}", broadcast=True)
    question = ana.learn(f"Is the {nasty} on?", kind="question")
    first = ana.learn(nasty, answers=question.id, attributes={"a": nasty}).id
    second = plain.as_agent("bo").learn(f"No {nasty}", contradicts=first).id
    plain.learn(f"Heed the {nasty}", kind="axiom", depends_on=first)
    plain.entries.write("map", {"area": nasty})
    request_of(ana.spaces.promote, first, "community", nasty)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: at_terminal)
    shown = f"""recall alarm, ask alarm, context alarm, list, get {first}, why {first}, disputes,
        contention, brief {question.id}, wake, read-notes, diff --since 2000-01-01, persona show,
        quarantine list, approvals, refute {first} --dry-run, forget {first} --dry-run,
        settle {second} --dry-run, sleep --as ana, learn Quiet --contradicts {first}"""
    exports = [f"export - --format {form}" for form in ("jsonl", "markdown", "csv")]
    for command in exports if at_terminal else shown.split(","):
        assert app(command.split(), standalone_mode=False) == 0, command
        printed = "".join(capsys.readouterr())
        assert "alarm" in printed, command
        assert not set("\x1b\x9b\x07\r\u202e") & set(printed), command


def test_a_key_is_exported_rotated_and_imported(key_file, tmp_path):
    doxa("learn", "Hello")
    assert len(doxa_json("key", "rotate")["generations"]) == 2
    backup = tmp_path / "backup.key"
    doxa_json("key", "export", backup)
    assert doxa("key", "export", backup).returncode == 2
    assert doxa("key", "export").out == backup.read_text()
    key_file.unlink()
    assert len(doxa_json("key", "import", backup)["added"]) == 2
    assert doxa_json("key", "show")["file"] == str(key_file)


@pytest.mark.slow
def test_a_proof_is_checked_with_no_store(tmp_path):
    proof = doxa("prove", doxa_json("learn", "The audit passed")["id"]).stdout
    root = doxa_json("verify")["root"]
    elsewhere = {"DOXA_HOME": str(tmp_path / "none"), "DOXA_KEY_FILE": str(tmp_path / "none")}
    assert (
        "The audit passed" in doxa("check-proof", "-", "--root", root, stdin=proof, **elsewhere).out
    )
    assert not (tmp_path / "none").exists()


def test_the_printed_settings_are_a_config_file():
    assert Settings.load(tomllib.loads(doxa("settings").out)) == Settings.load()


def test_commands_complete():
    shell = {"_DOXA_COMPLETE": "complete_bash", "COMP_WORDS": "doxa rec", "COMP_CWORD": "1"}
    assert doxa(**shell).out.split() == ["recall"]


def test_help_imports_nothing_slow():
    done = doxa("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "mcp", "onnxruntime", "apsw", "cryptography"}


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield f"{prefix}{name}", command


def test_every_command_and_option_has_help_and_every_command_is_in_the_manual(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/reference/cli.md").read_text(encoding="utf-8")
    for name, command in commands(typer.main.get_command(app)):
        assert command.help
        assert all(parameter.help for parameter in command.params), name
        assert f"`doxa {name}" in manual, name


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_at_a_terminal_an_import_shows_progress_and_forget_asks(tmp_path):
    def at_terminal(*arguments, typed=b""):
        screen, terminal = os.openpty()
        os.write(screen, typed)
        streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.DEVNULL}
        subprocess.run([*DOXA, *arguments], env=os.environ | {"TERM": "xterm"}, **streams)
        shown = os.read(screen, 100_000)
        os.close(screen)
        os.close(terminal)
        return shown.decode(errors="replace")

    (tmp_path / "c").write_text('{"text": "Hello"}')
    assert "Importing" in at_terminal("import", tmp_path / "c")
    [stored] = doxa_json("list")["memories"]
    for typed, left in ((b"n\n", 1), (b"y\n", 0)):
        assert "Hello\r\nForget 1 memory" in at_terminal("forget", stored["id"], typed=typed)
        assert doxa_json("list")["total"] == left


def test_checking_a_store_that_is_not_there_is_an_error_and_creates_none(home):
    for command in (["verify"], ["key", "export"]):
        done = doxa(*command)
        assert (done.returncode, "There is no store" in done.err) == (2, True)
    assert not home.exists()


def test_a_rejected_idea_does_not_read_as_advice(plain):
    plain.learn("Use MongoDB for billing", kind="rejected", reason="It has no transactions")
    assert doxa("recall", "billing").out.startswith("[turned down] Use MongoDB")


@pytest.mark.slow
def test_a_dash_is_standard_input_or_output():
    assert doxa_json("import", "-", stdin=b'{"text": "Hello"}')["added"] == 1
    assert "doxa:personal:" in doxa("key", "export", "-").out


@pytest.mark.slow
def test_importing_a_key_mends_a_damaged_key_file(key_file):
    doxa("learn", "The pump is new")
    backup = doxa("key", "export").stdout
    key_file.write_text("scribble")
    assert doxa("key", "import", "-", stdin=backup).returncode == 0
    assert doxa_json("list")["total"] == 1
    assert [file.read_text() for file in key_file.parent.glob("*.damaged-*")] == ["scribble"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.slow
def test_output_that_cannot_be_written_is_a_clear_error():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*DOXA, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1][:29]) == (
        7,
        "doxa: Cannot write the output",
    )


def test_help_lists_every_command_once_with_the_everyday_ones_first():
    shown = doxa("--help").out.partition("Everyday:\n")[2]
    listed = [
        line.split()[0] for line in shown.splitlines() if line.startswith("  ") and line[2] != " "
    ]
    assert (listed[:3], sorted(listed)) == (
        ["learn", "recall", "ask"],
        sorted(typer.main.get_command(app).commands),
    )


@pytest.mark.slow
def test_an_outdated_claim_is_shown_and_amended():
    old = doxa_json("learn", "Logs are kept for 30 days. Never log a card number.")["id"]
    assert "doxa confirm ID" in doxa("learn", "Logs are kept for 90 days.").out
    assert "[outdated: Logs are kept for 30 days.] Never" in doxa("recall", "card number").out
    assert "“Logs are kept for 30 days.” Outdated by" in doxa("get", old).out
    amended = doxa_json("amend", old, "--old", "30", "--new", "90")
    assert (amended["text"], amended["outdated"]) == (
        "Logs are kept for 90 days. Never log a card number.",
        [],
    )


@pytest.mark.slow
def test_beliefs_are_stated_disputed_settled_and_explained():
    old = doxa_json("learn", "The API runs on port 8080")["id"]
    probe = doxa_json("learn", "Probe the API", "--depends-on", old)["id"]
    assert "It is contested" in doxa("learn", "The API runs on port 9090", "--as", "bo").out
    [dispute] = doxa_json("disputes")["disputes"]
    assert doxa("recall", "port").out.count("[contested]") == 2
    assert f"{probe}  [doubted]" in doxa("settle", dispute["memories"][0]["id"]).out
    assert f"{probe}  [unsupported]" in doxa("refute", old, "--dry-run").out
    assert f"Rests on:\n  {old}  [superseded]" in doxa("why", probe).out.replace("\r", "")
    assert doxa_json("confirm", probe)["status"] == "active"
    learned = doxa("learn", "--file", "-", stdin=b"Caching is on\nCaching is off\n").out
    assert "1 added, 0 reinforced, 0 outdated, 1 superseded" in learned
