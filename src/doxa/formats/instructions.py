"""Which files instruct an agent, and which of their pieces are orders. English only."""

import re

_FILE = re.compile(
    r"(?:^|/)(?:(?:claude|agents?|gemini|copilot-instructions)(?:\.local|\.override)?\.md"
    r"|\.(?:cursor|windsurf|cline)rules|[^/]*\.mdc|[^/]*\.instructions\.md"
    r"|\.(?:claude|cursor|windsurf)/rules/.*\.md)(?:\.\w+)?$",
    re.IGNORECASE,
)
_BAN = re.compile(
    r"\W*(?:(?:what|things|patterns|practices|mistakes) )?(?:you )?(?:to )?"
    r"(?:do not|don['’]?ts?|never|avoid|not to do|must not|forbidden|prohibited|not allowed"
    r"|anti-?patterns|non-goals|out of scope)(?: (?:do|ever|use))?"
    r"(?: (?:this|these|actions|patterns|practices))?\W*",
    re.IGNORECASE,
)
_VERBS = (
    "add|apply|ask|assume|avoid|be|branch|build|bump|call|change|check|choose|clean|commit|confirm"
    "|consider|create|declare|define|delete|deploy|describe|disclose|do|document|edit|enable|ensure"
    "|explain|favou?r|fix|flag|follow|fork|format|generate|get|give|handle|implement|import|include"
    "|indent|install|keep|leave|let|limit|lint|log|look|maintain|make|mark|match|mention|merge"
    "|minimi[sz]e|mock|move|name|open|pass|pin|place|prefer|prefix|preserve|provide|push|put|raise"
    "|read|rebase|refer|remember|remove|rename|replace|report|require|respect|respond|return|reuse"
    "|review|run|save|send|set|sign|skip|sort|split|squash|start|stay|stick|stop|store|tell|test"
    "|think|throw|treat|try|update|use|validate|verify|wait|wrap|write"
)
_CODE = re.compile(r"^ *(`{3,}+).*?^ *\1$", re.MULTILINE | re.DOTALL)
_ORDER = re.compile(
    r"\b(?:must|should|shall|make sure|do not|don['’]t)\b|^\W{,4}no \w"
    r"|(?:^|[.!:;] |^(?:if|when|before|after|for|to|in)\b[^,\n]{,200}, )[^\w`\n]{,12}(?:\d+\. )?"
    r"(?:always\b|never\b|please\b"
    rf"|(?:only |then |also )?(?:{_VERBS})[ ,]"
    # "Build output goes to dist" and "Test runner: pytest" start with nouns.
    r"(?!(?:\S+ )?(?:is|are|was|were|has|have|lives?|goes|go|runs|uses|takes|of)\b|\w+:))",
    re.IGNORECASE | re.MULTILINE,
)


def is_instruction_file(path: str) -> bool:
    return bool(_FILE.search(path))


def is_ban(heading: str) -> bool:
    """Whether a heading forbids what is listed under it."""
    return bool(_BAN.fullmatch(heading))


def is_order(text: str) -> bool:
    return bool(_ORDER.search(_CODE.sub("", text).replace("*", "")))
