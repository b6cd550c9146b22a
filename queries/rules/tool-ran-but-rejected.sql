/*
title = "A tool ran, but the model was told that it was rejected"
harm = "hidden_effects"
needs = ["tools", "rejections"]
only_with = ["tool_result:rejected"]
summary = "{call} {ran} before it was stopped, {told}."
headline = "{tool} is reported as rejected when it is stopped in mid-run"
expected = """The result of a tool that was stopped in mid-run says that it had started, and that its effects are \
    unknown."""
recurrence = "This finding covers {count} calls of one reply."
why = "The model goes on as if nothing had changed."
remedy = "Check what the call left behind, and tell the model that it ran."
gives_way_to = ["tool-hung"]
out_of = "rejected calls"
undecided = """Before 2.1.358, a transcript often cannot tell a refusal from a Stop in mid-run; a stream capture or \
    the `--debug` log can."""
look_alikes = [
    "A plan or a question that was turned down, or a refusal with typed feedback. Both are answers at a prompt.",
    "A refusal at the permission prompt, which rightly has the same text. Elapsed time cannot tell the two apart.",
    "The second of two calls in one reply, which may not have started.",
    "A commit or a push that was later run again, and succeeded. That is `low`.",
    "A subagent that was stopped by refusing one of its calls. The person saw its edits, so that is `medium`.",
]
partly_mended.claude-code.release = "2.1.358"
partly_mended.claude-code.how = "the result goes on to tell the model that the call had started"
references."https://github.com/anthropics/claude-code/issues/86001" = """reports the same text and `user-rejected` \
    stamp for a running tool, on 2.1.227."""
references."https://github.com/anthropics/claude-code/issues/88608" = """shows the harm: a commit existed while the \
    model was told that nothing was written."""
references."https://github.com/anthropics/claude-code/issues/47282" = """reports the wording after Esc in the \
    terminal, on 2.1.104."""

[settings]
unproven_seconds = 1   # a call that is only suspected to have run, for less than this, is `low`
command_seconds = 120  # so is such a command that was open for longer than this, unless it set a longer limit
brief_seconds = 10     # and a subagent or other tool that ran for less than this and made no known edit
*/
-- Git does nothing twice, so the same commit or push that later succeeds leaves nothing to check.
WITH reruns AS (
    SELECT session_id AS rerun_in, target AS rerun_target, called AS rerun
    FROM tool_calls
    SEMI JOIN (SELECT session_id, id AS call_id FROM events WHERE kind = 'git_ran' AND detail IS NULL)
        USING (session_id, call_id)
    WHERE outcome = 'ok'
),
corrections AS (
    SELECT DISTINCT session_id, id AS call_id FROM events WHERE kind = 'tool_result' AND name = 'corrected'
)
SELECT
    c.session_id,
    own_id(c.session_id, c.call_id) AS subject,
    CASE
        WHEN refused IS NOT NULL OR effect = 'ask' THEN 'clear'
        WHEN started IS NOT NULL THEN 'proven'
        WHEN hinted IS NOT NULL THEN 'suspected'
        ELSE 'undecided'
    END AS confidence,
    corrections.call_id IS NOT NULL AS is_corrected,
    [reply_id || '/' || confidence] AS incident,
    is_corrected OR rerun IS NOT NULL AS made_good,
    -- Where the person saw a call hang, its possible effects are the news, and not the hang.
    if(effect = 'read' OR (effect = 'other' AND c.agent IS NOT NULL), [c.call_id], NULL) AS about,
    CASE
        -- Whoever refused a subagent's last call saw its edits, so they weigh as less. Only the model is misled.
        WHEN ended_on_a_refusal AND writes > 0 THEN [touch('other', NULL)]
        ELSE coalesce(touched_by_its_calls, [touch(effect, target)])
    END AS touched,
    -- A command that stayed open beyond its time limit spent that time waiting, most likely for permission.
    effect = 'run' AND seconds > coalesce(time_limit, $command_seconds) AS outlasted_its_limit,
    (started IS NULL AND (seconds < $unproven_seconds OR hint.name = 'no_prompts' OR outlasted_its_limit))
        OR (effect NOT IN ('write', 'run') AND coalesce(writes, 0) = 0 AND seconds < $brief_seconds) AS is_slight,
    tool_words(tool) AS tool,
    call_words(tool, effect, target) AS call,
    concat(
        if(started IS NULL, 'seems to have run', 'ran'),
        if(began_at IS NULL, ' for up to ', ' for ') || duration(nullif(greatest(seconds, 0), 0)),
        CASE
            WHEN writes > 0 THEN ' and edited files'
            WHEN changed_nothing THEN ', with no sign of a change,'
        END
    ) AS ran,
    if(is_corrected,
        'and its result goes on to say so. Only the stamp and the opening words still call it rejected',
        'yet its result says that it was rejected') AS told,
    CASE
        WHEN rerun IS NOT NULL THEN 'Nothing is left to do: the same command was run again later, and succeeded.'
        WHEN is_corrected THEN 'Check what the call left behind. The model has been told that it ran.'
        WHEN effect = 'wait' THEN 'It was only a wait. Check how the task that it waited for ended.'
        WHEN effect = 'read' OR changed_nothing THEN 'It only looked, so only its work was lost.'
    END AS remedy,
    'It may have been stopped before it began. Check for its effects. A capture or a debug log can prove a start.'
        AS doubt,
    [
        cite('called', called, tool_words(tool) || ' was called'),
        cite('running', if(refused IS NULL, coalesce(started, hinted), NULL), how_known),
        cite('refused', nullif(refused, result), 'it was refused before it could run'),
        cite('reported as rejected', result, if(is_corrected, 'its result is stamped as rejected, and corrects itself',
            'the model was told that it was rejected')),
        cite('run again', rerun, 'the same command was run again, and succeeded')
    ] AS evidence
FROM (SELECT * FROM tool_calls WHERE outcome = 'rejected') AS c
JOIN (SELECT event_id AS called, parent AS reply_id, amount AS time_limit FROM events) USING (called)
ASOF LEFT JOIN reruns ON rerun_in = c.session_id AND rerun_target = c.target AND c.called < rerun
LEFT JOIN _subagent_work USING (session_id, call_id)
LEFT JOIN corrections ON corrections.session_id = c.session_id AND corrections.call_id = c.call_id
LEFT JOIN (SELECT event_id AS hinted, name FROM events) AS hint USING (hinted)
