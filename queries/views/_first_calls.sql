-- Each call that runs a command or writes a file, once. It is much cheaper to build than `tool_calls`.
SELECT
    session_id,
    id AS call_id,
    min(event_id) AS called,
    arg_min(time, event_id) AS called_at,
    arg_min(agent, event_id) AS agent,
    arg_min(status, event_id) AS effect,
    arg_min(text, event_id) AS target
FROM events
WHERE kind = 'tool_called' AND status IN ('run', 'write')
GROUP BY session_id, id
