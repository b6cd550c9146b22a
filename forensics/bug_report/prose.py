"""Puts a description where a rule's sentence has a stand-in: "a Bash command", "a message of 45 characters"."""

import re

from forensics.model.events import SHORT_TEXT
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import STAND_IN, Redactor
from forensics.redaction.tables import origin_of
from forensics.store.warehouse import Warehouse
from forensics.support.text import counted

_TOOLS = """
SELECT name, if(bool_or(status = 'run'), 'run', NULL) AS effect
FROM events
WHERE kind = 'tool_called' AND name IS NOT NULL
GROUP BY name
"""
_TEXTS = """
SELECT text, kind, starts_with(kind, 'message_') AS is_message, max(length(coalesce(full_text, text))) AS characters
FROM events
WHERE text IS NOT NULL AND kind <> 'reply' AND NOT starts_with(kind, 'tool_')
GROUP BY text, kind
ORDER BY is_message
"""
_QUOTED_CHARACTERS = 90  # as in the macro `quoted`
_CUT_STAND_IN = re.compile(r"\b(?:te?x?t?|id?)(?:-\d*)?…$")
_WANTS_AN_OBJECT = re.compile(r"(?:^|[.:]|\b(?:with|on|of|to|by|as|from|behind|sent|said|is|was))\s*$")
_DETERMINER = re.compile(r"(?:\b(?:[Tt]he|[Aa]n?)|'s) $")


class Paraphraser:
    def __init__(self, private: Warehouse, disclosure: Disclosure) -> None:
        """`private` holds the session as it was, and `disclosure` has made the sentences' stand-ins."""
        self._disclosure = disclosure
        self._tools = {disclosure.text(row["name"]): row["effect"] for row in private.select(_TOOLS)}
        self._texts = {
            disclosure.text(row["text"], origin_of(row["kind"]))[:_QUOTED_CHARACTERS].replace("\n", " "): row
            for row in private.select(_TEXTS)
        }
        tools = "|".join(map(re.escape, self._tools)) or "(?!)"
        self._private = re.compile(rf'(?:(?<!\w)(?<!background )({tools}) )?"([^"]*)"|{STAND_IN.pattern}')

    def prose(self, sentence: str) -> str:
        if not isinstance(self._disclosure, Redactor):
            return sentence
        described = re.sub(r" +(?=[ ,.])", "", self._private.sub(self._described, sentence))
        is_left_open = sentence.endswith('"') and sentence[0].isupper() and not described.endswith('"')
        return described.replace(" call was called", " call was made") + "." * is_left_open

    def call(self, tool: str | None, effect: str | None) -> str:
        """`tool` is its real name."""
        return _call(self._disclosure.text(tool or ""), effect)

    def name(self, name: str | None) -> str | None:
        """None if it is private."""
        return name if name and self._disclosure.word(name) == name else None

    def _described(self, match: re.Match[str]) -> str:
        before, tool, quote = match.string[: match.start()], match[1], match[2]
        if tool:
            words = _call(tool, self._tools[tool])
        elif quote is not None:
            words = self._quote(quote, before)
        elif match[0] in self._tools:
            words = "tool" if match.string.startswith(" call", match.end()) else "a tool"
        else:
            words = "" if _DETERMINER.search(before) else "one that is not named here"
        opens_a_sentence = before.endswith(". ") or (not before and match.string.endswith("."))
        return capitalised(words) if opens_a_sentence else words

    def _quote(self, quote: str, before: str) -> str:
        text = self._texts.get(quote.removesuffix("…"))
        if not STAND_IN.search(quote):
            return f'"{_CUT_STAND_IN.sub("…", quote)}"'
        if text and text["is_message"] and _WANTS_AN_OBJECT.search(before):
            return f"a message of {counted(text['characters'], 'character')}"
        own_words = re.sub(r"…(?:\s*…)+", "…", _CUT_STAND_IN.sub("…", STAND_IN.sub("…", quote)))
        if re.search(r"\w", own_words.removeprefix("<tag>")):
            return f'"{own_words}"'
        if not _WANTS_AN_OBJECT.search(before):
            return ""  # a name, as in `the subagent "Audit"`
        if not text:
            return "a text that is not quoted here"
        return f"a text of {'at least ' * (text['characters'] == SHORT_TEXT)}{counted(text['characters'], 'character')}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def _call(tool: str, effect: str | None) -> str:
    is_command = effect == "run"
    if not tool or STAND_IN.search(tool):
        return "a shell command" if is_command else "a tool call"
    noun = "command" if is_command and "command" not in tool else "call"
    return f"{'an' if tool[0].lower() in 'aeiou' else 'a'} {tool} {noun}"
