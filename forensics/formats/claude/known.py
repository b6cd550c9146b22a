"""Record types and fields seen in real logs. Anything else is counted as unknown, and is never an error."""

from forensics.model.values import words

# Types that say nothing that a rule needs.
TRANSCRIPT_BOOKKEEPING = words("""
    agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot bridge-session cost-state custom-title declined-call fork-context-ref frame-link
    last-prompt mode permission-mode pr-link saved_hook_context summary tag tools-used worktree-state
""")
STREAM_BOOKKEEPING = words("""
    auth_status conversation_reset keep_alive prompt_suggestion rate_limit_event stream_event tool_use_summary
""")

MESSAGE_FIELDS = words("""
    aborted apiError attributionMcpServer attributionMcpTool classifierMetaLines errorDetails isAbortedMidStream
    agentName quotaLimits
    advisorModel apiErrorIsTransient teamName forkedFrom mcpMeta sessionKind queuePriority tool_use_meta userFeedback
    agentId agent_id apiBlockIndex apiErrorParams apiErrorStatus apiErrorType api_error_params api_error_status
    api_error_type attributionAgent attributionPlugin attributionSkill brief cwd effort entrypoint error
    failedResponseHadNoToolCall gitBranch holdsPersonsWords hookFeedback hookText hookTextLead hook_feedback
    imagePasteIds interruptedByCancel interruptedByShutdown interruptedMessageId isApiErrorMessage isCompactSummary
    isMeta isReplay isSidechain isSynthetic isVisibleInTranscriptOnly is_api_error_message local_command_run madeBy
    mergedSendUuids message origin parentUuid parent_tool_use_id perTurnEffort permissionDecision permissionMode
    planContent priority promptCacheRequested promptId promptSource queueSkipAttachments requestId requestRef
    requestSessionId request_id requestedModel rowSource sandboxed sentAtMs sessionId session_id slug
    sourceToolAssistantUUID sourceToolUseID subagent_type task_description thinkingMetadata timestamp todos
    toolCallEnded toolDenialBeforeRun toolDenialByPerson toolDenialKind toolEndsTurn toolInputStreamMs toolLimits
    toolResultForClaude toolResultParts toolResultScreened toolResultWriteKind toolUseResult tool_result_meta
    tool_use_result turnAttributionKey turnCompanion turnOrigin turnPosition turnPromptId type userType
    user_message_uuid user_message_uuids uuid version
""")
