"""What redaction keeps of OpenClaw's records, beyond Pi's."""

from forensics.formats.openclaw import dialect, prompts
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys=words("customType data details error ok provider status"),
    value_paths=["message.details.exitCode"],
    words={*dialect.TOOLS.effects, *dialect.FAILED, *dialect.ABORTS, dialect.MODEL_SNAPSHOT, dialect.PROMPT_ERROR},
    phrases=[dialect.NO_CONTENT],
    error_phrases=dialect.TIME_OUTS,
    own_messages=(*prompts.OWN_PROMPTS, prompts.CLOCK_LINE),
    message_patterns=[r"^System(?: \(untrusted\))?:"],
)
