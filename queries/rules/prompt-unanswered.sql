/*
title = "A prompt got no answer"
harm = "unfinished"
needs = ["replies", "api_errors"]
summary = "{prompt} got no reply, and no error or Stop ended its turn. {sequel}."
headline = "A prompt gets no reply and no error"
recurrence = "This finding covers {count} such prompts{during}."
expected = "Every prompt ends in a reply, an error or a Stop."
why = "Nothing says that the prompt failed, so whoever sent it waits, or takes it for done."
remedy = "Send the prompt again."
absent = "a reply, an error or a Stop"
undecided = "A prompt at the end of a log may yet be answered."
look_alikes = [
    "A log that was copied just after a prompt. That is undecided.",
    "A prompt that was stopped before the model began, or a command that the harness runs itself.",
    "Several prompts that one reply answers.",
]
references = ["https://github.com/anthropics/claude-code/issues/26224"]

[settings]
seconds = 60  # a restart that comes sooner was most likely meant to get rid of the prompt
at_once_seconds = 10  # a turn that closes sooner was most likely refused
*/
WITH prompts AS (
    SELECT log_id, turn, arg_min(m.text, settled) AS text, max(time) AS prompted_at
    FROM messages AS m
    JOIN events ON event_id = settled
    WHERE author = 'person' AND fate = 'delivered'
    GROUP BY ALL
),
sequels AS (
    SELECT log_id, event_id, kind, time FROM events
    WHERE agent IS NULL AND (kind IN ('process_started', 'tool_called', 'api_error', 'interrupt_noted')
        OR (kind = 'reply' AND text IS NOT NULL))
)
SELECT
    t.session_id,
    own_id(t.session_id, turn_id) AS subject,
    ended IS NOT NULL AS was_closed,
    -- A turn that closes at once most likely showed an error that was not logged.
    seconds_between(prompted_at, ended_at) < $at_once_seconds AS is_slight,
    CASE
        WHEN is_marked_unanswered AND is_slight IS NOT TRUE THEN 'proven'
        WHEN was_closed OR next.event_id IS NOT NULL THEN 'suspected'
        ELSE 'undecided'
    END AS confidence,
    [concat_ws('/', t.log_id, next.event_id)] AS incident,
    true AS on_screen,
    named('The prompt', prompts.text) AS prompt,
    if(was_closed,
        concat('The turn was closed as complete', ' after ' || duration(seconds_between(prompted_at, ended_at))),
        concat('The session was reopened', ' ' || duration(seconds_between(started_at, next.time)) || ' later')
    ) AS sequel,
    if(was_closed, 'An error may have been shown and not logged, or the model told to say nothing.',
        'You may have closed the program yourself before the model could begin.') AS doubt,
    started AS searched_from,
    coalesce(ended, next.event_id) AS searched_to,
    [
        cite('prompted', started, 'a turn began for the prompt'),
        cite('empty reply', empty_reply, 'the model wrote nothing that could be shown'),
        cite('no answer', searched_to, if(was_closed, 'the turn was closed', 'a new process began'))
    ] AS evidence
FROM _quiet_turns AS t
JOIN prompts USING (log_id, turn)
JOIN logs USING (log_id)
ASOF LEFT JOIN sequels AS next ON next.log_id = t.log_id AND started < next.event_id
WHERE coalesce(t.author, 'person') = 'person' AND (is_marked_unanswered OR list_contains(shows, 'history'))
    AND (was_closed OR next.event_id IS NULL
        OR (next.kind = 'process_started' AND seconds_between(started_at, next.time) > $seconds))
