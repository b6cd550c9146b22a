-- One row for each message that a person sent during a turn and that was delivered, with what happened meanwhile.
WITH waits AS (
    SELECT * FROM messages
    WHERE author = 'person' AND fate = 'delivered' AND during_turn AND waited_seconds IS NOT NULL
),
calls AS (
    SELECT
        *,
        effect IN ('write', 'run') AND outcome IN ('ok', 'error') AS is_change,
        sum(is_change::INT) OVER so_far AS changes_so_far,
        last_value(if(is_change, call_words(tool, effect, target), NULL) IGNORE NULLS) OVER so_far AS latest_change
    FROM tool_calls
    SEMI JOIN waits USING (session_id)
    WHERE agent IS NULL AND result_at IS NOT NULL AND effect <> 'ask'
    WINDOW so_far AS (PARTITION BY session_id ORDER BY result_at)
),
-- The queue's record of a delivery can come a moment before the result that made way for it.
spans AS (
    SELECT
        w.*,
        late.call_id AS last_call,
        coalesce(late.changes_so_far, 0) - coalesce(early.changes_so_far, 0) AS changes,
        late.latest_change
    FROM waits AS w
    ASOF LEFT JOIN calls AS early ON early.session_id = w.session_id AND w.arrived_at >= early.result_at
    ASOF LEFT JOIN calls AS late
        ON late.session_id = w.session_id AND w.settled_at + INTERVAL 250 MILLISECOND >= late.result_at
),
blockers AS (
    SELECT
        w.session_id,
        w.message_id,
        c.call_id,
        seconds_between(
            greatest(c.called_at, c.began_at, w.arrived_at, w.priority_at), least(c.result_at, w.settled_at)
        ) AS seconds
    FROM (SELECT *, unnest([behind, last_call]) AS call_id FROM spans) AS w
    JOIN calls AS c USING (session_id, call_id)
),
longest AS (
    SELECT session_id, message_id, arg_max(call_id, (seconds, call_id)) AS call_id, max(seconds) AS seconds
    FROM blockers
    WHERE seconds > 0
    GROUP BY ALL
)
SELECT
    session_id, -- The session.
    message_id, -- The message.
    priority, -- `now`, `next` or `later`; NULL where it is not recorded.
    text, -- Its text.
    coalesce(sent, queued) AS arrived, -- The event of its sending or queueing.
    settled AS delivered, -- The event of its delivery.
    waited_seconds, -- The time between them.
    call_id, -- The call that held it up: of the one open at its arrival and the last before delivery, the longer.
    longest.seconds AS blocked_seconds, -- How much of the wait that call was open for.
    changes::BIGINT AS changes, -- How many edits and commands finished while it waited.
    if(changes > 0, latest_change, NULL) AS latest_change -- The last of them.
FROM spans
LEFT JOIN longest USING (session_id, message_id)
