-- Each call, turn and background task: the event that ended it, or else the last one that shows it still going.
-- What a later process says of it, such as a placeholder for a result, is no end.
WITH reported AS (
    SELECT 'call' AS kind, called AS first, if(outcome IN ('missing', 'unknown'), NULL, result) AS ended,
        outcome IN ('ok', 'error', 'elided') AS is_complete
    FROM tool_calls
    UNION ALL
    -- A transcript need not record the end of a turn that closes with the model's words.
    SELECT 'turn', started, coalesce(ended, if(a.kind = 'reply' AND a.text IS NOT NULL
        AND NOT list_contains(shows, 'turn_results'), last_activity, NULL)), outcome = 'completed'
    FROM turns
    JOIN logs USING (session_id, log_id)
    LEFT JOIN events AS a ON a.event_id = last_activity
    WHERE is_primary
    UNION ALL
    SELECT 'task', started, if(e.status = 'orphaned', NULL, ended), ended = completed
    FROM tasks
    LEFT JOIN events AS e ON e.event_id = ended
    WHERE in_background
),
restarts AS (SELECT * FROM events WHERE kind = 'process_started'),
bounded AS (
    SELECT r.*, f.session_id, f.log_id, f.id, f.turn, restart.seq AS restart_seq,
        least(restart.time, spawn.time) AS restart_at
    FROM reported AS r
    JOIN events AS f ON f.event_id = first
    ASOF LEFT JOIN restarts AS restart ON restart.log_id = f.log_id AND f.seq < restart.seq
    ASOF LEFT JOIN (FROM restarts WHERE status = 'spawned') AS spawn
        ON spawn.session_id = f.session_id AND f.time < spawn.time
),
spans AS (
    SELECT b.*, if(is_complete IS NOT TRUE
        AND ((e.log_id = b.log_id AND e.seq >= restart_seq) OR e.time > restart_at), NULL, ended) AS last
    FROM bounded AS b
    LEFT JOIN events AS e ON e.event_id = ended
),
unended AS (FROM spans WHERE last IS NULL),
sequels AS (SELECT * FROM events WHERE kind IN ('process_started', 'turn_started', 'compaction', 'reply')),
while_calls_run AS (
    SELECT log_id, event_id, seq,
        if(kind = 'tool_started', id, if(kind IN ('message_sent', 'message_queued'), parent, NULL)) AS call_id
    FROM events
    WHERE call_id IS NOT NULL
        OR kind IN ('interrupt_requested', 'process_signalled', 'process_closed', 'process_exited')
),
signs AS (
    SELECT first, e.event_id
    FROM unended AS u
    JOIN logged_calls AS c ON u.kind = 'call' AND c.session_id = u.session_id AND c.call_id = u.id
    ASOF LEFT JOIN sequels AS sequel
        ON sequel.log_id = c.log_id AND coalesce(sequel.agent, '') = coalesce(c.agent, '') AND called < sequel.event_id
    JOIN while_calls_run AS e ON e.log_id = c.log_id AND e.event_id > called
    WHERE (e.seq >= sequel.seq) IS NOT TRUE AND coalesce(e.call_id, c.call_id) = c.call_id
    UNION ALL
    SELECT first, e.event_id
    FROM unended AS u
    JOIN events AS e ON u.kind = 'turn' AND e.log_id = u.log_id AND e.turn = u.turn
    WHERE e.kind NOT IN ('message_stranded', 'unknown')
    UNION ALL
    SELECT first, e.event_id
    FROM unended AS u
    JOIN (SELECT started, unnest([task_id, call_id]) AS agent FROM tasks) AS t ON u.kind = 'task' AND t.started = first
    JOIN events AS e ON e.session_id = u.session_id AND e.agent = t.agent
),
last_seen AS (
    SELECT u.kind, first, arg_max(event_id, (coalesce(e.time, 'epoch'), event_id)) AS seen
    FROM signs
    JOIN unended AS u USING (first)
    JOIN events AS e USING (event_id)
    WHERE if(e.log_id = u.log_id, (e.seq >= restart_seq) IS NOT TRUE, e.time IS NOT NULL)
        AND (e.time >= restart_at) IS NOT TRUE
    GROUP BY ALL
)
SELECT kind, first, last, if(last IS NULL, coalesce(seen, first), NULL) AS seen
FROM spans
LEFT JOIN last_seen USING (kind, first)
