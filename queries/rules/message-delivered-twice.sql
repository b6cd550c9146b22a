/*
title = "One message was delivered more than once"
harm = "waste"
needs = ["history"]
preview = true
summary = "The model was given {message} {times}, though it was sent once."
expected = "A message is delivered once."
why = "The model may do the same thing again."
remedy = "Check whether the instruction was carried out twice."
look_alikes = [
    "A message that was typed twice, which is queued twice.",
    "A record that a fork or a compaction copied, which keeps its uuid.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/84278",
    "https://github.com/anthropics/claude-code/issues/14253",
]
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
    if(author = 'task', 'a task''s notification', message_words(text)) AS message,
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
UNION ALL BY NAME
-- Without a queue each record is a message of its own, but nobody types the same words three times in a second.
-- Two such records can be one message and its copy for display.
SELECT
    session_id,
    own_id(session_id, arg_min(id, event_id)) AS subject,
    'suspected' AS confidence,
    message_words(min(text)) AS message,
    counted(count(*), 'time') AS times,
    'The host may have sent it that often. Check whether the model acted more than once.' AS doubt,
    [
        cite('delivered', min(event_id), 'it was delivered'),
        cite('delivered again', max(event_id), 'and delivered again, within a second')
    ] AS evidence
FROM (
    FROM events
    WHERE kind = 'message_delivered' AND name = 'person' AND text <> '' AND turn IS NOT NULL AND agent IS NULL
) AS m
-- A history that was written again under one time has replies between the messages that were really typed again.
ASOF LEFT JOIN (SELECT log_id AS log, event_id AS reply FROM events WHERE kind = 'reply')
    ON log = m.log_id AND m.event_id > reply
GROUP BY session_id, log_id, turn, digest, reply
HAVING count(DISTINCT id) > 2 AND seconds_between(min(time), max(time)) < 1
