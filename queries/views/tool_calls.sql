-- One row for each tool call of a session, with the evidence from all of its logs.
WITH best AS (
    SELECT arg_min(called, called + if(result IS NULL OR outcome = 'elided', 1::BIGINT << 62, 0)) AS called
    FROM logged_calls
    GROUP BY session_id, call_id
),
starts AS (
    SELECT
        session_id,
        id AS call_id,
        min(event_id) FILTER (status = 'proof') AS started,
        min(event_id) FILTER (status = 'hint') AS hinted,
        min(event_id) FILTER (kind = 'tool_refused') AS refused,
        coalesce(arg_min(text, event_id) FILTER (status = 'proof'), arg_min(text, event_id)) AS how_known,
        min(time - to_milliseconds((least(abs(amount), 1e7) * 1000)::BIGINT)) FILTER (amount IS NOT NULL) AS began_at
    FROM events
    WHERE kind IN ('tool_started', 'tool_refused')
    GROUP BY ALL
)
SELECT
    session_id, -- The session.
    call_id, -- The call's id.
    agent, -- The subagent that made it; NULL for the main thread.
    tool, -- The tool's name.
    effect, -- `read`, `write`, `run`, `agent`, `ask`, `wait` or `other`.
    target, -- The command, path or description.
    called, -- The event of the call.
    called_at, -- When.
    started, -- An event that proves that it ran. Most calls have none, though they ran.
    hinted, -- An event that suggests so.
    refused, -- An event that proves that it did not.
    how_known, -- How `started`, or else `hinted`, shows it.
    began_at, -- When it began to run, where that is known. `called_at` also counts the wait for permission.
    result, -- The event of its result.
    result_at, -- When.
    outcome, -- As the `status` of `tool_result`; NULL if no log has a result.
    error, -- Why it failed: one line of its result.
    exit_code, -- The command's exit code, where the program records one.
    seconds_between(coalesce(began_at, called_at), result_at) AS seconds -- How long it took.
FROM logged_calls
JOIN best USING (called)
LEFT JOIN starts USING (session_id, call_id)
