"""What redaction keeps of captures, envelopes and database rows, and the phrases that shared code looks for."""

from forensics.formats.shared.allow_list import AllowList
from forensics.formats.shared.envelope import DIRECTION_FIELDS, TIME_FIELDS
from forensics.formats.shared.errors import (
    CREDENTIALS,
    NO_SUCH_MODEL,
    OUT_OF_MONEY,
    OVERLOADED,
    OWN_FAILURES,
    PHRASES_BY_CAUSE,
    TOO_LONG,
)
from forensics.formats.shared.reader import COMPANION
from forensics.model.places import TEXT_LINE
from forensics.model.values import words
from forensics.model.vocabulary import HOOK_TIMED_OUT

ALLOW_LIST = AllowList(
    keys={TEXT_LINE, *DIRECTION_FIELDS, *words("event label line msg row signal table")},
    value_paths={*TIME_FIELDS, "msg.code"},
    routine_keys=TIME_FIELDS,
    words={
        COMPANION,
        *words("""
            stdin stdout stderr process spawn signal stdin_closed exit gap SIGINT SIGTERM SIGKILL SIGHUP SIGQUIT
            sent received in out data:
        """),
    },
    phrases=[
        "```",
        "~~~",
        "\ufffd",
        HOOK_TIMED_OUT,
    ],
    error_phrases=[
        *(*OUT_OF_MONEY, *NO_SUCH_MODEL, *OWN_FAILURES, *CREDENTIALS, *TOO_LONG, *OVERLOADED),
        *(phrase for phrases in PHRASES_BY_CAUSE.values() for phrase in phrases),
    ],
    error_fields=["error", "type=error"],
    result_fields=[TEXT_LINE, "output"],
    message_patterns=[r"^(?:Human:|Assistant:|user(?:[Yy]es|[Oo][Kk]|[Pp]lease|Go)\b|\[)"],
)
