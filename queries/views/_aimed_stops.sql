-- Each Stop of a main thread, and each steer that ended a turn as a Stop would.
WITH stops AS (
    SELECT session_id, log_id, turn, means, is_request, cancelled, cancelled_at
    FROM cancels
    WHERE means = 'Stop' AND agent IS NULL
    UNION ALL BY NAME
    SELECT session_id, log_id, 'Stop' AS means, true AS is_request, requested AS cancelled, time AS cancelled_at
    FROM interrupts
    WHERE turn IS NULL AND requested IS NOT NULL
    UNION ALL BY NAME
    SELECT session_id, log_id, turn, 'steer' AS means, true AS is_request, min(event_id) AS cancelled,
        arg_min(time, event_id) AS cancelled_at
    FROM events
    ANTI JOIN cancels USING (log_id, turn)
    WHERE kind = 'message_sent' AND status = 'now'
    GROUP BY session_id, log_id, turn
)
SELECT stops.*, shut_down, ended, started_at AS turn_began_at, is_primary
FROM stops
LEFT JOIN turns USING (session_id, log_id, turn)
JOIN logs USING (session_id, log_id)
WHERE (means = 'Stop' OR outcome = 'aborted')
    -- Where a log shows what the host asked for, guesses from the session's other logs are dropped.
    AND (is_request OR session_id NOT IN (SELECT session_id FROM logs WHERE list_contains(shows, 'host_input')))
