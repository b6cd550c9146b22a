/*
title = "One message was delivered more than once"
severity = "medium"
needs = ["queue", "history"]
only_with = ["message_queued"]
preview = true
summary = "{message} was queued once and delivered {times}."
expected = "A queued message is delivered once."
why = "The model may do the same thing again."
remedy = "Check whether the instruction was carried out twice."
look_alikes = [
    "A message that was typed twice, which is queued twice.",
    "A record that a fork or a compaction copied, which keeps its uuid.",
]
references = ["https://github.com/anthropics/claude-code/issues/84278", "https://github.com/anthropics/claude-code/issues/14253"]
*/
WITH deliveries AS (
    SELECT session_id, id AS message_id, count(*) AS n, min(event_id) AS first, max(event_id) AS last
    FROM events
    WHERE kind = 'message_delivered' AND status = 'recorded'
    GROUP BY session_id, log_id, id
    HAVING n > 1
)
SELECT
    session_id,
    session_id || '/' || message_id AS subject,
    'suspected' AS confidence,
    if(author = 'task', 'A task''s notification', coalesce(quoted(text), 'A message')) AS message,
    counted(n, 'time') AS times,
    'The later record may be a copy for display that the model was not shown. Check whether it acted twice.' AS doubt,
    [
        cite('queued', queued, 'it was queued once'),
        cite('delivered', first, 'it was delivered'),
        cite('delivered again', last, 'and delivered again, after the model had replied')
    ] AS evidence
FROM deliveries
JOIN messages USING (session_id, message_id)
WHERE queued IS NOT NULL
