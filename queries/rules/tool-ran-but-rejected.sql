/*
title = "A tool ran, but the model was told that it was rejected"
severity = "high"
needs = ["tools", "rejections"]
summary = "{call} {ran} before it was stopped, yet its result says that it was rejected."
headline = "{tool} is reported as rejected when it is stopped in mid-run"
expected = "The result of a tool that was stopped in mid-run says that it had started, and that its effects are unknown."
why = "The model goes on as if nothing had changed."
remedy = "Check what the call left behind, and tell the model that it ran."
out_of = "rejected calls"
undecided = "Before 2.1.358, a transcript often cannot tell a refusal from a Stop in mid-run; a stream capture can."
look_alikes = [
    "A refusal at the permission prompt, which rightly has the same text. Elapsed time cannot tell the two apart.",
    "The second of two calls in one reply, which may never have started.",
]
references = ["https://github.com/anthropics/claude-code/issues/86001", "https://github.com/anthropics/claude-code/issues/88608", "https://github.com/anthropics/claude-code/issues/47282"]
*/
SELECT
    session_id,
    own_id(session_id, call_id) AS subject,
    CASE
        WHEN refused IS NOT NULL THEN 'clear'
        WHEN started IS NOT NULL THEN 'proven'
        WHEN hinted IS NOT NULL THEN 'suspected'
        ELSE 'undecided'
    END AS confidence,
    CASE WHEN effect IN ('write', 'run') THEN 'high' WHEN effect IN ('agent', 'other') THEN 'medium' ELSE 'low' END
        AS severity,
    tool,
    concat_ws(' ', tool, quoted(target)) AS call,
    concat(
        if(started IS NULL, 'seems to have run', 'ran'),
        if(began_at IS NULL, ' for up to ', ' for ') || duration(nullif(greatest(seconds, 0), 0))
    ) AS ran,
    'It may have been stopped just before it began. Check for its effects; a stream capture can prove a start.' AS doubt,
    [
        cite('called', called, tool || ' was called'),
        cite('running', if(refused IS NULL, coalesce(started, hinted), NULL), how_known),
        cite('refused', nullif(refused, result), 'it was refused before it could run'),
        cite('reported as rejected', result, 'the model was told that it was rejected')
    ] AS evidence
FROM tool_calls
WHERE outcome = 'rejected'
