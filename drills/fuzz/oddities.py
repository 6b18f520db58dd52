"""Values that a reader's author may not have had in mind."""

from random import Random

NUMBERS = (
    "0", "-1", "-0.0", "0.5", "1e-320", "1e6", "1e308", "1e999", "nan", "inf", "NaN", "-Infinity",
    "1000000000", "2147483648", "9223372036854775808", "9" * 30, "9" * 5000, "0x" + "f" * 5000,
)  # fmt: skip
DATES = (
    "0001-01-01", "0001-01-01T00:00:00+23:59", "9999-12-31", "9999-12-31T23:59:59-23:59",
    "1000-01-01T00:00:00Z", "8999-12-31T23:59:59Z", "1969-12-31T23:59:59Z", "2025-02-30",
    "2025-03-01T09:00:00", "2025-03-01T09:00:00+00:00:01.5", "1 March 2025 09:00 +9900",
    "03/04/2025", "31/12/9999", "01-02-03", "9999999999999999999", "23:59:60", "December 9999",
    "9999 years ago", "in 99999999999 days", "the last 0 weeks", "29 February",
)  # fmt: skip
CHARACTERS = (
    "\0", "\ud800", "\udc80", "\ufeff", "\ufffd", "\u200b", "\u202e", "\u2028", "\x85", "\xa0",
    "\x1a", "\x1b[2J", "\x1c", "\x0c", "\r", "\n", "\t", " ", "²", "٣", "①", "İ", "ı", "ſ", "ß",
    "\u212a", "e\u0301", "\ufdfa", "東京", "🏺", "\\ud800", "\\u0000", "\\", '"', "'", "%s", "{0}",
)  # fmt: skip
SYNTAX = (
    "null", "true", "false", '""', '" "', "[]", "{}", "[null]", "[[]]", "[{}]", '{"": {}}',
    '["a", 1]', "~", "*role", "&a [*a]", "!!set {}", "? [a]", "<<: 1", "{<<: {name: a}}", "|",
    "---", "```", "<!--", "-->", "/*", "//", "#", ",", ";", "=1+1", "../a", "$before", "a..b",
)  # fmt: skip
RUNS = (
    " ", "\t", "\n", " \n", "\r", "a", "A", "1", "a ", "Aa ", "1 ", "1.", "1,", "1-", "a.", "a_",
    "a-", "a/", "a:", "a=", "a@", "aA", "-", "- ", "#", "# ", "*", "*a", "_", "`", "``` ", ">",
    "<", "<a", "<a>", "<!--", "[", "[a](", "![", "(", "{", "|", "|-", '"', "'", "\\", "&", ".",
    ",", ";", "/*", "//", "東", "\u0301", "\ue200", "not ", "and ", "if ", "last ", "May ",
    "superseded by ", "password ", "http://",
)  # fmt: skip


def scalar(random: Random) -> str:
    return random.choice(random.choice((NUMBERS, DATES, CHARACTERS, SYNTAX)))


def run_of(random: Random, unit: str | None = None) -> str:
    """At the longest, quadratic time is far past the cap and linear time is far below it."""
    unit = unit or random.choice(RUNS)
    return unit * (random.choice((300, 2_100, 19_000, 100_000)) // len(unit) + 1)


def nest(random: Random) -> str:
    opener, closer = random.choice((("[", "]"), ('{"not":', "}"), ("{a=", "}"), ("{a: ", "}")))
    depth = random.choice((9, 33, 99, 400, 5_000))
    return f"{opener * depth}1{closer * depth}"
