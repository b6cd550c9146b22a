/*
title = "The model was silent for minutes, until it was stopped"
harm = "waste"
needs = ["replies", "clock"]
summary = "After {cause}, nothing happened for {wait}, until the turn was stopped."
expected = "A request that hangs is timed out and retried."
why = "The session looks busy while nothing is being done."
remedy = "Press Stop and ask the model to continue."
absent = "a retry, a compaction or a restart that would explain the wait"
blame = "provider"
undecided = "A long silence that ends by itself, or that lasts for hours, may be a computer that was asleep."
look_alikes = [
    "A long reply or long thinking.",
    "A computer that was asleep. That is undecided.",
    "A call that is still open.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/94335",
    "https://github.com/anthropics/claude-code/issues/39700",
    "https://github.com/anthropics/claude-code/issues/26224",
]

[settings]
seconds = 300          # how long a silence counts
asleep_seconds = 7200  # a longer one is put down to a computer that slept
tokens_per_second = 10 # the slowest pace at which a long reply explains it
*/
SELECT
    session_id,
    own_id(session_id, coalesce(record_id, id, seq::VARCHAR)) AS subject,
    if(kind = 'reply' OR silent_seconds > $asleep_seconds, 'undecided', 'suspected') AS confidence,
    true AS on_screen,
    if(previous_kind = 'api_retry', 'a failed request was retried', 'a tool returned') AS cause,
    duration(silent_seconds) AS wait,
    'The computer may have been asleep, or the model thinking. The log cannot tell.' AS doubt,
    previous AS searched_from,
    event_id AS searched_to,
    [
        cite('waiting', previous, cause || ', so the model owed a reply'),
        cite('stopped', event_id, 'the turn was stopped after ' || wait)
    ] AS evidence
FROM _steps AS s
ANTI JOIN (SELECT * FROM logged_calls WHERE result IS NULL) AS unanswered
    ON unanswered.log_id = s.log_id AND unanswered.turn = s.turn AND unanswered.agent IS NOT DISTINCT FROM s.agent
        AND unanswered.called < s.event_id AND s.kind = 'interrupt_noted'
WHERE (previous_kind = 'api_retry' OR (previous_kind = 'tool_result' AND previous_status IN ('ok', 'error')))
    AND (kind = 'reply' OR (kind = 'interrupt_noted' AND agent IS NULL))
    AND silent_seconds > $seconds + coalesce(amount, 0) / $tokens_per_second
