"""What redaction keeps of the Agent Client Protocol's frames."""

from forensics.formats.acp import ADAPTERS, connection, session
from forensics.formats.acp.calls import KINDS, STOPPED_COMMAND
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys=words("""
        _meta agentInfo authMethods category claudeCode clientInfo configOptions content currentModelId currentValue cwd
        data details error id info kind message messageId method modelId models name optionId options outcome params
        parentToolUseId path prompt rawInput rawOutput result sessionId sessionUpdate state status stopReason text
        toolCall toolCallId toolName type update usage compactionId description
    """),
    unread_keys=words("""
        agentCapabilities availableCommands availableModels clientCapabilities jsonrpc locations mcpServers modes
        protocolVersion
    """),
    value_paths=words("""
        error.code result.agentInfo.version result.info.version result.usage.outputTokens
        params.update.rawOutput.exit_code params.update.rawOutput.metadata.exit
    """),
    words={
        *KINDS.effects,
        *ADAPTERS,
        *(f"@agentclientprotocol/{name}" for name in ADAPTERS),
        *connection.ASKER_OF,
        *connection.CREATES,
        *(connection.PROMPT, connection.STEER, connection.CANCEL, connection.UPDATE, connection.PERMISSION),
        *(connection.CURSOR_LOGIN, *connection.EDITORS, session.SUBAGENT),
        *(*session.SPEECH, *session.THOUGHT, *session.USER_TEXT, *session.CALLS, *session.BOOKKEEPING),
        *words("""
            initialize session/close state_update config_option_update model idle running requires_action text content
            pending in_progress completed failed cancelled selected injected allow_once allow_always reject_once
            reject_always end_turn max_tokens max_turn_requests refusal error other OpenCode gemini-cli
            paused notice session_message compaction_update replay_complete
        """),
    },
    phrases=[*STOPPED_COMMAND, "Internal error", "Authentication required"],
    result_fields=["sessionUpdate=tool_call", "sessionUpdate=tool_call_update"],
    command_keys=["command", "title"],
)
