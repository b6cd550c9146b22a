/*
title = "Work went on after it was cancelled"
harm = "dropped"
needs = ["interrupts", "tools"]
only_with = ["interrupt_requested", "interrupt_acknowledged", "interrupt_noted", "process_signalled"]
summary = "After the {means}, the cancelled turn {what}{how_long}.{unheard}"
headline = "Tool calls still run after {means}"
expected = "After a cancel, an open call gets one closing error, its process ends, and no new call is made."
why = "Files change and tokens are spent after you said stop."
remedy = """Check what those calls did, and end any that still run. If it was a signal, check that no launcher \
    swallows it."""
absent = "a new prompt that would account for the work"
out_of = "cancelled turns"
look_alikes = [
    "The one closing error result of the call that was cut short.",
    "A note of a Stop that was written behind the next prompt, or by a second process in the same transcript.",
    "A Stop that is noted just after a prompt's first reply, and so may be of the turn before. That is `low`.",
    "A tool that finished in the instant of the cancel.",
    "Background work that was spared, and a queued message that runs as a turn of its own.",
]
references."https://github.com/anthropics/claude-code/issues/95138" = ""
references."https://github.com/anthropics/claude-code/issues/67321" = """reports background subagents, and turns that \
    they wake, going on after the user said stop."""

[settings]
grace_seconds = 2       # how long a cancel may take to have effect
late_note_seconds = 30  # a Stop that is noted this soon after a prompt may be of the turn before
*/
WITH turn_bounds AS (
    SELECT log_id, turn, min(event_id) FILTER (kind = 'reply') AS first_reply,
        if(lag(turn) OVER (PARTITION BY log_id ORDER BY turn) > 0, min(time), NULL) AS followed_a_turn_at,
        lead(min(event_id)) OVER (PARTITION BY log_id ORDER BY turn) AS next_turn
    FROM events
    WHERE turn IS NOT NULL AND log_id IN (SELECT log_id FROM cancels)
    GROUP BY log_id, turn
),
late AS (
    SELECT
        x.cancelled,
        list_contains(logs.shows, 'history') AND NOT x.is_request AND x.acknowledged IS NULL
            AND c.finished IS NULL AS rests_on_a_note,
        rests_on_a_note AND (seconds_between(followed_a_turn_at, x.cancelled_at) < $late_note_seconds) IS TRUE
            AS may_be_of_the_turn_before,
        c.*,
        c.called > x.cancelled AS is_new,
        coalesce(c.finished, c.last_result) AS output,
        seconds_between(x.cancelled_at, o.time) AS seconds_late
    FROM (
        -- A subagent in the background is meant to outlive a Stop, though its log may note one.
        SELECT * FROM cancels AS x
        ANTI JOIN tasks AS t ON t.session_id = x.session_id AND t.task_id = x.agent AND t.in_background
    ) AS x
    JOIN logged_calls AS c USING (log_id, turn)
    JOIN turn_bounds USING (log_id, turn)
    JOIN logs USING (log_id)
    JOIN events AS o ON o.event_id = coalesce(c.finished, c.last_result)
    WHERE output > coalesce(x.acknowledged, x.cancelled)
        AND (c.outcome = 'ok' OR (is_new AND c.outcome = 'error') OR c.finished IS NOT NULL OR c.extra_results > 0)
        -- A transcript's note can land behind the prompt that the Stop set free, or on another process's branch.
        AND (NOT rests_on_a_note OR (first_reply < x.cancelled AND (next_turn < output) IS NOT TRUE))
        AND (c.agent IS NOT DISTINCT FROM x.agent OR (c.log_id, c.turn, c.agent) IN (
            SELECT (log_id, turn, call_id) FROM logged_calls
            ANTI JOIN (SELECT * FROM tasks WHERE in_background) USING (session_id, call_id)
            WHERE effect = 'agent' AND agent IS NULL
        ))
),
work AS (
    SELECT
        cancelled,
        arg_min(call_id, called) AS call_id,
        arg_min(call_words(tool, effect, target), called) AS call,
        list(call_id) AS about,
        min(called) AS called,
        min(output) AS first_output,
        max(output) AS last_output,
        count(*) FILTER (is_new) AS new_calls,
        sum(extra_results) AS repeats,
        max(seconds_late) AS seconds_late,
        bool_and(rests_on_a_note) AS rests_on_a_note,
        bool_and(may_be_of_the_turn_before) AS may_be_of_the_turn_before,
        bool_or(effect NOT IN ('read', 'wait')) AS has_effects
    FROM late
    GROUP BY cancelled
    -- Results for two replies mean that the model was asked again: no race explains that.
    HAVING count(DISTINCT reply_id) > 1 OR repeats > 0 OR max(seconds_late) > $grace_seconds
)
SELECT
    session_id,
    own_id(session_id, coalesce(call_id, cancelled::VARCHAR)) AS subject,
    CASE WHEN call_id IS NULL THEN 'clear' WHEN rests_on_a_note THEN 'suspected' ELSE 'proven' END AS confidence,
    if(may_be_of_the_turn_before, 'The Stop may have been for the prompt before, and noted late.',
        'A second process may have been writing to the same transcript.') AS doubt,
    may_be_of_the_turn_before AS is_slight,
    if(has_effects, 'dropped', 'waste') AS harm,
    means = 'Stop' AND is_request AND accepted IS NOT TRUE AND list_contains(shows, 'requests') AS was_not_accepted,
    if(was_not_accepted, ' The engine did not accept the Stop that the host sent.', '') AS unheard,
    if(was_not_accepted, 'host', NULL) AS blame,
    about,
    list_transform(about, lambda id: own_id(session_id, id)) AS other_subjects,
    cancelled AS searched_from,
    last_output AS searched_to,
    means,
    CASE
        WHEN new_calls > 0 THEN 'ran ' || counted(new_calls, 'new tool call') || ', starting with ' || call
        WHEN repeats > 0 THEN 'gave ' || counted(repeats + 1, 'result') || ' for ' || call
        ELSE 'kept ' || call || ' running'
    END AS what,
    '. The last result came ' || duration(seconds_late) || ' later' AS how_long,
    [
        cite('cancelled', cancelled, 'the turn was told to stop'),
        cite('called', called, 'the model called ' || call),
        cite('late result', first_output, 'it still gave a result'),
        cite('last result', nullif(last_output, first_output), 'the last result of the cancelled work'),
        cite('turn ended', if(call_id IS NULL, ended, NULL), 'it ended, and did no more work')
    ] AS evidence
FROM cancels
JOIN logs USING (session_id, log_id)
LEFT JOIN turns USING (session_id, log_id, turn)
LEFT JOIN (SELECT requested AS cancelled, accepted FROM interrupts) USING (cancelled)
LEFT JOIN work USING (cancelled)
WHERE call_id IS NOT NULL OR is_primary
