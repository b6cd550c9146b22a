/*
title = "A subagent died, but was reported as completed"
severity = "high"
needs = ["tasks", "api_errors"]
only_with = ["api_error"]
summary = "{subagent} ended on {error}, yet it was reported as completed."
expected = "A subagent that ends on an API error is reported as failed."
why = "The main agent builds on work that was never finished."
remedy = "Run the subagent's task again, and check what was built on its answer."
look_alikes = ["A healthy report that quotes an error.", "A subagent that hit an error, was resumed, and finished."]
references = ["https://github.com/anthropics/claude-code/issues/84155", "https://github.com/anthropics/claude-code/issues/86471", "https://github.com/anthropics/claude-code/issues/90093"]
*/
WITH last_words AS (
    SELECT max(event_id) AS event_id FROM events
    WHERE agent IS NOT NULL AND kind IN ('reply', 'api_error')
    GROUP BY log_id, agent
),
names AS (SELECT *, unnest([task_id, call_id]) AS agent FROM tasks WHERE completed IS NOT NULL)
SELECT
    session_id,
    session_id || '/' || task_id AS subject,
    'proven' AS confidence,
    concat_ws(' ', 'The subagent', quoted(description)) AS subagent,
    coalesce(quoted(e.text), 'an API error') AS error,
    [
        cite('started', started, 'the subagent began'),
        cite('died', e.event_id, 'its last word was an API error'),
        cite('reported as completed', completed, 'it was reported as completed')
    ] AS evidence
FROM events AS e
JOIN last_words USING (event_id)
JOIN names USING (session_id, agent)
WHERE e.kind = 'api_error' AND failed IS NULL AND killed IS NULL
    AND coalesce(seconds_between(e.time, completed_at) > -1, completed > e.event_id)
