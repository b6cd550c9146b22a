"""Cuts one unbroken run of records out of each log that a finding rests on."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.formats.registry import readers
from forensics.formats.shared.reader import Reader
from forensics.ingest.records import records
from forensics.model.places import Damage, Place, Source
from forensics.model.results import Anchor
from forensics.model.values import Json
from forensics.query.tables import StoredLog
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.mask import Masker
from forensics.redaction.redactor import Redactor
from forensics.sources.bundles import EXCERPTS

_EVERYTHING = 1 << 62
# Records around the finding, tried in turn until the rule gives the same answer on the excerpt.
_MARGINS = (4, 30, 300, _EVERYTHING)
_LINES = re.compile(r"(?:(.+):)?(\d+)(?:-(\d+))?")


@dataclass
class Cut:
    """Positions are record numbers in the log, both inclusive."""

    sources: tuple[Source, ...]
    format: str
    first: int
    last: int

    @property
    def is_whole(self) -> bool:
        return self.first <= 0 and self.last >= _EVERYTHING


@dataclass
class Excerpt:
    file: str
    cut: Cut
    origins: list[Place] = field(default_factory=list)
    """Where each of its lines came from."""

    def line_of(self, anchor: Anchor) -> int | None:
        lines = (n for n, place in enumerate(self.origins, 1) if (place.source.name, place.seq) == anchor[:2])
        return next(lines, None)


def candidate_cuts(
    anchors: Sequence[Anchor], logs: Sequence[StoredLog], include_lines: Sequence[str]
) -> Iterator[list[Cut]]:
    """Ever wider excerpts, from a few records around the finding to the whole session."""
    formats = {log.sources: log.format for log in logs}
    needed: dict[tuple[Source, ...], list[int]] = {}
    for anchor in anchors:
        sources = next((group for group in formats if any(source.name == anchor.source for source in group)), None)
        if sources is None:
            raise ForensicsError("The logs have changed since the scan. Run the command again.")
        needed.setdefault(sources, []).append(anchor.seq)
    asked = list(_asked_for(include_lines, {group: formats[group] for group in [*needed, *formats]}))
    for margin in _MARGINS:
        spans = {group: [min(seqs) - margin, max(seqs) + margin] for group, seqs in needed.items()}
        for group, seq in asked:
            spans.setdefault(group, []).append(seq)
        yield [Cut(group, formats[group], min(seqs), max(seqs)) for group, seqs in spans.items()]
    if len(formats) > len(needed):
        yield [Cut(group, name, 0, _EVERYTHING) for group, name in formats.items()]


def _asked_for(
    ranges: Sequence[str], groups: dict[tuple[Source, ...], str]
) -> Iterator[tuple[tuple[Source, ...], int]]:
    for text in (part.strip() for entry in ranges for part in entry.split(",")):
        if not (match := _LINES.fullmatch(text)):
            raise ForensicsError(f"--include-lines takes 12, 12-40 or FILE:12-40, not {text!r}.")
        name, first, last = match[1] or "", int(match[2]), int(match[3] or match[2])
        if last < first:
            raise ForensicsError(f"--include-lines: {text} runs backwards.")
        group = next((group for group in groups if any(source.path.endswith(name) for source in group)), None)
        if group is None:
            raise ForensicsError(f"--include-lines: this session has no file named {name!r}.")
        seqs = [
            p.seq
            for p, _ in records(group, groups[group])
            if p.source.path.endswith(name) and first <= (p.line or 0) <= last
        ]
        if not seqs:
            raise ForensicsError(f"--include-lines: there is no record at {text}.")
        yield from ((group, min(seqs)), (group, max(seqs)))


def write_excerpts(
    cuts: Sequence[Cut], redactor: Disclosure, bundle: Path, is_own: Callable[[Place, Json], bool]
) -> list[Excerpt]:
    """Another session's records are redacted in full, even where the text of this one's is kept."""
    strict = Redactor() if isinstance(redactor, Masker) else redactor
    folder = bundle / EXCERPTS
    folder.mkdir(exist_ok=True)
    for stale in folder.iterdir():
        stale.unlink()
    excerpts = [Excerpt(f"{EXCERPTS}/{number}-{cut.format}.jsonl", cut) for number, cut in enumerate(cuts, 1)]
    for excerpt in excerpts:
        reader = readers()[excerpt.cut.format]
        with (
            closing(records(excerpt.cut.sources, excerpt.cut.format)) as items,
            (bundle / excerpt.file).open("wb") as file,
        ):
            for place, record in items:
                if place.seq > excerpt.cut.last:
                    break
                is_heading = place.seq == 0 and isinstance(record, dict) and reader.describes_the_file(record)
                if place.seq >= excerpt.cut.first or is_heading:
                    excerpt.origins.append(place)
                    chosen = redactor if isinstance(record, dict) and is_own(place, record) else strict
                    kept = reader.for_excerpt(record) if isinstance(record, dict) else record
                    file.write(_line(place, kept, chosen, reader).encode() + b"\n")
    return excerpts


def _line(place: Place, record: Json | Damage, redactor: Disclosure, reader: type[Reader]) -> str:
    if isinstance(record, Damage):
        return "(a line of text that was not JSON)" if record.is_plain_text else '{"(unreadable bytes were here)'
    text = json.dumps(redactor.record(record, reader.frame_path(record)), ensure_ascii=False, separators=(",", ":"))
    if place.mended == "lone-surrogate":
        text = text.replace("\ufffd", "\\ud83d", 1)
    return f"{redactor.prefix(place.prefix)} {text}".lstrip()
