"""Spreadsheets, Word documents, PDFs and web pages, converted to formats that Doxa reads."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, time
from pathlib import PurePosixPath

from doxa.core.encoding import decode
from doxa.core.errors import InputError
from doxa.formats.base import Source

MAX_SIZE = 100_000_000  # bytes, since each is read whole
MAX_PAGE = 20_000_000  # bytes of HTML
ENDINGS = {".xlsx", ".xlsm", ".docx", ".pdf", ".html", ".htm"}

_NOT_TEXT = "script", "style", "head", "nav", "footer", "noscript", "template", "svg", "img", "form"

Converter = Callable[[Source, bytes], Iterator[Source]]


def converted(source: Source) -> list[Source]:
    """A source for each sheet, or one for a document. Any other file comes back as it is."""
    try:
        with source.open() as stream:
            start = stream.read(1024)
            if not (convert := _converter(source, start)):
                return [source]
            limit = MAX_PAGE if convert is _web_page else MAX_SIZE
            if source.size > limit:
                raise InputError(f"It is over the limit of {limit // 10**6} MB for its kind.")
            data = start + stream.read()
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror}. Check the path.") from None
    try:
        found = list(convert(source, data))
    except ImportError:
        raise InputError(
            "Spreadsheets, Word documents, PDFs and web pages need the extra `documents`. "
            'In a checkout: pip install ".[documents]"'
        ) from None
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"It is damaged, or locked by a password: {error!r:.200}.") from error
    if not found:
        raise InputError("It holds no text. If it is a scan, run text recognition on it first.")
    return found


def _converter(source: Source, start: bytes) -> Converter | None:
    ending = PurePosixPath(source.name.lower()).suffix
    if start.startswith(b"%PDF-"):
        return _pdf
    if start.startswith(b"PK\3\4"):  # other archives have been unpacked by now
        return {".xlsx": _workbook, ".xlsm": _workbook, ".docx": _word}.get(ending, _other_office)
    opens_html = re.match(rb"\W*<(?:!doctype html|html)", start, re.IGNORECASE)
    return _web_page if ending in (".html", ".htm") or (opens_html and not ending) else None


def _other_office(source: Source, _data: bytes) -> Iterator[Source]:
    raise InputError("It is an Office document of another kind. Save it as .docx, .xlsx or PDF.")


def _workbook(source: Source, data: bytes) -> Iterator[Source]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # programs often state them wrongly
        rows = io.StringIO()
        csv.writer(rows).writerows(map(_cell, row) for row in sheet.iter_rows(values_only=True))
        name = f"{source.name}/{sheet.title}" if len(sheets) > 1 else source.name
        named = replace(source, name=name, identity=f"{source.identity}/{sheet.title}")
        yield from _as_text(named, rows.getvalue(), "table")


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return (value.date() if value.time() == time.min else value).isoformat()
    return "" if value is None else str(value)


def _word(source: Source, data: bytes) -> Iterator[Source]:
    import mammoth  # type: ignore[import-untyped]

    no_images = mammoth.images.img_element(lambda _: {})
    page = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_images).value
    return _as_markdown(source, page)


def _web_page(source: Source, data: bytes) -> Iterator[Source]:
    return _as_markdown(source, decode(data, source.encoding))


def _as_markdown(source: Source, page: str) -> Iterator[Source]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(page, "html.parser")
    for each in soup.find_all([*_NOT_TEXT, "del", "s", "strike"]):
        each.decompose()
    text = MarkdownConverter(
        heading_style="atx",
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
    ).convert_soup(soup)
    return _as_text(source, text, "markdown")


def _pdf(source: Source, data: bytes) -> Iterator[Source]:
    from pypdf import PdfReader

    pages = (page.extract_text().strip() for page in PdfReader(io.BytesIO(data)).pages)
    numberless = (re.sub(r"(?:\A|\n)\d{1,4}\Z", "", page) for page in pages)
    return _as_text(source, "\n".join(numberless), "text")


def _as_text(source: Source, text: str, name: str) -> Iterator[Source]:
    if any(map(str.isalnum, text)):
        data = text.encode(errors="replace")
        size, opened = len(data), lambda: io.BytesIO(data)
        yield replace(source, size=size, open=opened, encoding="utf-8", path=None, format=name)
