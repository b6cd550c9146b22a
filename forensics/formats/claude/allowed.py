"""What redaction keeps of Claude Code's records."""

import re

from forensics.formats.claude import hook_failures, known, markers
from forensics.formats.claude.side import debug_lines, diagnostics
from forensics.formats.claude.stream.control import ENGINE_REQUESTS
from forensics.formats.claude.stream.router import FRAMES
from forensics.formats.claude.tools import TOOLS
from forensics.formats.shared.allow_list import AllowList
from forensics.model.values import words

_TOKENS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_COMMANDS = "|".join(
    dict.fromkeys(markers.BUILT_IN_COMMANDS + markers.MODEL_COMMANDS + markers.SESSION_COMMANDS + markers.PROBES)
)
_TAGS_IN_NOTIFICATIONS = ("task-id", "tool-use-id", "status", "result", "command-name")

_ERROR_OPENINGS = "|".join(map(re.escape, markers.ERROR_OPENINGS))

ALLOW_LIST = AllowList(
    keys=words("""
        agentId attachment backgroundTaskId behavior call_ended cancel_queued cancelled commandUuid capabilities
        command_uuid compactMetadata compact_metadata content cwd data deferred_tool_use description entrypoint error
        filePath file_path formatted hookErrors hookEvent hookInfos hookName hook_event hook_event_name hook_id id input
        interrupted interruptedByCancel interruptedByShutdown interruptedMessageId isApiErrorMessage isCompactSummary
        isMeta isReplay isSidechain isSnapshotUpdate isSynthetic is_api_error_message is_backgrounded is_error kind
        message messageId message_uuid model name non_execution_kind operation origin outcome parentToolUseID
        parentUuid parent_tool_use_id patch permissionMode permission_denials prevent_continuation priority prompt
        prompt_submit_outcome reason request requestId request_id response result role sessionId session_id shell_id
        shouldQuery source_uuid state status stderr stdout still_queued stop_reason subtype task_id task_type
        terminal_reason text timedOut timeout toolCallEnded toolDenialBeforeRun toolDenialKind toolUseID toolUseId
        toolUseResult tool_name tool_result_meta tool_use_id tool_use_result trigger type usage uuid
        debug mode tool turn_under_way toolEndsTurn delaySeconds
    """),
    unread_keys=known.MESSAGE_FIELDS
    | words("""
        agents cache_creation commandMode commands container context_management deliveryId diagnostics fast_mode_state
        hookCount inference_geo isUsingOverage iterations level mcp_servers modelUsage output_file output_style
        output_tokens_details plugins preventedContinuation rendered renderedRole run_id server_tool_use service_tier
        signature skills slash_commands speed stop_details stop_sequence summary thinking tools total_cost_usd
    """),
    value_paths={
        *words("""
            apiErrorStatus api_error_status attachment.durationMs attachment.exitCode attachment.timestamp attempt
            claude_code_version data.elapsedTimeSeconds durationMs duration_ms elapsed_time_seconds error_status
            exit_code failedHookErrorIndexes maxRetries max_retries num_turns retryAttempt timestamp version written_at
            cc_version
        """),
        *(f"{usage}.{count}" for usage in ("usage", "message.usage") for count in _TOKENS),
    },
    words={
        *FRAMES,
        *diagnostics.EVENTS,
        debug_lines.DISPATCHED,
        debug_lines.DENIED,
        *ENGINE_REQUESTS,
        *known.TRANSCRIPT_BOOKKEEPING,
        *TOOLS.effects,
        *markers.CAUSE_BY_ERROR_FIELD,
        markers.SYNTHETIC_MODEL,
        markers.RESUMED,
        markers.RESUME_HOOK,
        markers.REJECTED_SUMMARY,
        *words("""
            attachment call-started progress queue-operation file-history-snapshot file-history-delta
            enqueue dequeue remove popAll popOne absorbed_mid_turn cleared_on_cancel delivered_to_agent
            queued_command hook_non_blocking_error hook_cancelled hook_blocking_error hook_stopped_continuation
            hook_system_message hook_additional_context hook_progress bash_progress agent_progress mcp_progress
            turn_duration stop_hook_summary compact_boundary microcompact_boundary api_error local_command
            scheduled_task_fire text thinking tool_use tool_result image message end_turn stop_sequence max_tokens
            init status api_retry hook_started hook_response task_started task_progress task_updated task_notification
            background_tasks_changed informational notification success error error_during_execution error_max_turns
            aborted_tools aborted_streaming completed tool_deferred rapid_refill_breaker failed killed stopped
            async_launched create initialize interrupt cancel_async_message stop_task set_model set_permission_mode
            apply_flag_settings allow deny interrupt_receipt_v1 queued started cancelled discarded now next later
            human channel task-notification auto manual default acceptEdits bypassPermissions plan
            local_bash local_agent local_workflow user-rejected permission-rule interrupted stopped_during_run
            stopped_before_run end_unknown invalid_request overloaded unknown worker_restart unfinished_at_resume
            TaskStop KillShell KillBash TodoWrite Skill SlashCommand
            PreToolUse PostToolUse PostToolUseFailure PermissionRequest
            UserPromptSubmit SessionStart SessionEnd Stop SubagentStop Notification PreCompact
            max_turns_reached ScheduleWakeup local-agent cli sdk-cli sdk-ts sdk-py claude-vscode claude-desktop
        """),
    },
    word_patterns=[r"claude-(?:\d-){0,2}(?:opus|sonnet|haiku|fable)(?:-\d{1,2}){0,2}(?:-20\d{6})?(?:\[1m\])?"],
    phrases=[
        f"{markers.REJECTED}. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to "
        "the file).",
        "STOP what you are doing and wait for the user to tell you how to proceed.",
        f"To tell you how to proceed, {markers.FEEDBACK}",
        f"{markers.CORRECTION}: this call was stopped while running, not refused before it ran.",
        "It may have run in part or in full, and its changes may have been written.",
        "No permission prompt was involved.",
        "Work it started elsewhere (a remote command, a background process) may still be running, so check before "
        "starting the same work again.",
        "The instruction to stop and wait still stands.",
        "You've hit your limit",
        "You've hit your monthly spend limit",
        "You're out of extra usage",
        "Extra usage is required for 1M context",
        "Stream idle timeout - partial response received",
        "The provided model identifier is invalid",
        "OAuth access token has expired",
        "This is a server-side issue, usually temporary",
        "\u2014 try again in a moment.",
        "If it persists, check your inference gateway",
        "\u00b7 run /extra-usage to enable, or /model to switch to standard context",
        "Connection dropped (ECONNRESET)",
        hook_failures.PREAMBLE,
        hook_failures.NO_OUTPUT,
        hook_failures.NO_SHELL,
        *hook_failures.CRASH_PHRASES,
        *hook_failures.BLOCKING_PHRASES,
        "</error>",
        *(f"messages: {phrase}" for phrase in markers.BLAMED_CONTENT if phrase.startswith("text content")),
        *words("invalid_request_error authentication_error permission_error rate_limit_error overloaded_error"),
        "Request timed out",
        "Stream closed",
        markers.CORRECTION,
        markers.FEEDBACK,
        markers.REFUSED_SUMMARY,
        markers.TASK_NOTE,
        markers.CAVEAT,
        markers.ABORTED_REQUEST,
        markers.THRASHING,
        markers.PERMISSION_CHANNEL_FAILED,
        *(phrase for phrases in markers.ERRORS_BY_CAUSE.values() for phrase in phrases),
        *markers.INTERRUPTED,
        *markers.FAILED_RESULTS,
        *markers.BLAMED_CONTENT,
        *markers.NOTIFICATION_TAGS,
        *markers.COMMAND_TAGS,
        *markers.OUTPUT_TAGS,
        *markers.PERSONS_TAGS,
        *markers.SYSTEM_TAGS,
        *markers.WRAPPERS,
        *(f"<{end}{tag}>" for tag in _TAGS_IN_NOTIFICATIONS for end in ("", "/")),
    ],
    phrase_patterns=[
        markers.TIMED_OUT.replace("(", "(?:"),
        rf"{markers.API_ERROR}(?:: [45]\d\d\b)?",
        r"^[45]\d\d(?= Overloaded)",
        r"^Exit code \d{1,3}$",
    ],
    own_messages=[markers.CONTINUE, markers.STOP_HOOK_FEEDBACK],
    message_patterns=[rf"(?<![^>])(?:{_COMMANDS})(?![^\s<])"],
    error_texts=[
        rf"<\w+-notification>[\s\S]*<result>(?:{_ERROR_OPENINGS})",
        rf"This session is being continued[^\n]*\n+(?:{_ERROR_OPENINGS})",
    ],
    error_fields=[
        f"model={markers.SYNTHETIC_MODEL}",
        *words("isApiErrorMessage=True is_api_error_message=True is_error=True"),
    ],
    result_fields=words("type=tool_result toolUseResult tool_use_result hookErrors stderr"),
    command_keys=["command"],
    hook_paths=["attachment.command", "hookInfos.command"],
    routine_keys=words("""
        capabilities cc_version claude_code_version cwd description duration_ms entrypoint isSidechain model num_turns
        parentUuid permissionMode sessionId session_id summary usage version written_at
    """),
)
