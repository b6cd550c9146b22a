"""What redaction keeps of Pi's records."""

from forensics.formats.pi.live import DIALOGS
from forensics.formats.pi.session import ENTRIES
from forensics.formats.pi.stream import COMMANDS, EVENTS
from forensics.formats.pi.thread import BLOCKS, EXITED, REQUEST_STOPPED, ROLES, SCRIPT_STOPPED, TOOL_STOPPED
from forensics.formats.pi.tools import TOOLS
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys=words("""
        aborted arguments cancelled content cwd data disposition errorMessage followUp id isError message method model
        name parentId path pattern reason responseId result role sessionId steering stopReason streamingBehavior success
        text toolCallId toolName type calls error nestedCalls status
    """),
    unread_keys=words("api args assistantMessageEvent partialResult toolResults"),
    value_paths=words("""
        timestamp maxAttempts data.pendingMessageCount message.timestamp message.durationMs
        message.content.arguments.timeout message.usage.input message.usage.output message.usage.cacheRead
        message.usage.cacheWrite message.nestedCalls.calls.durationMs
    """),
    words={
        *(*TOOLS.effects, *ENTRIES, *EVENTS, *COMMANDS, *DIALOGS, *ROLES, *BLOCKS),
        *words("""
            ok unfinished stop toolUse length aborted error pending started queued
            handled followUp manual threshold overflow
        """),
    },
    phrases=[*TOOL_STOPPED, *REQUEST_STOPPED, SCRIPT_STOPPED],
    phrase_patterns=[r"^[45]\d\d(?= \{| status code| Key limit| (?:429 )?Too Many Requests)", rf"{EXITED} \d{{1,3}}$"],
    error_fields=["errorMessage"],
    result_fields=["role=toolResult", "type=tool_execution_end"],
    command_keys=["command"],
    routine_keys=words("parentId responseId"),
)
