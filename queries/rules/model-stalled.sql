/*
title = "The model was silent for minutes, until it was stopped"
harm = "waste"
needs = ["replies", "clock"]
only_with = ["interrupt_noted"]
summary = "After {cause}, nothing happened for {wait}, until the turn was stopped."
expected = "A request that hangs is timed out and retried."
why = "The session looks busy while nothing is being done."
remedy = "Press Stop and ask the model to continue."
absent = "a retry, a compaction or a restart that would explain the wait"
blame = "provider"
undecided = "A silence that lasts for hours may be a computer that was asleep."
look_alikes = [
    "A long reply or long thinking.",
    "A computer that was asleep. A silence that ends by itself is not reported.",
    "A call that is still open.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/94335",
    "https://github.com/anthropics/claude-code/issues/39700",
    "https://github.com/anthropics/claude-code/issues/26224",
]

[settings]
seconds = 300          # the shortest silence that is reported
asleep_seconds = 7200  # a longer one is put down to a computer that slept
tokens_per_second = 10 # a reply that was being written at least this fast explains the silence
*/
SELECT
    s.session_id,
    own_id(s.session_id, coalesce(s.record_id, s.id, s.seq::VARCHAR)) AS subject,
    if(silent_seconds > $asleep_seconds, 'undecided', 'suspected') AS confidence,
    true AS on_screen,
    CASE previous_kind
        WHEN 'api_retry' THEN 'a failed request was retried' WHEN 'reply' THEN 'the model began to think'
        ELSE 'a tool returned'
    END AS cause,
    duration(silent_seconds) AS wait,
    'The computer may have been asleep, or the model thinking. The log cannot tell.' AS doubt,
    previous AS searched_from,
    s.event_id AS searched_to,
    [
        cite('waiting', previous, cause || ', and a reply was owed'),
        cite('stopped', s.event_id, 'the turn was stopped after ' || wait)
    ] AS evidence
FROM (SELECT * FROM _steps WHERE kind = 'interrupt_noted' AND agent IS NULL) AS s
JOIN events AS before ON before.event_id = previous
ANTI JOIN (SELECT * FROM logged_calls WHERE result IS NULL AND agent IS NULL) AS unanswered
    ON unanswered.log_id = s.log_id AND unanswered.turn = s.turn AND unanswered.called < s.event_id
WHERE CASE previous_kind
    WHEN 'api_retry' THEN silent_seconds > $seconds
    WHEN 'tool_result' THEN previous_status IN ('ok', 'error') AND silent_seconds > $seconds
    WHEN 'reply' THEN before.text IS NULL AND silent_seconds > $seconds + before.amount / $tokens_per_second
END
