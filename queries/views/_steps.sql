-- What a thread did and was told, in order, with the step before. A silence lies between two of these.
-- Only logs with an API error are here in full. Of the others, only turns that were stopped.
SELECT
    event_id, session_id, log_id, agent, turn, seq, time, record_id, kind, id, status, name, detail, text, amount,
    lag(event_id) OVER thread AS previous,
    lag(kind) OVER thread AS previous_kind,
    lag(status) OVER thread AS previous_status,
    seconds_between(lag(time) OVER thread, time) AS silent_seconds
FROM events
WHERE kind IN ('tool_called', 'tool_result', 'reply', 'api_retry', 'api_error', 'compaction', 'process_started',
    'turn_started', 'turn_ended', 'interrupt_noted')
    AND (log_id IN (SELECT log_id FROM events WHERE kind = 'api_error')
        OR (log_id, turn) IN (SELECT (log_id, turn) FROM events WHERE kind = 'interrupt_noted'))
WINDOW thread AS (PARTITION BY log_id, agent ORDER BY event_id)
