/*
title = "The model was not woken when it should have been"
harm = "waste"
needs = ["notifications"]
only_with = ["task_ended", "wakeup_set"]
preview = true
summary = "{what}."
expected = "When background work ends or a wake-up falls due, the model is told and gets a turn."
why = "Unattended work sits idle, or the model does not learn the result."
remedy = "Ask the model to read the task's output."
absent = "a delivery of the notification and a reply to it"
undecided = "A notification at the end of a log may yet be delivered."
recurrence = "{count} notifications were held up in this way."
look_alikes = [
    "Versions before 2.1.101, which deliver notifications with no record.",
    "A notification that went to a subagent, or whose result the model had already fetched.",
    "A wake-up that was replaced, or that fell due after the program was closed.",
    "The passive notice that a task was stopped, which stays queued by design.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/85534",
    "https://github.com/anthropics/claude-code/issues/76681",
    "https://github.com/anthropics/claude-code/issues/92563",
]

[settings]
idle_seconds = 300  # how long a delivered notification may go unanswered
*/
SELECT
    session_id,
    session_id || '/' || message_id AS subject,
    if(fate_detail = 'log_ends', 'undecided', 'suspected') AS confidence,
    during_turn AS is_slight,
    fate_detail = 'overtaken' AS is_open,
    [settled] AS incident,
    'A background task''s notification was queued, and nothing shows that it was delivered' AS what,
    'The model may have fetched the result itself. Check whether it used the task''s output.' AS doubt,
    queued AS searched_from,
    settled AS searched_to,
    [cite('queued', queued, 'the task ended, and its notification was queued'), cite('stranded', settled, fate_note)]
        AS evidence
FROM _notifications
ANTI JOIN (SELECT * FROM messages WHERE fate = 'delivered') USING (session_id, digest)
-- A new process writes another notification for the same task.
ANTI JOIN (SELECT * FROM _notifications WHERE fate = 'delivered') USING (session_id, task_id)
WHERE fate = 'stranded'
UNION ALL BY NAME
SELECT
    n.session_id,
    n.session_id || '/' || message_id AS subject,
    'suspected' AS confidence,
    'A background task''s notification was delivered, but the model was not woken for '
        || duration(seconds_between(settled_at, next.started_at)) AS what,
    'The engine gives no turn to a notification whose report had already arrived. Check whether it had.' AS doubt,
    settled AS searched_from,
    next.started AS searched_to,
    [
        cite('queued', queued, 'the task ended, and its notification was queued'),
        cite('delivered', woken.started, 'it was delivered, and no reply followed'),
        cite('prompted', next.started, 'nothing happened until a person typed')
    ] AS evidence
FROM _notifications AS n
JOIN events AS d ON d.event_id = n.settled
JOIN turns AS woken ON woken.log_id = d.log_id AND woken.turn = d.turn
JOIN turns AS next ON next.log_id = d.log_id AND next.turn = d.turn + 1
WHERE fate = 'delivered' AND woken.author = 'task' AND woken.last_activity IS NULL AND woken.outcome IS NULL
    AND next.author = 'person' AND seconds_between(settled_at, next.started_at) > $idle_seconds
UNION ALL BY NAME
SELECT
    n.session_id,
    n.session_id || '/' || message_id AS subject,
    'suspected' AS confidence,
    [next.started] AS incident,
    'A background task''s notification waited ' || duration(seconds_between(arrived_at, next.started_at))
        || ' in an idle engine, until a person typed' AS what,
    'The program may have been closed, or the computer asleep, in the meantime.' AS doubt,
    queued AS searched_from,
    next.started AS searched_to,
    [
        cite('queued', queued, 'the task ended, and its notification was queued'),
        cite('prompted', next.started, 'nothing happened until a person typed'),
        cite('delivered', settled, 'only then was it delivered')
    ] AS evidence
FROM (SELECT * FROM _notifications WHERE fate_detail = 'recorded' AND NOT during_turn) AS n
ASOF JOIN turns AS next ON next.log_id = n.log_id AND n.queued < next.started
WHERE next.author = 'person' AND next.started < settled AND seconds_between(arrived_at, next.started_at) > $idle_seconds
UNION ALL BY NAME
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    'suspected' AS confidence,
    'The model asked to be woken after ' || duration(delay) || ', and was still waiting ' || duration(seconds_overdue)
        || ' after that' AS what,
    'Ask the model to carry on.' AS remedy,
    'The computer may have been asleep, or the wake-up cancelled by hand.' AS doubt,
    asked AS searched_from,
    woken AS searched_to,
    [
        cite('asked', asked, 'the model asked for a wake-up'),
        cite('accepted', accepted, 'the engine set it'),
        cite('alive', woken, 'a task of the same process ended, so that process had been alive all along')
    ] AS evidence
FROM _missed_wakeups
WHERE seconds_overdue > $idle_seconds
