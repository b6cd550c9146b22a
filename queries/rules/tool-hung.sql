/*
title = "A tool call hung"
harm = "waste"
needs = ["tools", "replies", "clock"]
summary = "{call} {hung}{held_up}."
headline = "A call to {tool} hangs, and is not timed out in good time"
expected = "A call that does not return is timed out, and the model is told."
why = "The session looks busy while nothing is being done, and messages wait behind the call."
remedy = "Check whether the call took effect before you repeat it, and give the tool a time-out."
absent = "a result for the call"
look_alikes = [
    """A wait at a permission prompt, which looks the same and is far more common. So there must be a sign that the \
        call had started, or that a person could type meanwhile.""",
    "A command within its own time limit, a subagent, or a tool whose job is to wait.",
    "A slow call that did return a result.",
]
references."https://github.com/anthropics/claude-code/issues/80297" = "reports a call that stayed open for 106 minutes."
references."https://github.com/anthropics/claude-code/issues/67239" = "reports a call that gets no result."

[settings]
seconds = 600  # how long a call may stay open, beyond any limit of its own
read_seconds = 120  # the same for a call that only reads, if it was then stopped
*/
SELECT
    u.session_id,
    own_id(u.session_id, u.call_id) AS subject,
    'suspected' AS confidence,
    tool_words(u.tool) AS tool,
    -- Whoever stopped it, or typed behind it, saw it hang. Of a subagent they saw only that it was busy.
    u.agent IS NULL AS on_screen,
    [u.tool] AS incident,
    u.tool AS same_cause,
    [u.call_id] AS about,
    call_words(u.tool, u.effect, u.target) AS call,
    -- A process that was closed at an unknown time was last known to be alive when somebody typed.
    CASE WHEN u.result IS NOT NULL AND u.outcome <> 'unknown' THEN u.result_at
        WHEN sequel_kind IN ('turn_started', 'reply', 'process_exited') THEN sequel_at ELSE last_typed_at
    END AS open_until,
    seconds_between(coalesce(began_at, u.called_at), open_until) AS seconds_open,
    'was still open after ' || duration(seconds_open) || ', with no result' AS hung,
    '. ' || counted(messages_held_up, 'message') || ' waited behind it' AS held_up,
    'It may have been slow and not stuck, or waiting for permission.' AS doubt,
    u.called AS searched_from,
    coalesce(u.result, sequel) AS searched_to,
    [
        cite('called', u.called, tool_words(u.tool) || ' was called'),
        cite('running', started, how_known),
        cite('typed', typed, 'a message was sent meanwhile'),
        cite('given up', searched_to, if(u.result IS NULL, 'the session went on without its result', 'it was stopped'))
    ] AS evidence
FROM _unanswered_calls AS u
JOIN tool_calls AS c USING (session_id, call_id)
JOIN events AS e ON e.event_id = u.called
WHERE coalesce(c.outcome, 'none') NOT IN ('ok', 'error') AND refused IS NULL AND CASE
    WHEN u.effect = 'read' AND u.outcome = 'aborted' AND u.agent IS NULL THEN seconds_open > $read_seconds
    WHEN u.effect IN ('read', 'other') OR (u.effect = 'run' AND e.amount IS NOT NULL)
        THEN coalesce(started, typed) IS NOT NULL AND seconds_open > $seconds + coalesce(e.amount, 0)
END
UNION ALL BY NAME
SELECT
    c.session_id,
    own_id(c.session_id, call_id) AS subject,
    'suspected' AS confidence,
    tool_words(tool) AS tool,
    c.tool AS same_cause,
    [call_id] AS about,
    [c.tool] AS incident,
    call_words(c.tool, effect, target) AS call,
    'hung for ' || duration(seconds) || ', until it was timed out' AS hung,
    'Give the tool a shorter time-out, and check whether the call took effect.' AS remedy,
    'The computer may have been asleep for part of that time.' AS doubt,
    [cite('called', called, tool_words(c.tool) || ' was called'), cite('timed out', result, 'it was timed out')]
        AS evidence
FROM tool_calls AS c
JOIN events AS r ON r.event_id = result AND r.detail = 'timed_out'
WHERE effect IN ('read', 'other') AND seconds > $seconds
