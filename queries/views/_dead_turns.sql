-- Each turn that ended on an API error, that the harness halted, or that ended by itself while the model still owed an
-- answer to a tool's result. `cause` is the error's, `halted` or `silence`. A subagent's counts if its own log says so.
WITH work AS (
    SELECT
        session_id, log_id, turn,
        max(event_id) FILTER (kind IN ('turn_started', 'reply', 'tool_called', 'tool_result', 'api_error'))
            AS last_step,
        max(event_id) FILTER (kind = 'tool_called') AS last_call,
        arg_max(id, event_id) FILTER (kind = 'reply' AND text IS NOT NULL) AS last_words,
        max(event_id) FILTER (kind = 'turn_ended') AS ended,
        bool_or(kind = 'interrupt_noted' OR status = 'aborted') IS TRUE AS was_stopped,
        bool_or(kind = 'task_started' AND status = 'background') IS TRUE AS has_background_work,
        bool_or(kind IN ('chain_broken', 'unreadable')) AS lacks_records,
        bool_or(kind = 'turn_started') AS was_prompted,
        count(*) FILTER (kind = 'tool_called') AS calls,
        count(*) FILTER (is_edit) AS writes
    FROM (
        SELECT *, kind = 'tool_called' AND status = 'write' AND detail IS DISTINCT FROM 'scratch'
            AND failed IS NULL AS is_edit
        FROM events
        LEFT JOIN (
            SELECT DISTINCT log_id, id, true AS failed FROM events
            WHERE kind = 'tool_result' AND status IN ('error', 'denied', 'cancelled')
        ) USING (log_id, id)
    ) AS events
    SEMI JOIN logs ON logs.log_id = events.log_id AND logs.agent IS NOT DISTINCT FROM events.agent
    WHERE turn IS NOT NULL
    GROUP BY ALL
    HAVING bool_and(agent IS NULL) OR bool_or(kind = 'turn_ended' AND (status = 'failed' OR name = 'unanswered'))
)
SELECT
    w.session_id, w.log_id, logs.agent, w.turn, last_step, last_call, ended, calls, writes, was_prompted,
    coalesce(step.id, step.seq::VARCHAR) AS step_id,
    CASE
        WHEN step.kind = 'api_error' THEN coalesce(step.status, 'error')
        WHEN ending.name = 'halted' THEN 'halted'
        ELSE 'silence'
    END AS cause,
    if(cause = 'halted', ending.time, step.time) AS died_at,
    nullif(CASE WHEN step.kind = 'api_error' THEN step.text WHEN cause = 'halted' THEN ending.text END, '') AS error,
    cause <> 'silence' AND if(cause = 'halted', ending.pairing, step.pairing) IS NULL AS is_recorded,
    call_words(call.name, call.status, call.text) AS last_work
FROM work AS w
JOIN logs USING (log_id)
JOIN events AS step ON step.event_id = last_step
LEFT JOIN events AS call ON call.event_id = last_call
LEFT JOIN events AS ending ON ending.event_id = ended
WHERE step.kind = 'api_error' OR (ending.name = 'halted' AND ended > last_step) OR (
    ending.status = 'completed' AND NOT was_stopped AND call.status NOT IN ('ask', 'wait') AND CASE
        WHEN ending.name IS NOT NULL THEN ending.name = 'unanswered'
        -- Only the history is sure to hold all of a reply, and a tool that we do not know may be a way of answering.
        WHEN NOT list_contains(shows, 'history') OR call.status = 'other' OR has_background_work THEN false
        -- A turn's end that hangs on a missing record had a reply that was not written.
        WHEN lacks_records THEN false
        WHEN step.kind = 'tool_result' THEN step.status IN ('ok', 'error')
        -- A model that spoke along with its last call has had its say.
        ELSE step.kind = 'reply' AND step.text IS NULL AND last_words IS DISTINCT FROM call.parent
    END
)
