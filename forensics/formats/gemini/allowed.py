"""What redaction keeps of Gemini CLI's records."""

from forensics.formats.gemini import wording
from forensics.formats.gemini.stream import EVENTS
from forensics.formats.gemini.tools import TOOLS
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

_OF_A_MESSAGE = words("timestamp toolCalls.timestamp tokens.input tokens.output tokens.cached")

ALLOW_LIST = AllowList(
    keys=words("""
        $patch $set args content displayContent error file_path functionResponse id kind message model name output
        parameters projectHash response result role sessionId session_id status text tool_id tool_name type
    """),
    unread_keys=words("$rewindTo lastUpdated removeIds resultDisplay startTime thoughts updates"),
    value_paths={"stats.output_tokens", *_OF_A_MESSAGE, *(f"messages.{path}" for path in _OF_A_MESSAGE)},
    words={
        *(*TOOLS.effects, *EVENTS, wording.OWN_PROMPT),
        *words("user assistant gemini info warning main subagent scheduled success cancelled"),
    },
    word_patterns=[r"gemini-\d(?:\.\d)?-(?:pro|flash)(?:-lite)?(?:-preview)?"],
    phrases=[
        *(wording.API_ERROR, wording.TURN_STOPPED, wording.NO_REPLY, *wording.HALTS),
        *(*wording.PLACEHOLDERS, *wording.REFUSED, *wording.STOPPED),
    ],
    phrase_patterns=[wording.HTTP_STATUS, r"^Exit Code: -?\d{1,3}$"],
    own_messages=wording.OWN_MESSAGES,
    result_fields=["type=info"],
    command_keys=["command"],
)
