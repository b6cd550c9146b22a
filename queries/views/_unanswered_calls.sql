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
    WHERE kind IN ('process_started', 'process_exited', 'turn_started', 'compaction', 'unreadable')
),
typed AS (
    SELECT session_id, behind AS call_id, min(coalesce(queued, sent)) AS typed, count(*) AS messages_held_up,
        max(arrived_at) AS last_typed_at
    FROM messages
    WHERE author = 'person' AND behind IS NOT NULL
    GROUP BY ALL
)
SELECT c.*, s.event_id AS sequel, s.kind AS sequel_kind, s.time AS sequel_at, typed, messages_held_up, last_typed_at
FROM open_calls AS c
ASOF LEFT JOIN sequels AS s ON s.log_id = c.log_id AND c.called < s.event_id
LEFT JOIN typed ON typed.session_id = c.session_id AND typed.call_id = c.call_id
