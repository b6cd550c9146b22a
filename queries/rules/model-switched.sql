/*
title = "The model changed, and nothing shows that you asked"
harm = "nuisance"
needs = ["replies", "api_errors"]
default = false
preview = true
summary = "The main thread went from {before} to {after} with no command to change it."
headline = "The model changes, with no command to change it"
expected = "The model changes only on request, or with a notice."
why = "Quality and price change unnoticed."
remedy = "Check which model is in use, and look for a fallback in your settings."
recurrence = "The model changed {count} times{during}."
look_alikes = ["A pair of models for plan mode, or a configured fallback.", "A skill that names its own model."]
references = [
    "https://github.com/anthropics/claude-code/issues/88740",
    "https://github.com/anthropics/claude-code/issues/79786",
]

[settings]
pause_seconds = 300  # a longer pause may hide a resume with another model
*/
WITH reasons AS (
    SELECT log_id, event_id FROM events
    WHERE (kind = 'command_ran' AND status = 'model') OR kind = 'process_started'
        OR (kind = 'tool_called' AND status = 'ask')
)
SELECT
    session_id,
    own_id(session_id, reply_id) AS subject,
    'suspected' AS confidence,
    ['log/' || r.log_id] AS incident,
    name_words(previous_model, 'one model') AS before,
    name_words(model, 'another model') AS after,
    'A keyboard shortcut, a setting or a resume can change the model without a record.' AS doubt,
    [cite('before', previous, before || ' replied'), cite('after', reply, after || ' replied')] AS evidence
FROM (SELECT * FROM replies WHERE agent IS NULL AND model <> previous_model) AS r
ASOF LEFT JOIN reasons ON reasons.log_id = r.log_id AND r.reply > reasons.event_id
WHERE coalesce(reasons.event_id, -1) < previous
    AND coalesce(seconds_between(previous_time, time), 0) <= $pause_seconds
