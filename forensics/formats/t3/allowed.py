"""What redaction keeps of T3 Code's own records. The frames in them are their engine's."""

from forensics.formats.shared.allow_list import AllowList
from forensics.formats.t3 import cursor, opencode
from forensics.formats.t3.hosted import ACP, PROTOCOLS
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys=words("""
        agentId callId createdBy direction driver event eventId forkSession frame kind message_id method model nativeId
        nativeThreadRef operation options parts payload payload_json protocol provider provider_name resume
        resume_cursor_json runId sessionId stage state taskId text threadId thread_id toolCall truncated type update
    """),
    value_paths=words("createdAt event.createdAt observedAt row.created_at"),
    words={
        ACP,
        *PROTOCOLS.values(),
        *cursor.FRAMES,
        *cursor.BOOKKEEPING,
        *(opencode.EVENT, opencode.RESPONSE, opencode.PROMPT, opencode.STOP, *opencode.DESCRIBE_A_SESSION),
        *words("""
            in out incoming outgoing NTIVE CANON ORCH claudeAgent request response notification raw decoded
            transcript_start expect_outbound emit_inbound runtime_exit
            query.open query.close query.interrupt prompt.offer query.stop_task query.set_model session.started
            session.exited turn.started turn.completed provider_session_runtime projection_thread_messages
            orchestration_v2_projection_provider_threads orchestration_v2_projection_messages
        """),
    },
    message_patterns=[r"^(?:tool_use:|tool_result\b|text:)"],
    routine_keys=words("eventId provider threadId thread_id"),
)
