/*
title = "A Stop also killed background work"
severity = "high"
needs = ["tasks", "interrupts"]
only_with = ["interrupt_requested", "interrupt_acknowledged", "interrupt_noted", "message_sent"]
summary = "A {means} aimed at the turn {verb} {work}, which nobody asked to stop."
headline = "A {means} aimed at the turn also kills background work"
expected = "Stopping a turn leaves background work running, or says what else it stopped."
why = "Paid work is lost, and the model may go on waiting for it."
remedy = "Start the work again. A host can prevent this by declaring `perTaskStopAffordance`."
absent = "a request to stop that task"
out_of = "stopped turns"
look_alikes = [
    "A task that the host or the model stopped on purpose.",
    "A task that ended because the whole process was shut down.",
]
references = ["https://github.com/anthropics/claude-agent-sdk-typescript/issues/352", "https://github.com/anthropics/claude-code/issues/78151"]

[settings]
seconds = 3  # how soon after the Stop a kill is put down to it
*/
WITH stops AS (
    SELECT session_id, log_id, turn, means, is_request, cancelled, cancelled_at FROM cancels
    WHERE means = 'Stop' AND agent IS NULL
    UNION ALL
    SELECT session_id, log_id, turn, 'steer', true, min(event_id), arg_min(time, event_id) FROM events
    ANTI JOIN cancels USING (log_id, turn)
    WHERE kind = 'message_sent' AND status = 'now'
    GROUP BY session_id, log_id, turn
),
-- Where a log shows what the host asked for, guesses from the session's other logs are dropped.
aimed AS (
    SELECT stops.*, shut_down, ended, is_primary
    FROM stops
    JOIN turns USING (session_id, log_id, turn)
    JOIN logs USING (session_id, log_id)
    WHERE (means = 'Stop' OR outcome = 'aborted')
        AND (is_request OR session_id NOT IN (SELECT session_id FROM logs WHERE list_contains(shows, 'host_input')))
),
kills AS (
    SELECT s.cancelled, t.task_id, t.kind, t.description, t.started, min(k.event_id) AS killed
    FROM tasks AS t
    JOIN events AS k ON k.session_id = t.session_id AND k.id = t.task_id AND k.status = 'killed'
    JOIN aimed AS s ON s.session_id = t.session_id
    WHERE t.in_background AND t.stop_requested IS NULL
        AND coalesce(abs(seconds_between(cancelled_at, k.time)) <= $seconds, k.log_id = s.log_id AND k.turn = s.turn)
        AND (NOT is_request OR (k.log_id = s.log_id AND k.event_id > cancelled))
        AND (shut_down IS NULL OR (is_request AND k.event_id < shut_down))
    GROUP BY ALL
),
victims AS (
    SELECT cancelled, count(*) AS n, min(task_id) AS task_id, max(killed) AS last_killed,
        arg_min(concat_ws(' ', 'the background', kind, quoted(description)), killed) AS first_work,
        arg_min(started, killed) AS started, min(killed) AS killed
    FROM kills
    GROUP BY cancelled
)
SELECT
    session_id,
    session_id || '/' || coalesce(task_id, cancelled::VARCHAR) AS subject,
    CASE WHEN n IS NULL THEN 'clear' WHEN is_request THEN 'proven' ELSE 'suspected' END AS confidence,
    means,
    if(is_request, 'also killed', 'seems to have killed') AS verb,
    first_work || if(n > 1, ' and ' || counted(n - 1, 'other task'), '') AS work,
    'The host may have asked to stop it at the same moment. Only a two-way capture shows what was asked.' AS doubt,
    if(is_request, started, NULL) AS searched_from,
    if(is_request, last_killed, NULL) AS searched_to,
    [
        cite('started', started, 'the work began in the background'),
        cite('stop', cancelled, 'the turn was told to stop'),
        cite('killed', killed, 'the background work was killed'),
        cite('turn ended', if(n IS NULL, ended, NULL), 'it stopped, and no background work was killed')
    ] AS evidence
FROM aimed
LEFT JOIN victims USING (cancelled)
WHERE n IS NOT NULL OR is_primary
