/*
title = "A Stop also killed background work"
harm = "dropped"
needs = ["tasks", "interrupts"]
only_with = ["interrupt_requested", "interrupt_acknowledged", "interrupt_noted", "message_sent:now"]
summary = "A {means} {aim} {verb} {work}, which nobody asked to stop."
headline = "A {means} {aim} also kills background work"
expected = "Stopping a turn leaves background work running, or says what else it stopped."
why = "Paid work is lost, and the model may go on waiting for it."
remedy = "Start the work again."
absent = "a request to stop that task"
out_of = "stopped turns"
recurrence = "It killed {count} tasks in all."
look_alikes = [
    "A task that the host or the model stopped on purpose.",
    "A task that ended because the whole process was shut down.",
]
partly_mended.claude-code.release = "2.1.289"
partly_mended.claude-code.how = "`perTaskStopAffordance` takes effect"
references."https://github.com/anthropics/claude-agent-sdk-typescript/issues/352" = """asks for an interrupt that \
    spares background tasks, and confirms the kill on 2.1.241."""
references."https://github.com/anthropics/claude-code/issues/78151" = """reports that the killed subagents get no \
    notification and no failure state."""

[settings]
seconds = 3  # how soon after the Stop a kill is put down to it
*/
-- A notification is written again when it is delivered, which may be long after the kill.
WITH first_reports AS (
    SELECT session_id, log_id, id AS task_id, event_id, time, turn FROM events
    WHERE kind = 'task_ended' AND status = 'killed'
    QUALIFY event_id = min(event_id) OVER (PARTITION BY log_id, id)
),
kills AS (
    SELECT s.cancelled, t.task_id, t.kind, t.description, t.started, min(k.event_id) AS killed
    FROM tasks AS t
    JOIN first_reports AS k USING (session_id, task_id)
    JOIN _aimed_stops AS s ON s.session_id = t.session_id
    WHERE t.in_background AND t.stop_requested IS NULL
        AND coalesce(abs(seconds_between(cancelled_at, k.time)) <= $seconds, k.log_id = s.log_id AND k.turn = s.turn)
        AND CASE
            WHEN is_request THEN k.log_id = s.log_id AND k.event_id > cancelled
            -- A Stop spares shells, so one that dies with it died because the program was quit. And the notice of
            -- an earlier kill can begin the very turn that is then stopped.
            ELSE t.kind = 'agent' AND coalesce(k.time >= turn_began_at, true)
        END
        AND (shut_down IS NULL OR (is_request AND k.event_id < shut_down))
    GROUP BY ALL
)
SELECT
    session_id,
    session_id || '/' || task_id AS subject,
    CASE WHEN killed IS NULL THEN 'clear' WHEN is_request THEN 'proven' ELSE 'suspected' END AS confidence,
    [cancelled] AS incident,
    means,
    if(turn IS NULL, 'between turns', 'aimed at the turn') AS aim,
    if(is_request, 'also killed', 'seems to have killed') AS verb,
    named('the background ' || kind, description) AS work,
    'The host may have asked to stop it at the same moment. Only a two-way capture shows what was asked.' AS doubt,
    if(is_request, started, NULL) AS searched_from,
    if(is_request, killed, NULL) AS searched_to,
    [
        cite('started', started, 'the work began in the background'),
        cite('stop', cancelled, if(turn IS NULL, 'Stop was sent, with no turn under way', 'the turn was told to stop')),
        cite('killed', killed, 'the background work was killed'),
        cite('turn ended', if(killed IS NULL, ended, NULL), 'it stopped, and no background work was killed')
    ] AS evidence
FROM _aimed_stops
LEFT JOIN kills USING (cancelled)
WHERE killed IS NOT NULL OR (is_primary AND turn IS NOT NULL)
