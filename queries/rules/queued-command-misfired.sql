/*
title = "A queued command was sent to the model as text"
harm = "waste"
needs = ["queue", "history"]
only_with = ["message_delivered:as_text"]
summary = "The command {command} was queued, and then given to the model as a prompt instead of being run."
expected = "A slash command runs as a command, whether or not it had to wait."
why = "The command did not run, and the model may answer as if it had."
remedy = "Run the command again while the session is idle."
absent = "a record of the command being run"
look_alikes = ["A path that begins with a slash.", "A skill or custom command, which is meant for the model."]
references = [
    "https://github.com/anthropics/claude-code/issues/92478",
    "https://github.com/anthropics/claude-code/issues/78414",
]
*/
WITH runs AS (SELECT log_id, event_id, turn FROM events WHERE kind IN ('command_ran', 'compaction'))
SELECT
    m.session_id,
    m.session_id || '/' || message_id AS subject,
    'proven' AS confidence,
    ['command/' || m.digest] AS incident,
    true AS on_screen,
    quoted(m.text) AS command,
    queued AS searched_from,
    r.reply AS searched_to,
    [
        cite('queued', queued, 'the command was queued'),
        cite('delivered as text', settled, 'it arrived as a plain prompt'),
        cite('answered', r.reply, 'the model answered it')
    ] AS evidence
FROM (SELECT * FROM messages WHERE fate_detail = 'as_text') AS m
JOIN events AS d ON d.event_id = settled
ASOF JOIN replies AS r ON r.log_id = d.log_id AND r.turn = d.turn AND d.event_id < r.reply
ASOF LEFT JOIN runs ON runs.log_id = d.log_id AND m.queued < runs.event_id
WHERE runs.event_id IS NULL OR runs.event_id > r.reply
