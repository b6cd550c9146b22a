"""What redaction keeps of OpenCode's records."""

from forensics.formats.opencode.events import HARNESS_EVENTS
from forensics.formats.opencode.parts import HARNESS_MESSAGES
from forensics.formats.opencode.tools import TOOLS
from forensics.formats.opencode.v1.calls import COMMAND_STOPPED, REFUSED, STOPPED
from forensics.formats.opencode.v1.session import CAUSE_BY_ERROR, PARTS, STOP_ERROR
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

_OF_A_V2_MESSAGE = words("""
    time.created time.completed content.time.created content.time.ran content.time.completed
    content.state.metadata.exit tokens.input tokens.output tokens.cache.read tokens.cache.write
""")
# Version 1 has the same message and part in a file of its own, a row, an export and an event.
_MESSAGES = ("", "row.data.", "messages.info.", "properties.info.")
_PARTS = ("", "row.data.", "messages.parts.", "properties.part.")
_OF_A_MESSAGE = words("""
    time.created time.completed error.data.statusCode tokens.input tokens.output tokens.cache.read tokens.cache.write
""")
_OF_A_PART = words("""
    attempt time.created time.start state.time.start state.time.end state.time.compacted state.metadata.exit
    state.input.timeout
""")

ALLOW_LIST = AllowList(
    keys=words("""
        assistantMessageID content data delivery directory error id inboxID info input item location message messages
        metadata model name outcome payload projectID reason sessionID session_id shellID state status text type
        auto background callID filePath finish ignored interrupted messageID message_id modelID output parentID
        parent_id part parts prompt properties role sessionId summary synthetic tool
    """),
    value_paths={
        *words("created data.version data.info.version info.version row.version row.time_created"),
        *(f"{message}.{path}" for message in ("row.data", "data.messages", "messages") for path in _OF_A_V2_MESSAGE),
        *words(
            "data.metadata.exit data.tokens.input data.tokens.output data.tokens.cache.read data.tokens.cache.write"
        ),
        *words("version properties.info.version properties.time properties.status.attempt"),
        "properties.error.data.statusCode",
        *(message + path for message in _MESSAGES for path in _OF_A_MESSAGE),
        *(part + path for part in _PARTS for path in _OF_A_PART),
    },
    words={
        *TOOLS.effects,
        *PARTS,
        *HARNESS_MESSAGES,
        *(f"session.{kind}" for kind in HARNESS_EVENTS),
        *CAUSE_BY_ERROR,
        STOP_ERROR,
        *words("""
            session_v2 session_message session_inbox server.connected session.created session.inbox.enqueued
            session.inbox.delivered session.inbox.cancelled session.inbox.delivery.changed session.execution.started
            session.execution.succeeded session.execution.interrupted session.execution.failed session.step.started
            session.step.ended session.step.failed session.text.ended session.tool.input.started session.tool.called
            session.tool.progress session.tool.success session.tool.failed shell.created shell.exited
            user assistant text steer queue idle tool aborted succeeded interrupted failed running completed error
            session message part session.updated session.status session.idle session.error session.diff message.updated
            message.removed message.part.updated message.part.delta server.heartbeat permission.asked
            permission.replied plugin.added manual busy pending stop length unknown tool-calls
        """),
    },
    phrases=["Tool execution interrupted", COMMAND_STOPPED, *STOPPED, *REFUSED],
    command_keys=["command"],
    routine_keys=words("""
        assistantMessageID created directory location modelID projectID sessionID session_id time_created
    """),
)
