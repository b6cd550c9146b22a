-- A session as a story: one row for each thing that was said or done, once, however many logs show it.
WITH clocked AS (SELECT events.*, moment FROM events JOIN _moments USING (event_id)),
-- These have no id that all logs share, so the third of a kind in one log is taken for the third in another.
remarks AS (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY log_id, kind, gist ORDER BY copies DESC, event_id) AS nth
        FROM (
            SELECT *, if(kind = 'reply', trim(text), concat(agent IS NULL)) AS gist,
                -- Replies that do share an id go first, or those that a fork inherited would take their places.
                if(kind = 'reply', least(2, count(id) OVER (PARTITION BY session_id, kind, id)), 0) AS copies
            FROM clocked
        )
        WHERE (kind = 'reply' AND trim(text) <> '')
            OR kind IN ('api_error', 'api_retry', 'compaction', 'hook_failed', 'hook_blocked', 'unreadable', 'notice')
            OR (kind = 'interrupt_noted' AND agent IS NULL)
            OR (starts_with(kind, 'process_') AND log_id IN (SELECT log_id FROM logs WHERE is_primary))
    )
    QUALIFY row_number() OVER (PARTITION BY session_id, kind, gist, nth ORDER BY event_id) = 1
),
whole_messages AS (
    SELECT session_id, id AS message_id, arg_min(full_text, event_id) AS whole
    FROM events
    WHERE starts_with(kind, 'message_') AND full_text IS NOT NULL
    GROUP BY ALL
),
lines AS (
    SELECT
        coalesce(least(sent, queued), settled) AS event_id,
        settled AS ended,
        if(author IN ('person', 'command'), 'person', 'harness') AS speaker,
        CASE
            WHEN author = 'task' THEN 'notification'
            WHEN fate = 'delivered' AND NOT during_turn THEN 'prompt'
            ELSE 'message'
        END AS kind,
        if(author = 'task', NULL, coalesce(whole, text)) AS text,
        CASE
            WHEN fate = 'stranded' AND fate_detail IN ('overtaken', 'log_ends') THEN 'waiting'
            WHEN fate = 'stranded' THEN if(is_surely_lost, 'lost', 'probably lost')
            WHEN fate_detail = 'assumed' THEN 'probably delivered'
            ELSE fate
        END AS outcome,
        if(fate = 'stranded', NULL, waited_seconds) AS seconds
    FROM messages
    LEFT JOIN whole_messages USING (session_id, message_id)
    WHERE author IN ('person', 'command') OR (author = 'task' AND fate <> 'delivered')
    UNION ALL BY NAME
    SELECT called AS event_id, result AS ended, 'tool' AS speaker, 'call' AS kind, tool AS name, effect, outcome,
        coalesce(full_text, target) AS text, if(last IS NULL, NULL, seconds) AS seconds
    FROM tool_calls
    JOIN events ON event_id = called
    JOIN _spans ON _spans.kind = 'call' AND first = called
    UNION ALL BY NAME
    SELECT coalesce(requested, acknowledged) AS event_id, acknowledged AS ended, 'person' AS speaker, 'stop' AS kind,
        CASE accepted WHEN true THEN 'acknowledged' WHEN false THEN 'refused' END AS outcome
    FROM interrupts
    UNION ALL BY NAME
    SELECT coalesce(killed, failed, ended) AS event_id, 'harness' AS speaker, tasks.kind AS name, 'task' AS kind,
        CASE WHEN killed IS NOT NULL THEN 'killed' WHEN failed IS NOT NULL THEN 'failed' ELSE 'completed' END
            AS outcome,
        description AS text
    FROM tasks
    WHERE in_background AND ended IS NOT NULL
    UNION ALL BY NAME
    SELECT
        event_id,
        if(kind = 'reply', 'model', if(kind IN ('process_signalled', 'process_closed'), 'host', 'harness')) AS speaker,
        CASE kind
            WHEN 'api_error' THEN 'error'
            WHEN 'api_retry' THEN 'retry'
            WHEN 'interrupt_noted' THEN 'interrupted'
            WHEN 'process_started' THEN if(status = 'resumed' OR nth > 1, 'restart', 'start')
            WHEN 'process_signalled' THEN 'signal'
            WHEN 'process_closed' THEN 'close'
            WHEN 'process_exited' THEN 'exit'
            ELSE replace(kind, '_', ' ')
        END AS kind,
        if(kind IN ('process_signalled', 'hook_failed'), name, NULL) AS name,
        if(starts_with(kind, 'process_') OR kind = 'interrupt_noted', NULL, coalesce(full_text, text)) AS text,
        CASE kind WHEN 'process_exited' THEN 'code ' || amount::BIGINT WHEN 'api_error' THEN status END AS outcome
    FROM remarks
),
-- One log names a subagent by its own id, and another by the call that launched it.
placed AS (
    SELECT lines.*, e.session_id, e.id, e.time, e.moment, coalesce(launch.call_id, e.agent) AS agent
    FROM lines
    JOIN clocked AS e USING (event_id)
    LEFT JOIN tasks AS launch ON launch.session_id = e.session_id AND launch.task_id = e.agent
)
SELECT
    l.session_id, -- The session.
    row_number() OVER (
        PARTITION BY l.session_id
        ORDER BY if(launch.id IS NULL, l.moment, launch.moment), coalesce(launch.event_id, l.event_id),
            launch.id IS NOT NULL, l.moment, l.event_id
    ) AS position, -- Its place in the story, from 1. A subagent's rows follow the call that launched it.
    l.time, -- When it began; NULL if its record has no time.
    l.agent, -- The subagent, by the call that launched it where that is known; NULL for the main thread.
    l.speaker, -- `person`, `model`, `tool`, `host` or `harness`.
    l.kind, -- `prompt`, `message` (one that was queued or never arrived), `reply`, `call`, `stop`, `interrupted`,
        -- `error`, `retry`, `task` (the end of background work), `notification` (an undelivered one), `compaction`,
        -- `notice`, `hook failed`, `hook blocked`, `start`, `restart`, `signal`, `close`, `exit` or `unreadable`.
    l.id, -- The message, call, task or the like.
    l.name, -- The tool, the signal, the hook's event, or the kind of task.
    l.effect, -- For a call, as in `tool_calls`.
    l.text, -- What was said, or what a call acts on, in full.
    l.outcome, -- For a message: `delivered`, `withdrawn`, `waiting` or `lost`, after `probably` where the log only
        -- implies it. For a call, as in `tool_calls`.
    l.seconds, -- How long a message waited, or a call took if its end is known.
    l.event_id, -- The event at which it began.
    l.ended -- The event that gave its outcome; NULL if none did.
FROM placed AS l
LEFT JOIN (FROM placed WHERE kind = 'call') AS launch ON launch.session_id = l.session_id AND launch.id = l.agent
