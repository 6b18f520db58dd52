"""Files in the encodings, layouts and folders that people have them in."""

import sys
import textwrap
import zipfile
from pathlib import Path

import openpyxl
import pytest

from doxa import InputError
from tests.imports.importing import counts, current, write
from tests.support import doxa, doxa_json, repository

SAMPLES = {
    "cp1251": "Резервные копии хранятся в северном хранилище, и проверяет их Анна каждую неделю",
    "shift_jis": "バックアップは北のバケットに保存され、毎週金曜日に確認します",
    "gbk": "备份保存在北方的存储桶中，每个星期五由运维团队检查一次",
    "cp1252": "Die Sicherung läuft täglich, und für die Prüfung ist Jürgen zuständig",
}


@pytest.mark.parametrize("encoding", SAMPLES)
def test_an_encoding_is_guessed_and_the_guess_is_reported(plain, encoding):
    done = plain.import_files(write("notes.txt", f"{SAMPLES[encoding]}\r\n", encoding))
    assert current(plain) == {SAMPLES[encoding]}
    assert "encoding" in str(done.notices)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_needs_no_guess(plain, encoding):
    done = plain.import_files(write("a.csv", f"text\n{SAMPLES['cp1251']}\n", encoding))
    assert (current(plain), "encoding" in str(done.notices)) == ({SAMPLES["cp1251"]}, False)


@pytest.mark.parametrize("command", [("import",), ("learn", "--file")])
def test_a_named_encoding_overrides_the_guess(command):
    write("a.txt", "Łódź ma port\n", "iso8859-2")
    assert doxa(*command, "a.txt", "--encoding", "iso8859-2").returncode == 0
    assert doxa_json("list")["memories"][0]["text"] == "Łódź ma port"
    refused = doxa(*command, "a.txt", "--encoding", "klingon")
    assert (refused.returncode != 0, "klingon" in refused.err) == (True, True)


def test_one_stray_byte_does_not_spoil_the_rest_of_a_persona(plain):
    text = "name: Zoë\naxioms:\n  - Sei höflich zu Jürgen\n  - Grüße zuerst\n  - It".encode()
    Path("persona.yaml").write_bytes(text + b"\x92s fine\n")
    shown = {each.text for each in plain.constitution.load("persona.yaml").axioms}
    assert {"Sei höflich zu Jürgen", "Grüße zuerst"} <= shown


@pytest.mark.parametrize(("width", "end"), [(72, "\n"), (56, "\r\n")])
def test_a_hard_wrapped_paragraph_stays_whole(plain, width, end):
    paragraphs = [
        "After the outage last spring the whole team talked it over and agreed that we should not "
        "deploy on Fridays, because nobody is around on the weekend to look after it.",
        "The backups are copied to the north bucket every night and are never restored by hand "
        "unless the person who is on call has asked for it.",
    ]
    text = "\n\n".join(textwrap.fill(each, width) for each in paragraphs)
    plain.import_files(write("notes.txt", text.replace("\n", end)))
    assert current(plain) == set(paragraphs)


def test_ignored_trashed_and_excluded_files_are_skipped_and_counted(tmp_path):
    folder = repository(tmp_path / "vault")
    write(folder / ".gitignore", "build/\n*.draft.md\n!kept.draft.md\n")
    write(folder / "deep/.gitignore", "/private.md\n")
    left_out = "build/a.md", "b.draft.md", ".trash/c.md", ".obsidian/d.md", "deep/private.md"
    for name in (*left_out, "old/e.md"):
        write(folder / name, "- The lift is old\n")
    write(folder / "kept.draft.md", "- Lunch is free\n")
    write(folder / "private.md", "- The pump is new\n")
    done = doxa_json("import", folder, "--exclude", "old/")
    assert {each["text"] for each in doxa_json("list")["memories"]} == {
        "Lunch is free",
        "The pump is new",
    }
    assert done["ignored"] >= 6


@pytest.mark.parametrize(
    ("name", "text", "query", "answer"),
    [
        ("The Salt Road.md", "---\nauthor: Imre Vass\n---\n", "Who wrote The Salt Road?", "Imre"),
        (
            "Kettle.md",
            "---\r\nprice: 30 euros\r\nshop: Dunvia\r\n---\r\n",
            "kettle price",
            "30 euros",
        ),
    ],
)
def test_a_note_that_is_only_front_matter_is_found_by_its_name(plain, name, text, query, answer):
    plain.import_files(write(name, text))
    assert answer in plain.recall(query)[0].text


def test_two_blocks_of_front_matter_are_merged_and_logseqs_properties_dropped(plain):
    text = "---\ntags: [ops]\n---\n---\ntags: [food]\n---\n- Lunch is free\n  collapsed:: true\n"
    plain.import_files(write("a.md", text + "  id:: 64f1c2aa-0000-4000-8000-000000000000\n"))
    [found] = plain.memories().memories
    assert (found.text, set(found.tags)) == ("Lunch is free", {"ops", "food"})


def workbook():
    book = openpyxl.Workbook()
    for row in (("customer", "note"), ("Acme", "Lunch is free"), ("Borvia", "The lift is old")):
        book.active.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def word_document():
    body = "".join(
        f"<w:p><w:r><w:t>{t}</w:t></w:r></w:p>" for t in ("Lunch is free", "The lift is old")
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile("a.docx", "w") as file:
        file.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>',
        )
        file.writestr("[Content_Types].xml", "<Types/>")
    return "a.docx"


def pdf():
    page = "BT /F 12 Tf 50 700 Td (Lunch is free) Tj 0 -40 Td (The lift is old) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
    ]
    text, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n"
    return write("a.pdf", text + table + trailer)


def web_page():
    items = "<li>Lunch is free</li><li>The lift is old</li><li><del>The pump is new</del></li>"
    return write("a.html", f"<html><script>var a</script><nav>Home</nav><ul>{items}</ul></html>")


@pytest.mark.parametrize("make", [workbook, word_document, pdf, web_page])
def test_documents_are_read_through_their_libraries(plain, make):
    plain.import_files(make())
    lines = {line for text in current(plain) for line in text.splitlines() if line}
    assert lines == {"Lunch is free", "The lift is old"}


@pytest.mark.parametrize(("make", "library"), [(workbook, "openpyxl"), (pdf, "pypdf")])
def test_without_its_library_a_document_is_refused_with_the_extras_name(
    plain, monkeypatch, make, library
):
    file = make()
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=r"\.\[documents]"):
        plain.import_files(file)


@pytest.mark.parametrize("make", [workbook, pdf])
def test_a_damaged_document_is_reported_and_nothing_is_stored(plain, make):
    file = Path(make())
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(InputError, match=file.name):
        plain.import_files(file)
    assert not current(plain)


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_a_dry_run_into_an_empty_store_counts_what_the_real_run_does(real, name):
    real_file = write(name, "- Lunch is free\n- The lift is old\n")
    assert counts(real.import_files(real_file, dry_run=True)) == {"added": 2}
    assert not current(real)


@pytest.mark.parametrize("command", [("learn", "--file", "huge"), ("list",)])
def test_a_huge_line_or_config_file_is_refused(command):
    with Path("huge").open("wb") as file:
        file.write(b"a" * 4096)
        file.truncate(3 * 10**9)  # sparse, so it takes no room
    refused = doxa(*command, **({} if "huge" in command else {"DOXA_CONFIG": "huge"}))
    assert (refused.returncode != 0, "huge" in refused.err) == (True, True)


def test_an_office_document_of_another_kind_is_refused_as_one(plain):
    with zipfile.ZipFile("slides.pptx", "w") as file:
        file.writestr("[Content_Types].xml", "<Types/>")
        file.writestr("ppt/presentation.xml", "<p/>")
    with pytest.raises(InputError, match="Office document of another kind"):
        plain.import_files("slides.pptx")
