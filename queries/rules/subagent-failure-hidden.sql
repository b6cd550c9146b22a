/*
title = "A subagent died, but was reported as completed"
harm = "false_belief"
needs = ["tasks", "api_errors"]
only_with = ["task_ended:completed"]
summary = "{subagent} ended on {error}{edited}, yet it was reported as completed."
expected = "A subagent that ends on an API error is reported as failed."
recurrence = "This finding covers {count} such subagents."
why = "The main agent builds on work that was not finished."
remedy = "Run the subagent's task again, and check what was built on its answer."
absent = "a reply from the subagent after the error"
look_alikes = [
    "A subagent whose error was handed to the main agent as its result. That is `low`, unless it had made edits.",
    "A healthy report that quotes an error.",
    "A subagent that hit an error, was resumed, and finished.",
]
partly_mended.claude-code.release = "2.1.227"
partly_mended.claude-code.how = "a background subagent that ends on an API error is reported as failed"
references = [
    "https://github.com/anthropics/claude-code/issues/84155",
    "https://github.com/anthropics/claude-code/issues/86471",
    "https://github.com/anthropics/claude-code/issues/90093",
]
*/
WITH last_words AS (
    SELECT max(event_id) AS event_id FROM events
    WHERE agent IS NOT NULL AND kind IN ('reply', 'api_error')
        AND log_id IN (SELECT log_id FROM logs WHERE list_contains(shows, 'replies'))
    GROUP BY log_id, agent
),
endings AS (
    SELECT t.session_id, task_id, arg_min(s, s.event_id) AS last
    FROM (SELECT *, unnest([task_id, call_id]) AS agent FROM tasks WHERE completed IS NOT NULL) AS t
    JOIN (
        SELECT event_id, session_id, agent, time, kind, id, status, text FROM events
        SEMI JOIN last_words USING (event_id)
    ) AS s USING (session_id, agent)
    GROUP BY ALL
)
SELECT
    t.session_id,
    t.session_id || '/' || t.task_id AS subject,
    if(last.kind = 'api_error', 'proven', 'suspected') AS confidence,
    report.text IS NOT NULL AS shows_the_error,
    -- The main agent waits for a subagent in the foreground, and sees that its answer breaks off.
    if(in_background AND NOT shows_the_error, 'false_belief', 'waste') AS harm,
    coalesce(writes, 0) > 0 AS left_edits,
    shows_the_error AND NOT left_edits AS made_good,
    [last.id] AS about,
    in_background AS upgrade_helps,
    if(last.kind = 'api_error', last.status, NULL) AS same_cause,
    [concat_ws('/', same_cause, coalesce(launch.parent, t.task_id))] AS incident,
    named('The subagent', coalesce(description, c.target)) AS subagent,
    error_words(if(last.kind = 'api_error', last.text, report.text)) AS error,
    if(left_edits, ' with edits already made', '') AS edited,
    CASE
        WHEN left_edits THEN 'Check that its edits are complete, and run the rest of its task again.'
        WHEN shows_the_error THEN 'Its result gives the error. Check that the work was done another way.'
    END AS remedy,
    'Its own transcript is not here, and a healthy report could open with the same words. Read the result.' AS doubt,
    last.event_id AS searched_from,
    last.event_id AS searched_to,
    [
        cite('started', t.started, 'the subagent began'),
        cite('died', if(last.kind = 'api_error', last.event_id, NULL), 'its last word was an API error'),
        cite('reported as completed', report.event_id,
            'it was reported as completed' || if(shows_the_error, ', with the error as its result', ''))
    ] AS evidence
FROM tasks AS t
JOIN (FROM events WHERE kind = 'task_ended' AND status = 'completed') AS report
    ON report.session_id = t.session_id AND report.id = t.task_id
LEFT JOIN endings ON endings.session_id = t.session_id AND endings.task_id = t.task_id
LEFT JOIN tool_calls AS c ON c.session_id = t.session_id AND c.call_id = t.call_id
LEFT JOIN _subagent_work AS work ON work.session_id = t.session_id AND work.call_id = t.call_id
LEFT JOIN events AS launch ON launch.event_id = c.called
WHERE failed IS NULL AND killed IS NULL AND t.kind = 'agent' AND CASE
    WHEN last.kind = 'api_error'
        THEN coalesce(seconds_between(last.time, report.time) > -1, report.event_id > last.event_id)
    ELSE last.kind IS NULL AND report.text IS NOT NULL AND report.event_id = completed
END
-- A subagent that is resumed is reported each time, and only a report after the error is about it.
QUALIFY report.event_id = min(report.event_id) OVER (PARTITION BY t.session_id, t.task_id)
