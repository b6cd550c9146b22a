/*
title = "A turn was cut off before it finished"
harm = "unfinished"
needs = ["replies", "api_errors"]
summary = "{what}{work}{edited}. {sequel}"
headline = "A turn is cut off by {cause_in_words}"
expected = """A turn that cannot go on is taken up again when the cause has passed, or its user is told that it is \
    unfinished."""
why = "The work is half done, and a session that nobody is watching sits idle."
remedy = "Check what was left half done, and tell the model to continue."
absent = "a reply from the model after its last step"
gives_way_to = ["retries-exhausted", "session-wedged", "tool-hung", "subagent-failure-hidden"]
recurrence = "This finding covers {count} unfinished turns{during}."
look_alikes = [
    "A prompt that failed before any work was done, with a person there. The error is on their screen at once.",
    "A turn that was stopped on purpose, or that ends on a question or a plan.",
    "A model that falls silent to wait for a background task, or that answered through a tool.",
    "An error that a retry got past.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/81016",
    "https://github.com/anthropics/claude-code/issues/68882",
]

[settings]
outage_minutes = 30  # turns that die of one cause this close together are one finding
idle_seconds = 120   # a turn that is continued sooner than this counts as having lost no time
*/
WITH deaths AS (
    SELECT d.*, e.blame, e.remedy AS remedy_of_the_error, r.reply AS resumed, attended,
        concat_ws('/', d.log_id, d.agent, d.cause = 'silence', 'until', r.reply) AS outage,
        -- A resume can copy the history under the time of the copy, which leaves no time between its steps.
        seconds_between(call.called_at, died_at) < 0.05 AS is_undated,
        if(is_undated, NULL, seconds_between(died_at, r.time)) AS idle,
        if(result.detail = 'timed_out', call.call_id, NULL) AS hung_call
    FROM _dead_turns AS d
    JOIN sessions USING (session_id)
    LEFT JOIN _api_errors AS e ON e.error = d.last_step
    LEFT JOIN logged_calls AS call ON call.called = d.last_call
    LEFT JOIN events AS result ON result.event_id = call.result
    ASOF LEFT JOIN (
        FROM replies WHERE text IS NOT NULL OR (log_id, reply_id) IN (SELECT (log_id, reply_id) FROM logged_calls)
    ) AS r
        ON r.log_id = d.log_id AND coalesce(r.agent, '') = coalesce(d.agent, '') AND d.last_step < r.reply
    LEFT JOIN turns AS next ON next.log_id = d.log_id AND next.turn = d.turn + 1
    WHERE d.cause <> 'silence' OR next.author IS DISTINCT FROM 'task'
)
SELECT
    session_id,
    own_id(session_id, step_id) AS subject,
    if(is_recorded, 'proven', 'suspected') AS confidence,
    [step_id, hung_call] AS about,
    seconds_between(lag(died_at) OVER of_one_cause, died_at) <= $outage_minutes * 60 AS follows_closely,
    [outage, if(follows_closely, lag(outage) OVER of_one_cause, NULL)] AS incident,
    calls = 0 AND cause <> 'halted' AND NOT (was_prompted AND attended IS FALSE) AS is_sequel,
    is_undated,
    cause AS same_cause,
    if(cause = 'silence', 'model', blame) AS blame,
    true AS on_screen,
    resumed IS NOT NULL AS made_good,
    if(idle < $idle_seconds, 0, idle) AS seconds_lost,
    if(writes > 0, [touch('write', NULL)], NULL) AS touched,
    CASE cause
        WHEN 'limit' THEN 'a usage limit' WHEN 'login' THEN 'a login error' WHEN 'server' THEN 'a server error'
        WHEN 'network' THEN 'a network error' WHEN 'request' THEN 'a refused request' WHEN 'error' THEN 'an API error'
        WHEN 'halted' THEN 'the harness' ELSE 'the model falling silent'
    END AS cause_in_words,
    if(agent IS NULL, 'The turn', 'A subagent''s turn') || CASE
        WHEN cause = 'silence' THEN ' ended with no reply'
        WHEN cause = 'halted' AND NOT is_recorded THEN ' seems to have been ended by the harness'
        WHEN cause = 'halted' THEN concat(' was ended by the harness', ' (' || quoted(error) || ')')
        WHEN error IS NULL THEN ' ended on ' || cause_in_words
        ELSE ' ended on ' || error_words(error)
    END AS what,
    if(calls = 0, ' before any tool was called', ' after ' || last_work) AS work,
    if(writes > 0, ', with edits already made', '') AS edited,
    CASE
        WHEN resumed IS NULL THEN 'The session has no reply after that.'
        ELSE concat('The model next replied ', coalesce(duration(nullif(idle, 0)) || ' later', 'in a later turn'), '.')
    END AS sequel,
    CASE
        WHEN made_good THEN 'The session went on later. Check that nothing was skipped.'
        WHEN cause = 'halted' THEN 'Check what was left half done. If a limit ended it, raise that or split the work.'
        WHEN writes > 0 THEN concat_ws(' ', 'Check that its edits are complete.', remedy_of_the_error)
        WHEN attended IS FALSE THEN concat_ws(' ', 'This run was not interactive, and it has no result.',
            remedy_of_the_error)
        ELSE remedy_of_the_error
    END AS remedy,
    CASE cause
        WHEN 'silence' THEN 'The model may have had nothing to add. Read its last steps.'
        WHEN 'halted' THEN 'A Stop leaves the same records. Only their timing points to the harness.'
        ELSE 'No error is recorded; the limit is inferred from the usage that the engine reported.'
    END AS doubt,
    last_step AS searched_from,
    coalesce(ended, last_step) AS searched_to,
    [
        cite('working', last_call, last_work || ' was the last call'),
        cite('cut off', if(cause = 'halted', ended, last_step), CASE
            WHEN cause = 'silence' THEN 'this was its last step'
            WHEN cause = 'halted' THEN concat('the harness ended the turn', ': ' || quoted(error))
            WHEN error IS NULL THEN cause_in_words || ' ended the turn'
            ELSE 'the reply was ' || error_words(error)
        END),
        cite('ended', if(cause = 'silence', ended, NULL), 'the turn ended, and the model had said nothing'),
        cite('taken up', resumed, 'the model next replied')
    ] AS evidence
FROM deaths
WINDOW of_one_cause AS (PARTITION BY log_id, cause ORDER BY last_step)
