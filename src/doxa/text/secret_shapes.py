"""Secrets that their shape gives away: issued tokens, private keys, URLs and card numbers.

Every pattern starts at a boundary or is bounded, so that hostile text costs linear time.
"""

import re
from collections.abc import Callable, Iterator

from doxa.text.secret_hints import Hint
from doxa.text.secret_values import is_placeholder

Span = tuple[int, int, str]
# A search of the lowered text that must succeed first, and the finder itself.
Finder = tuple[Hint, Callable[[str], Iterator[Span]]]

_ISSUED = re.compile(
    r"""(?:(?<![\w-])|(?<=\\[nt])|(?<=^-)|(?<=\n-))(?:
      (?P<key>
        sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,} | sk-[A-Za-z0-9]{20}[\w-]*
      | [sr]k_(?:live|test)_\w{10,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,}
      | (?:gsk_|xai-|pplx-|r8_|lin_api_)[A-Za-z0-9]{30,} | SG\.[\w-]{16,64}\.[\w-]{16,}
      )
    | (?P<private>AGE-SECRET-KEY-1[A-Z0-9]{50,})
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
    | (?:xox[abeprs]|xapp)-[0-9][\w-]{9,} | ya29\.[\w.-]{20,}[\w-] | pypi-AgE[\w-]{30,}
    | (?:hf_|npm_|whsec_|shpat_|dop_v1_)[A-Za-z0-9]{30,} | hvs\.[\w-]{24,}
    | GOCSPX-[\w-]{20,} | dckr_pat_[\w-]{20,}
    | eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}(?<!\.)
    | https://hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/\w{16,}
    | https://discord(?:app)?\.com/api/webhooks/\d{1,24}/[\w-]{30,}
    )""",
    re.VERBOSE | re.ASCII,
)

_PEM_EDGE = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?")
# What follows a header whose end was cut off: fields, lines of base64, and a last short line.
_PEM_BODY = re.compile(
    r"""(?:(?:[\s>"',]|\\[nr])*+
           (?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|[A-Za-z0-9+/=]{16,}))*+
        (?:(?:\r?\n|\\n)[ \t]*+[A-Za-z0-9+/=]++(?=$|[\r\n"'\\…]|\.\.\.))?""",
    re.VERBOSE,
)
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/=]{16}")

# A password may hold a bare @, so it runs to the last one before the path.
_URL_PASSWORD = re.compile(
    r"://[^\s:/\"'<>\[]{0,256}+:(?!\d{1,5}(?:[/?#,]))"
    r"([^\s/\"<>]+(?=@[\w\[$<{])|(?:(?!://)[^\s@\"<>])++(?=@\w))"
)
_URL_TOKEN = re.compile(r"://(?=[\w-]{0,256}\d)([\w-]{20,}+):?@")

_CARD = re.compile(
    r"(?<![\w.+/-])(?:\d{13,19}|\d{4}([ -])\d{6}\1\d{4,5}|\d{4}([ -])\d{4}\2\d{4}\2\d{3,4})"
    r"(?![\w-]|\.\d)",
    re.ASCII,
)
_USUAL_CARD = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")
_CARD_WORD = re.compile(r"(?i)card|visa|amex|maestro|\bcc\b|\bpan\b")
_ID_WORD = re.compile(
    r"(?:(?i:(?<![a-z])(?:ids?|order|trace|span|ref|invoice|tracking|seed|serial|imei))|Id)"
    r"(?i: number| no| is)?\W{0,4}$"
)


def _issued(text: str) -> Iterator[Span]:
    for found in _ISSUED.finditer(text):
        yield (
            *found.span(),
            {"key": "API key", "private": "private key"}.get(found.lastgroup or "", "token"),
        )


def _private_keys(text: str) -> Iterator[Span]:
    edges = list(_PEM_EDGE.finditer(text))
    for edge, following in zip(edges, [*edges[1:], None], strict=False):
        if edge[1] == "END":
            continue
        limit = following.start() if following else len(text)
        body = _PEM_BODY.match(text, edge.end(), limit)
        end = body.end() if body else edge.end()
        closed = following and following[1] == "END"
        if following and closed and (end > edge.end() or _is_key(text[end:limit])):
            yield edge.start(), following.end(), "private key"
        elif end > edge.end():
            yield edge.start(), end, "private key"


def _is_key(between: str) -> bool:
    """Whether this is key material, and not a sentence about the two markers."""
    return "\n" in between or len(between.split()) == 1 or bool(_BASE64_LINE.search(between))


def _urls(text: str) -> Iterator[Span]:
    for pattern, kind in ((_URL_PASSWORD, "password"), (_URL_TOKEN, "token")):
        for found in pattern.finditer(text):
            if not is_placeholder(found[1]):
                yield *found.span(1), kind


def _cards(text: str) -> Iterator[Span]:
    position = 0
    while found := _CARD.search(text, position):
        position = found.start() + 4  # the number may begin at the next group
        digits = found[0].replace(" ", "").replace("-", "")
        if digits[0] not in "23456" or not _luhn(digits):
            continue
        # One long id in ten passes the check digit, so the issuer and the words before count too.
        before = text[max(0, found.start() - 40) : found.start()]
        is_id = digits == found[0] and _ID_WORD.search(before)
        if _CARD_WORD.search(before) or (_USUAL_CARD.fullmatch(digits) and not is_id):
            yield *found.span(), "card number"
            position = found.end()


def _luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(str.maketrans("123456789", "246813579"))
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


FINDERS: tuple[Finder, ...] = (
    (Hint.ISSUED, _issued),
    (Hint.PRIVATE_KEY, _private_keys),
    (Hint.URL, _urls),
    (Hint.CARD, _cards),
)
