-- Each call that never returned by itself, with the first record that shows that it no longer would.
-- `typed` is a message that a person sent meanwhile, which a permission prompt would not have let them do.
WITH open_calls AS (
    SELECT c.*, list_contains(logs.shows, 'history') AS is_history
    FROM logged_calls AS c
    JOIN logs USING (log_id)
    WHERE coalesce(c.outcome, 'missing') IN ('missing', 'unknown', 'aborted', 'rejected')
        AND c.agent IS NOT DISTINCT FROM logs.agent AND list_contains(logs.shows, 'replies')
),
sequels AS (
    SELECT log_id, event_id, kind, time FROM events
    WHERE kind IN ('process_started', 'process_exited', 'turn_started', 'compaction')
    UNION ALL
    -- A reply after a result answers a new request, and a provider takes none that lacks a call's result.
    SELECT log_id, event_id, kind, time FROM events
    SEMI JOIN (SELECT * FROM open_calls WHERE is_history AND result IS NULL) AS c
        ON c.log_id = events.log_id AND c.agent IS NOT DISTINCT FROM events.agent
    WHERE kind IN ('reply', 'tool_result')
    QUALIFY kind = 'reply' AND lag(kind) OVER (PARTITION BY log_id ORDER BY event_id) = 'tool_result'
),
closed AS (
    SELECT c.*, s.event_id AS sequel, s.kind AS sequel_kind, s.time AS sequel_at
    FROM open_calls AS c
    ASOF LEFT JOIN sequels AS s ON s.log_id = c.log_id AND c.called < s.event_id
),
typed AS (
    SELECT called, min(coalesce(queued, sent)) AS typed, count(*) AS messages_held_up, max(arrived_at) AS last_typed_at
    FROM closed AS c
    JOIN messages AS m ON m.session_id = c.session_id AND m.behind = c.call_id
    -- A new process queues its first prompt ahead of the record of its own start.
    WHERE author = 'person' AND (sequel_kind = 'process_started' AND arrived_at >= sequel_at) IS NOT TRUE
    GROUP BY called
)
FROM closed LEFT JOIN typed USING (called)
