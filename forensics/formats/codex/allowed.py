"""What redaction keeps of Codex's records."""

from forensics.formats.codex.clients import INTERACTIVE, UNATTENDED
from forensics.formats.codex.errors import OUT_OF_RETRIES
from forensics.formats.codex.stored_calls import CALLS, RESULTS
from forensics.formats.codex.stored_thread import FROM_AN_AGENT, OWN_PROMPTS, PASSED_OVER
from forensics.formats.codex.tools import FAILURES, REFUSALS, SCRIPT_HEADERS, TOOLS
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

ALLOW_LIST = AllowList(
    keys=words("""
        action aggregatedOutput arguments call_id changes codexErrorInfo codex_error_info commandActions content
        contentItems cwd error id input item itemId message method model name originator output params path payload
        processId reason requestId responseTooManyFailedAttempts response_too_many_failed_attempts result role source
        status subagent text thread threadId tool turn turnId turn_id type willRetry
        Err Ok agent_thread_id event_id forked_from_id isError kind parent_thread_id success thread_source thread_spawn
    """),
    value_paths=words("""
        emittedAtMs error.code metadata.user_input_order ordinal params.item.durationMs params.item.exitCode
        params.thread.cliVersion params.turn.durationMs payload.cli_version payload.duration_ms payload.exit_code
        payload.item.exit_code payload.rate_limits.primary.used_percent payload.rate_limits.secondary.used_percent
        payload.codex_error_info.response_too_many_failed_attempts.http_status_code payload.started_at_ms
        result.thread.cliVersion timestamp payload.info.total_token_usage.total_tokens
        payload.info.last_token_usage.input_tokens payload.info.last_token_usage.cached_input_tokens
        payload.info.last_token_usage.output_tokens params.tokenUsage.last.inputTokens
        params.tokenUsage.last.cachedInputTokens params.tokenUsage.last.outputTokens
    """),
    words={
        *(*TOOLS.effects, *CALLS, *RESULTS, *PASSED_OVER, *INTERACTIVE, *UNATTENDED),
        *words("""
            session_meta response_item event_msg turn_context compacted world_state token_usage_record token_count
            function_call function_call_output custom_tool_call custom_tool_call_output local_shell_call reasoning
            task_started task_complete turn_aborted item_completed user_message agent_message exec_command_end error
            stream_error UserMessage AgentMessage CommandExecution message input_text output_text user assistant
            developer interrupted completed failed codex-tui codex_cli_rs codex_vscode codex_exec codex_sdk_ts Output:
            thread/start thread/started thread/resume thread/queue/add turn/start turn/steer turn/interrupt
            turn/started turn/completed item/started item/completed item/tool/call serverRequest/resolved
            item/commandExecution/requestApproval item/fileChange/requestApproval userMessage agentMessage plan
            commandExecution fileChange mcpToolCall dynamicToolCall inProgress declined
            usage_limit_exceeded usageLimitExceeded unauthorized context_window_exceeded contextWindowExceeded
            rate_limit_exceeded rateLimitExceeded session_budget_exceeded sessionBudgetExceeded model_not_found
            modelNotFound cli vscode warning thread_rolled_back patch_apply_end mcp_tool_call_end sub_agent_activity
            started inter_agent_communication_metadata thread/tokenUsage/updated
        """),
    },
    word_patterns=[
        r"gpt-\d(?:\.\d{1,2})?(?:-(?:codex|mini|max|spark)){0,2}",
        r"(?:api_?[kK]ey|project|organization)_?[sS]pend_?[lL]imit_?[eE]xceeded",
    ],
    phrases=[
        *(*FAILURES, *REFUSALS, *SCRIPT_HEADERS, FROM_AN_AGENT),
        "You've hit your usage limit",
        "Your access token could not be refreshed",
        "because your refresh token was revoked.",
        "Please log out and sign in again.",
        "stream disconnected before completion",
    ],
    phrase_patterns=[
        rf"{OUT_OF_RETRIES}(?:, last status: [45]\d\d\b)?",
        r"^Wall time: \d{1,5}\.\d seconds$",
        r"^(?:aborted by user|Chunk ID:|Wall time:?)",
        r'(?:"metadata": ?\{)?"exit_code": ?-?\d{1,3}\b',
        r'^\{"agent_id": ?"|(?<=-[0-9a-f]{12})"(?=[,}])',
        r"^(?:Process exited with code|Exit code:) -?\d{1,3}$",
    ],
    own_messages=OWN_PROMPTS,
    error_fields=["type=stream_error"],
    result_fields=["aggregatedOutput", "contentItems"],
    command_keys=["cmd", "command"],
    json_keys=["arguments"],
    routine_keys=words(
        "commandActions cwd emittedAtMs metadata ordinal rate_limits started_at_ms threadId turnId turn_id"
    ),
)
