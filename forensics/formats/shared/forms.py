"""Tells prose from the forms that programs write."""

import re

_SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:-]*(?:\s|$)")
_OPENING_TAG = re.compile(r"\s*<([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>")
_MACHINES_FORM = re.compile(r"\s*(?:\[\s*)?\{\s*[\"}]|\s*<[A-Za-z][\w:.-]*[\s/>]")


def is_slash_command(text: str) -> bool:
    return _SLASH_COMMAND.match(text) is not None


def has_machines_form(text: str) -> bool:
    """Whether it opens as a JSON object or a tag does."""
    return _MACHINES_FORM.match(text) is not None


def after_leading_tags(text: str) -> str | None:
    """The prose that follows one or more `<tag>…</tag>` blocks; None if the text has another form."""
    position = 0
    while opening := _OPENING_TAG.match(text, position):
        closing = f"</{opening[1]}>"
        if (end := text.find(closing, opening.end())) < 0:
            return None
        position = end + len(closing)
    rest = text[position:].strip() if position else ""
    return rest if rest and not has_machines_form(rest) else None
