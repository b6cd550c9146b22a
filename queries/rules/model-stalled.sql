/*
title = "The model took minutes to answer a tool's result"
severity = "low"
needs = ["replies", "clock"]
default = false
summary = "After a tool returned, nothing happened for {wait}."
expected = "A request that hangs is timed out and retried."
why = "The session looks busy while nothing is being done."
remedy = "Press Stop and ask the model to continue."
absent = "a retry, a compaction or a restart that would explain the wait"
look_alikes = ["A long reply or long thinking.", "A computer that was asleep."]
references = ["https://github.com/anthropics/claude-code/issues/94335", "https://github.com/anthropics/claude-code/issues/39700", "https://github.com/anthropics/claude-code/issues/26224"]

[settings]
seconds = 300          # how long a silence counts
tokens_per_second = 10 # the slowest pace at which a long reply explains it
*/
WITH steps AS (
    SELECT *, lag(kind) OVER thread AS before, lag(status) OVER thread AS outcome, lag(event_id) OVER thread AS result,
        seconds_between(lag(time) OVER thread, time) AS seconds
    FROM events
    WHERE kind IN ('tool_called', 'tool_result', 'reply', 'api_retry', 'api_error', 'compaction', 'process_started',
        'turn_started', 'turn_ended', 'interrupt_noted')
    WINDOW thread AS (PARTITION BY log_id, agent ORDER BY event_id)
)
SELECT
    session_id,
    own_id(session_id, coalesce(record_id, id, seq::VARCHAR)) AS subject,
    'suspected' AS confidence,
    duration(seconds) AS wait,
    'The computer may have been asleep, or the model thinking. The log cannot tell.' AS doubt,
    result AS searched_from,
    event_id AS searched_to,
    [
        cite('returned', result, 'a tool returned, so the model owed a reply'),
        cite('next', event_id, if(kind = 'reply', 'the reply came', 'the turn was stopped') || ' after ' || wait)
    ] AS evidence
FROM steps
WHERE before = 'tool_result' AND outcome IN ('ok', 'error') AND kind IN ('reply', 'interrupt_noted')
    AND seconds > $seconds + coalesce(amount, 0) / $tokens_per_second
