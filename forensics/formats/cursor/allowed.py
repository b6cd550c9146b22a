"""What redaction keeps of Cursor's records."""

from forensics.formats.cursor import editor, sdk, stream, thread, transcript
from forensics.formats.cursor.tools import TOOLS
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys={
        *editor.READ_FIELDS,
        *thread.OUTCOMES,
        *thread.ERROR_FIELDS,
        *(tool + stream.TOOL_SUFFIX for tool in TOOLS.effects),
        *words("""
            additionalData args call_id content cwd failure function input is_error message model modelName name params
            path rawArgs relativeWorkspacePath result role session_id status subtype targetFile tool_call toolCallId
            userDecision value
        """),
    },
    unread_keys={editor.LISTING, *words("apiKeySource duration_api_ms key model_call_id")},
    value_paths={
        *words("attempt row.value.conversation.type row.value.createdAt row.value.type timestamp_ms"),
        *words("row.value.tokenCount.inputTokens row.value.tokenCount.outputTokens"),
        *(f"tool_call.shellToolCall.result.{status}.exitCode" for status in ("success", "failure")),
    },
    words={
        editor.TABLE,
        *TOOLS.effects,
        *editor.OUTCOMES,
        *stream.BOOKKEEPING,
        *thread.OUTCOMES,
        *sdk.RUN_OUTCOMES,
        *sdk.BOOKKEEPING,
        *transcript.OUTCOMES,
        *words("""
            user assistant text tool_use turn_ended init thinking tool_call started completed retry result loading
            accepted Auto text-delta thinking-delta tool-call-started tool-call-completed
        """),
    },
    word_patterns=[r"composer-\d(?:\.\d)?(?:-fast)?"],
    phrases=[*transcript.QUERY_TAGS, transcript.STOPPED],
    message_patterns=[transcript.TIMESTAMP],
    command_keys=["command"],
    json_keys=["params", "rawArgs"],
)
