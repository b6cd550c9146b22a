-- When each event happened: `moment`, then a log's own order, is the one order of stories, proofs and bug reports.
-- A log keeps its own order whatever its clock does. But a transcript writes its queue and the start of a call ahead of
-- the records around them, even of the one that shows a restart. `moment` is NULL in a log with no clock.
SELECT
    log_id,
    event_id,
    kind = 'tool_started' OR (starts_with(kind, 'message_') AND kind <> 'message_sent'
        AND (status, pairing) IS DISTINCT FROM ('recorded', 'id')) AS may_be_ahead,
    epoch_ms(coalesce(
        if(kind IN ('message_queued', 'tool_started', 'process_started') AND 'turn_results' NOT IN shows, time, NULL),
        if(may_be_ahead, max(time) OVER so_far, max(time) FILTER (NOT may_be_ahead) OVER so_far),
        min(time) OVER (PARTITION BY log_id)
    )) AS moment
FROM events
JOIN logs USING (log_id)
WINDOW so_far AS (PARTITION BY log_id ORDER BY event_id)
