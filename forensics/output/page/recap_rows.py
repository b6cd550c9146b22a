"""A recap as the page shows it. It is built from the tables after any redaction, and names no log file."""

from collections.abc import Sequence

from forensics.model.recap import Recap
from forensics.model.results import Finding
from forensics.story.recap_wording import recap_rows
from forensics.support.text import truncated

_CHARACTERS_IN_A_LINE = 130

PageRow = tuple[str, str, str, int | None]
"""Its label, its text, its tone, and the position in the story of the line that it rests on."""


def page_rows(recap: Recap, findings: Sequence[Finding], dismissed: int) -> list[PageRow]:
    return [
        (
            row.label,
            row.text if row.files else truncated(row.text, row.most_lines * _CHARACTERS_IN_A_LINE),
            row.tone,
            row.record.position if row.record else None,
        )
        for row in recap_rows(recap, findings, dismissed)
    ]
