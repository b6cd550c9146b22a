"""The three tables that readers fill, and the views over them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from forensics.support.resources import QUERIES


class Column(NamedTuple):
    name: str
    type: str
    doc: str


TABLES: dict[str, tuple[str, tuple[Column, ...]]] = {
    "events": (
        "One row for each thing that happened. What the general columns mean depends on `kind`.",
        (
            Column("event_id", "BIGINT", "What `cite` takes. Within one log, a lower id came first."),
            Column("session_id", "VARCHAR", "The session."),
            Column("log_id", "BIGINT", "The log."),
            Column("source_id", "BIGINT", "The file that holds the record."),
            Column("seq", "BIGINT", "The record's position in the log. Events of one record share it."),
            Column("line", "BIGINT", "The record's line; NULL in a database."),
            Column("byte_offset", "BIGINT", "Where that line starts, once the file is expanded and in UTF-8."),
            Column("time", "TIMESTAMP", "UTC; NULL if the record has none. Clocks go backwards: order by `event_id`."),
            Column("record_id", "VARCHAR", "The record's own id."),
            Column("turn", "BIGINT", "The turn's number in the log; NULL between turns."),
            Column("agent", "VARCHAR", "The subagent, by its id or its call's; NULL for the main thread."),
            Column("kind", "VARCHAR", "One of the kinds below."),
            Column("id", "VARCHAR", "The message, call, task or request that it is about."),
            Column("parent", "VARCHAR", "A related id."),
            Column("name", "VARCHAR", "A tool, an author, a model or the like."),
            Column("status", "VARCHAR", "One of a few words."),
            Column("text", "VARCHAR", "Up to 200 characters: 4,000 of a command, and 20,000 of a message."),
            Column("digest", "BIGINT", "A fingerprint of the whole text or input, for testing equality."),
            Column("amount", "DOUBLE", "A count, a code or seconds."),
            Column("context_tokens", "BIGINT", "For a reply: tokens read, cached or not."),
            Column("cached_tokens", "BIGINT", "For a reply: of those, the ones read from the prompt cache."),
            Column("full_text", "VARCHAR", "The whole of a message, a reply or a command, where `text` is cut."),
            Column("pairing", "VARCHAR", "How the record was matched to its message, in the words below."),
            Column("authorship", "VARCHAR", "How a message's author is known, in the words below."),
            Column("logged_id", "VARCHAR", "What this record alone would call the message, where that is not `id`."),
            Column("detail", "VARCHAR", "A further word about it, for the kinds that say so."),
            Column("record_version", "VARCHAR", "The engine's version at this record."),
            Column("stored_row", "VARCHAR", "In a database or an export: the row or the message."),
        ),
    ),
    "logs": (
        "One row for each account of a session: its transcript, a subagent's, a capture, a host's database.",
        (
            Column("log_id", "BIGINT", "Within a session, a lower id is a richer log."),
            Column("session_id", "VARCHAR", "The session."),
            Column("is_primary", "BOOLEAN", "Whether it is the session's richest log."),
            Column("format", "VARCHAR", "The reader's name."),
            Column("engine", "VARCHAR", "The program whose engine it is."),
            Column("version", "VARCHAR", "The engine's latest version in the log."),
            Column("host", "VARCHAR", "The program that drove the engine, where known."),
            Column("project", "VARCHAR", "The working folder."),
            Column("entrypoint", "VARCHAR", "How the engine was started, in its own words."),
            Column("model", "VARCHAR", "The latest model."),
            Column("agent", "VARCHAR", "The subagent whose log it is; NULL for the main thread."),
            Column("shows", "VARCHAR[]", "What this log can show, in the words of a rule's `needs`."),
            Column("richness", "BIGINT", "Where logs disagree, the lowest is believed. 0 is a two-way log."),
            Column("attended", "BOOLEAN", "Whether a person was there; NULL if this log does not show."),
            Column("source_ids", "BIGINT[]", "The files that it was read from."),
        ),
    ),
    "sources": (
        "One row for each file that gave events, or each session's part of a database.",
        (
            Column("source_id", "BIGINT", "As in `events`."),
            Column("path", "VARCHAR", "Its absolute path, or `archive!member`."),
            Column("bytes", "BIGINT", "Its size."),
            Column("part", "VARCHAR", "For a database: which session's rows."),
        ),
    ),
}

RESULT_TABLES: dict[str, tuple[str, tuple[Column, ...]]] = {
    "findings": (
        "One row for each finding of the scan.",
        (
            Column("id", "VARCHAR", "Built from the rule and the records' own ids."),
            Column("rule", "VARCHAR", "The rule's name."),
            Column("severity", "VARCHAR", "`high`, `medium`, `low` or `info`."),
            Column("confidence", "VARCHAR", "`proven` or `suspected`."),
            Column("session_id", "VARCHAR", "The session."),
            Column("engine", "VARCHAR", "Its engine."),
            Column("engine_version", "VARCHAR", "The engine's version at the time."),
            Column("project", "VARCHAR", "Its working folder, or the repository that this is a worktree of."),
            Column("time", "TIMESTAMP", "The first time in the evidence."),
            Column("summary", "VARCHAR", "What happened."),
            Column("model", "VARCHAR", "The model at the time."),
            Column("cause", "VARCHAR", "What it shares with others of its rule, such as a hook's command or `limit`."),
            Column("blame", "VARCHAR", "Whose fault it is: `engine`, `host`, `model`, `provider` or `setup`."),
            Column("owner", "VARCHAR", "Whose logs it came from; NULL where their paths do not tell."),
            Column("strikes", "BIGINT", "How many times this one incident struck."),
            Column("preview", "BOOLEAN", "Whether its rule has yet to find a confirmed fault in a real log."),
        ),
    ),
    "rates": (
        "One row for each rule, session and release that the session ran on. Every rate is a sum of these rows.",
        (
            Column("rule", "VARCHAR", "The rule's name."),
            Column("session_id", "VARCHAR", "The session."),
            Column("owner", "VARCHAR", "As in `findings`."),
            Column("project", "VARCHAR", "As in `findings`."),
            Column("engine", "VARCHAR", "Its engine."),
            Column("engine_version", "VARCHAR", "The release."),
            Column("unit", "VARCHAR", "What `out_of` counts. For `sessions`, count a session once across releases."),
            Column("findings", "BIGINT", "Its rows in `findings`."),
            Column("faults", "BIGINT", "How many of `out_of` those findings cover."),
            Column("release_faults", "BIGINT", "Of those, the ones that count against the release."),
            Column("out_of", "BIGINT", "The occasions for the fault; 0 if the logs could not be checked in full."),
            Column("undecided", "BIGINT", "Of those, the ones on which the log could not tell."),
        ),
    ),
    "tool_failures": (
        "One row for each error of a tool that comes back in many of one owner's sessions.",
        (
            Column("owner", "VARCHAR", "As in `findings`."),
            Column("tool", "VARCHAR", "The tool's name."),
            Column("error", "VARCHAR", "The error, with `…` for paths, numbers and quoted text."),
            Column("failures", "BIGINT", "The calls that failed with it."),
            Column("calls", "BIGINT", "All of the owner's calls of the tool."),
            Column("sessions", "BIGINT", "The sessions in which it failed with it."),
            Column("sessions_with_calls", "BIGINT", "The sessions that called the tool."),
        ),
    ),
    "evidence": (
        "One row for each step of each finding's proof.",
        (
            Column("finding_id", "VARCHAR", "The finding."),
            Column("step", "BIGINT", "Its number, from 1."),
            Column("role", "VARCHAR", "Its part in the proof."),
            Column("path", "VARCHAR", "The file."),
            Column("line", "BIGINT", "The line; NULL in a database."),
            Column("time", "TIMESTAMP", "The record's time."),
            Column("note", "VARCHAR", "What it shows."),
        ),
    ),
    "coverage": (
        "One row for each rule that was run.",
        (
            Column("rule", "VARCHAR", "The rule's name."),
            Column("sessions_checked", "BIGINT", "Sessions whose logs can show the fault."),
            Column("sessions_not_checkable", "BIGINT", "Sessions whose logs cannot."),
            Column("undecided", "BIGINT", "Occasions on which the log could not tell."),
            Column("why", "VARCHAR", "Why not, and how to get a log that can."),
        ),
    ),
    "problems": (
        "One row for each file or line that could not be read.",
        (
            Column("path", "VARCHAR", "The file."),
            Column("line", "BIGINT", "The line; NULL for a whole file."),
            Column("kind", "VARCHAR", "The kind of problem."),
            Column("message", "VARCHAR", "The cause."),
        ),
    ),
}

_COMMENT = re.compile(r"--.*|/\*.*?\*/|'(?:[^']|'')*'")
_COLUMN_DOC = re.compile(r"(\w+),? +-- (.+(?:\n {8,}-- .+)*)")


@dataclass(frozen=True)
class Query:
    """A file of SQL whose first line says what it gives."""

    name: str
    sql: str

    @property
    def doc(self) -> str:
        return self.sql.partition("\n")[0].removeprefix("-- ")

    @property
    def column_docs(self) -> dict[str, str]:
        """Each stands after its column, and may go on in further lines of comment that are indented."""
        return {column: re.sub(r"\n +--", "", doc) for column, doc in _COLUMN_DOC.findall(self.sql)}


@cache
def queries(folder: str) -> dict[str, Query]:
    files = sorted((QUERIES / folder).glob("*.sql"))
    return {file.stem: Query(file.stem, file.read_text(encoding="utf-8")) for file in files}


def public_views() -> dict[str, Query]:
    """A view whose name begins with an underscore serves the built-in rules, and may change in any release."""
    return {name: view for name, view in queries("views").items() if not name.startswith("_")}


def macros() -> str:
    return (QUERIES / "macros.sql").read_text(encoding="utf-8")


def tables_in(sql: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a query may read. Naming one too many only costs the time to build it."""
    words = set(re.findall(r"\w+", _COMMENT.sub(" ", sql).lower()))
    return [name for name in names if name in words]


def views_in(sql: str, strictly: bool = True) -> list[str]:
    """Our own SQL names a view only after FROM or JOIN, which tells it from a column of the same name."""
    read = " ".join(re.findall(r"(?:FROM|JOIN)\s+(\w+)", _COMMENT.sub(" ", sql))) if strictly else sql
    return tables_in(read, queries("views"))
