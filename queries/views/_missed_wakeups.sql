-- Each wake-up that an idle engine let pass, until a background task of the same process happened to wake the model.
WITH wakeups AS (
    SELECT w.session_id, w.log_id, w.turn, w.time, w.id AS call_id, w.event_id AS asked, w.amount AS delay
    FROM events AS w
    WHERE kind = 'wakeup_set' AND agent IS NULL
    -- A later one replaces it.
    QUALIFY event_id = max(event_id) OVER (PARTITION BY log_id, turn)
),
interruptions AS (SELECT log_id, event_id FROM events WHERE kind IN ('process_started', 'interrupt_noted'))
SELECT
    w.session_id, w.call_id, asked, delay,
    c.result AS accepted,
    next.started AS woken,
    least(seconds_between(w.time, next.started_at) - delay, seconds_between(last_step.time, next.started_at))
        AS seconds_overdue
FROM wakeups AS w
JOIN logged_calls AS c ON c.log_id = w.log_id AND c.call_id = w.call_id AND c.outcome = 'ok'
JOIN turns AS own ON own.log_id = w.log_id AND own.turn = w.turn
JOIN events AS last_step ON last_step.event_id = own.last_activity
JOIN turns AS next ON next.log_id = w.log_id AND next.turn = w.turn + 1 AND next.author = 'task'
JOIN events AS prompt ON prompt.event_id = next.started
-- A task that is reported as killed or orphaned may have died with its process.
SEMI JOIN events AS report
    ON report.log_id = w.log_id AND report.seq = prompt.seq AND report.kind = 'task_ended'
        AND report.status = 'completed'
ASOF LEFT JOIN interruptions AS i ON i.log_id = w.log_id AND asked < i.event_id
WHERE delay IS NOT NULL AND coalesce(i.event_id > next.started, true)
