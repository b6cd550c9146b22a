-- What a session's timeline draws: one row for each span or mark. Each thing appears once, however many logs show it.
-- Each is named once here, or a query of this view would plan it again at every mention.
WITH told AS (FROM story),
bounds AS (FROM _spans),
marks AS (
    SELECT 'host' AS lane, 'message' AS style, event_id AS first, coalesce(quoted(text), 'A message') AS label
    FROM told
    WHERE kind IN ('prompt', 'message') AND speaker = 'person'
    UNION ALL
    SELECT 'turns', 'reply', event_id, quoted(text) FROM told WHERE kind = 'reply' AND agent IS NULL
    UNION ALL
    SELECT 'host', 'stop', event_id, if(kind = 'stop', 'Stop', coalesce(name, 'Signal'))
    FROM told
    WHERE kind IN ('stop', 'signal')
    UNION ALL
    SELECT 'host', 'stop', cancelled, 'Stop'
    FROM cancels
    JOIN logs USING (session_id, log_id)
    WHERE is_primary AND NOT is_request AND acknowledged IS NULL
    UNION ALL
    SELECT 'host', 'process', event_id, upper(kind[1]) || kind[2:]
    FROM told
    WHERE kind IN ('start', 'restart', 'close', 'exit')
    UNION ALL
    SELECT 'turns', 'note', event_id, concat(replace(e.kind, '_', ' '), ' ' || quoted(e.text))
    FROM told
    JOIN events AS e USING (event_id)
    WHERE told.kind IN ('error', 'retry', 'compaction', 'hook failed', 'hook blocked', 'unreadable')
),
spans AS (
    SELECT
        'queue' AS lane,
        if(outcome LIKE '%lost', 'undelivered', if(outcome = 'withdrawn', 'cut', 'wait')) AS style,
        event_id AS first,
        concat(if(kind = 'notification', 'A notification', coalesce(quoted(text), 'A message')), ': ',
            CASE style WHEN 'undelivered' THEN 'never delivered' WHEN 'wait' THEN 'waiting' ELSE outcome END) AS label,
        if(outcome = 'waiting', NULL, ended) AS last,
        if(outcome = 'waiting', coalesce(ended, event_id), NULL) AS seen,
        NULL::TIMESTAMP AS began_at
    FROM told
    WHERE kind IN ('message', 'notification') OR (kind = 'prompt' AND seconds > 1 AND ended <> event_id)
    UNION ALL
    SELECT 'turns', if(ending IN ('aborted', 'failed') OR (last IS NULL AND shut_down IS NOT NULL), 'cut', 'turn'),
        first, concat('Turn ', turn, ': ' || ending), last, seen, NULL
    FROM (
        -- An engine may close a turn in the usual way after an error has ended it.
        SELECT t.*, if(outcome = 'completed' AND e.kind = 'api_error' AND e.agent IS NULL, 'failed', outcome) AS ending
        FROM turns AS t
        LEFT JOIN events AS e ON e.event_id = last_activity
    )
    JOIN bounds ON kind = 'turn' AND first = started
    UNION ALL
    SELECT 'tools', if(outcome IN ('ok', 'elided'), 'tool', if(outcome = 'error', 'failed', 'cut')), first,
        concat(tool, ' ' || quoted(target), ': ',
            coalesce(replace(outcome, 'unknown', 'outcome unknown'), 'no result')),
        last, seen, began_at
    FROM tool_calls
    JOIN bounds ON kind = 'call' AND first = called
    UNION ALL
    SELECT 'tools', 'tool', result, tool || ' is still running', finished, NULL, NULL
    FROM logged_calls
    WHERE finished IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY session_id, call_id ORDER BY called) = 1
    UNION ALL
    SELECT 'background', if(coalesce(killed, failed) IS NULL, 'task', 'cut'), first,
        concat_ws(' ', 'Background', tasks.kind, quoted(description)) || if(killed IS NULL, '', ': killed'),
        last, seen, NULL
    FROM tasks
    JOIN bounds ON bounds.kind = 'task' AND first = started
)
SELECT
    session_id, -- The session.
    lane, -- `host`, `queue`, `turns`, `tools` or `background`.
    style, -- How it is drawn.
    first, -- The event at which it begins.
    last, -- The event at which it ends; NULL for a mark, or for a span with no recorded end.
    label, -- What to call it.
    seen, -- For a span with no recorded end: the last event that shows it still going.
    began_at -- For a call, as in `tool_calls`.
FROM (FROM marks UNION ALL BY NAME FROM spans)
JOIN events ON event_id = first
