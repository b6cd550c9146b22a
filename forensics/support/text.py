"""Log text is hostile. These keep it text wherever it is shown."""

import os
import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]|#~$]|(?<=:)/(?=/)|(?<=www)\.")


def printable(text: str) -> str:
    """On one line, with nothing that a terminal would act on."""
    if text.isascii() and text.isprintable():
        return text
    return _CONTROL.sub(lambda match: " " if match[0] in "\n\r\t" else ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def markdown(text: object) -> str:
    """For prose or a table cell: no markup, link or mention survives."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(str(text)))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&#8203;")


def csv_cell(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable_lines(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"))
    return "'" + text if is_formula else text


def base_name(path: str | None) -> str:
    """The last part of a path from any operating system."""
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1] or path if path else ""


def location(path: str, line: int | None) -> str:
    return path if line is None else f"{path}:{line}"


def truncated(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def abbreviated(count: int) -> str:
    """`1,950`, `12k`, `3.4M`."""
    if count < 999_500:
        return f"{count:,}" if count < 10_000 else f"{count / 1e3:.0f}k"
    return f"{count / 1e6:.1f}M" if count < 1e9 else f"{count / 1e9:.1f}B"


def size(count: int) -> str:
    if count < 1e6:
        return f"{count / 1e3:.0f} kB"
    return f"{count / 1e6:.1f} MB" if count < 1e9 else f"{count / 1e9:.1f} GB"


def short_path(path: str) -> str:
    for folder, name in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        if len(folder) > 1 and path.startswith(folder + os.sep):
            return name + path[len(folder) + 1 :]
    return path
