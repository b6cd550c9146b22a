-- Each turn of a main thread in which the model said and called nothing, and which no error, Stop or hook explains.
SELECT
    session_id, log_id, turn,
    min(event_id) FILTER (kind = 'turn_started') AS started,
    arg_min(coalesce(id, seq::VARCHAR), event_id) FILTER (kind = 'turn_started') AS turn_id,
    min(time) AS started_at,
    arg_min(name, event_id) FILTER (kind = 'turn_started') AS author,
    max(event_id) FILTER (kind = 'reply') AS empty_reply,
    max(event_id) FILTER (kind = 'turn_ended') AS ended,
    max(time) FILTER (kind = 'turn_ended') AS ended_at,
    bool_or(kind = 'turn_ended' AND name IS NOT DISTINCT FROM 'unanswered') AS is_marked_unanswered
FROM events
WHERE agent IS NULL AND turn IS NOT NULL
GROUP BY ALL
HAVING started IS NOT NULL AND bool_or(
    (kind = 'reply' AND text IS NOT NULL) OR (kind = 'turn_ended' AND status <> 'completed') OR kind IN (
        'tool_called', 'api_error', 'interrupt_noted', 'interrupt_requested', 'process_signalled', 'process_closed',
        'command_ran', 'hook_blocked', 'unreadable', 'chain_broken'
    )
) IS NOT TRUE
