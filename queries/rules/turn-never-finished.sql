/*
title = "A turn did not get its closing result"
harm = "dropped"
needs = ["turn_results"]
only_with = ["turn_results"]
preview = true
summary = "Turn {turn} has no closing result: {cause}."
expected = "Every turn ends in one result, also when it fails."
why = "A host that waits for the result hangs."
remedy = "Give the host a time-out, and look in the transcript for the turn's real end."
absent = "the turn's result"
gives_way_to = ["tool-result-missing", "control-request-unanswered"]
undecided = "A turn at the end of a capture may still be running."
look_alikes = [
    "A capture that was cut in mid-turn. That is undecided.",
    "A turn that the host ended with a Stop or a signal.",
    "Turns that share one result, as old engines do while a background agent runs.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/87577",
    "https://github.com/anthropics/claude-code/issues/1920",
    "https://github.com/anthropics/claude-agent-sdk-typescript/issues/427",
]

[settings]
silent_seconds = 60  # a kill after this much silence means that the host gave up waiting
stopped_seconds = 300  # the same for a Stop
*/
WITH unfinished AS (
    SELECT t.*, e.event_id AS exited, a.time AS active_at, a.kind AS last_kind,
        k.event_id AS stopped, k.time AS stopped_at
    FROM turns AS t
    JOIN logs USING (session_id, log_id)
    ASOF LEFT JOIN (SELECT * FROM events WHERE kind = 'process_exited') AS e
        ON e.log_id = t.log_id AND t.started < e.event_id
    LEFT JOIN events AS a ON a.event_id = coalesce(last_activity, started)
    ASOF LEFT JOIN (
        SELECT * FROM events WHERE kind IN ('process_signalled', 'interrupt_requested', 'interrupt_noted')
    ) AS k ON k.log_id = t.log_id AND t.started < k.event_id AND k.turn = t.turn
    ASOF LEFT JOIN (SELECT * FROM events WHERE kind IN ('process_signalled', 'process_started')) AS earlier
        ON earlier.log_id = t.log_id AND t.started > earlier.event_id
    WHERE ended IS NULL AND list_contains(shows, 'turn_results') AND is_primary
        -- A turn can begin in the moment between a signal and the exit.
        AND (earlier.kind IS DISTINCT FROM 'process_signalled' OR earlier.turn IS NOT NULL)
        AND (e.event_id IS NULL OR e.turn = t.turn)
),
open_calls AS (SELECT log_id, turn, list(call_id) AS about FROM logged_calls WHERE result IS NULL GROUP BY ALL)
SELECT
    session_id,
    own_id(session_id, turn_id) AS subject,
    CASE WHEN exited IS NULL THEN 'undecided' WHEN stopped IS NULL THEN 'proven' ELSE 'suspected' END AS confidence,
    about,
    turn,
    if(stopped IS NULL, 'the engine exited by itself without one',
        'the engine was silent for ' || duration(seconds_between(active_at, stopped_at))
            || ' after its reply') AS cause,
    'The model may still have been writing. Compare the transcript, which may hold the finished reply.' AS doubt,
    started AS searched_from,
    exited AS searched_to,
    [
        cite('started', started, 'the turn began'),
        cite('last activity', last_activity, 'the last thing that it did'),
        cite('stopped', stopped, 'the host gave up'),
        cite('exited', exited, 'the process ended')
    ] AS evidence
FROM unfinished
LEFT JOIN open_calls USING (log_id, turn)
WHERE stopped IS NULL OR (last_kind = 'reply' AND seconds_between(active_at, stopped_at) > $silent_seconds)
UNION ALL BY NAME
SELECT
    t.session_id,
    own_id(t.session_id, t.turn_id) AS subject,
    'suspected' AS confidence,
    t.turn,
    'the engine was silent for ' || duration(seconds_between(a.time, m.time))
        || ' after its reply, until the host sent another prompt' AS cause,
    'The engine may have been holding the result for work that the log does not show.' AS doubt,
    t.started AS searched_from,
    next.started AS searched_to,
    [
        cite('started', t.started, 'the turn began'),
        cite('last activity', t.last_activity, 'the model gave its last reply'),
        cite('next prompt', m.event_id, 'the host sent another prompt, with no result for this one')
    ] AS evidence
FROM (SELECT * FROM turns WHERE ended IS NULL AND shut_down IS NULL) AS t
JOIN logs USING (session_id, log_id)
JOIN turns AS next ON next.log_id = t.log_id AND next.turn = t.turn + 1
JOIN events AS a ON a.event_id = t.last_activity AND a.kind = 'reply' AND a.agent IS NULL
ASOF JOIN (SELECT * FROM events WHERE kind = 'message_sent') AS m
    ON m.log_id = t.log_id AND t.last_activity < m.event_id
WHERE list_contains(shows, 'turn_results') AND is_primary AND m.turn = t.turn
    AND seconds_between(a.time, m.time) > $silent_seconds
    -- An old engine holds the result back while a task runs.
    AND NOT EXISTS (
        SELECT * FROM tasks AS k
        WHERE k.session_id = t.session_id AND k.started < m.event_id AND coalesce(k.ended > t.last_activity, true)
    )
UNION ALL BY NAME
SELECT
    t.session_id,
    own_id(t.session_id, t.turn_id) AS subject,
    'suspected' AS confidence,
    t.turn,
    'the engine was silent for ' || duration(stop.amount) || ' after its reply, until it was stopped' AS cause,
    'The model may still have been writing.' AS doubt,
    t.started AS searched_from,
    cancelled AS searched_to,
    [
        cite('started', t.started, 'the turn began'),
        cite('last activity', t.last_activity, 'the model gave its last reply'),
        cite('stopped', cancelled, 'the turn was stopped, with no result so far')
    ] AS evidence
FROM turns AS t
JOIN logs USING (session_id, log_id)
JOIN cancels USING (session_id, log_id, turn)
JOIN events AS a ON a.event_id = t.last_activity AND a.kind = 'reply' AND a.text IS NOT NULL AND a.agent IS NULL
JOIN events AS stop ON stop.event_id = cancelled AND stop.kind = 'interrupt_requested'
WHERE list_contains(shows, 'turn_results') AND is_primary AND t.outcome = 'aborted' AND stop.amount > $stopped_seconds
    AND t.session_id NOT IN (SELECT session_id FROM tasks WHERE in_background)
