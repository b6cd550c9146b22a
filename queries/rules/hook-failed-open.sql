/*
title = "A hook failed, and everything went on without it"
harm = "false_belief"
needs = ["hooks"]
only_with = ["hook_failed"]
summary = "{hook} {failed}, and {outcome}.{error}"
headline = "A {hook_event} hook {fails}, and nothing is blocked"
expected = """A hook that cannot run is reported where the user will see it, and a guard that fails does not let the \
    action through."""
recurrence = "This finding covers {count} of its failures{during}."
why = "A guard that you rely on is not checking anything."
remedy = "Run the hook's command by hand and mend it."
blame = "setup"
look_alikes = [
    "A hook that blocks on purpose, with exit code 2.",
    "A hook that exits with 1 so that its advice is shown. It did its job, and is not reported.",
    "A hook that was cancelled by a Stop.",
    "A hook whose failure leads to a permission prompt, or blocks the prompt.",
    "A hook that guards nothing, such as one whose command also runs after the tool. That is `low`.",
    "A hook whose command does not read as a guard's, such as one that approves or rewrites calls. That is `medium`.",
    "A hook whose error the person quotes in a prompt. That is `low`.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/81458",
    "https://github.com/anthropics/claude-code/issues/84656",
    "https://github.com/anthropics/claude-code/issues/66649",
]
*/
SELECT
    session_id,
    subject,
    [subject_in_a_stream] AS other_subjects,
    'proven' AS confidence,
    how = 'objected' OR reads_as_a_guard AS is_meant_to_block,
    CASE
        WHEN NOT let_a_change_through OR how = 'silent' THEN 'nuisance'
        WHEN is_meant_to_block AND effect IN ('write', 'run') THEN 'false_belief'
        ELSE 'hidden_effects'
    END AS harm,
    [touch(if(is_meant_to_block, effect, 'other'), NULL)] AS touched,
    -- A person who pasted the hook's error into a prompt knows of it.
    EXISTS (
        FROM messages AS m
        WHERE m.session_id = h.session_id AND m.author = 'person' AND len(said) >= 20
            AND contains(m.text, right(said, 40))
    ) AS on_screen,
    if(how = 'no_shell', 'no shell', concat(hook_event, ' ', command)) AS same_cause,
    [same_cause] AS incident,
    hook_event,
    named('The ' || hook_event || ' hook', if(is_named, command, NULL)) AS hook,
    concat(' with exit code ' || exit_code) AS code,
    CASE how
        WHEN 'timed_out' THEN 'timed out' WHEN 'no_shell' THEN 'could not be started'
        WHEN 'objected' THEN 'objected' || code ELSE 'failed' || code
    END AS failed,
    if(how = 'timed_out', 'times out', 'fails' || code) AS fails,
    if(let_a_change_through, 'the call went ahead without it', 'the session went on without it') AS outcome,
    if(how IN ('crashed', 'objected') AND said <> '', ' It said ' || quoted(said) || '.', '') AS error,
    CASE
        WHEN how = 'timed_out' THEN 'Make the hook faster, or raise its time limit.'
        WHEN how = 'no_shell' THEN 'No shell could start. Check that the session''s working folder still exists.'
        WHEN exit_code IS NULL THEN 'Mend the hook, or remove it.'
        WHEN exit_code = 127 THEN 'It, or a command that it runs, was not found. Restore that, or remove the hook.'
    END AS remedy,
    [cite('failed', event_id, 'the hook failed without blocking')] AS evidence
FROM _hook_failures AS h
WHERE how <> 'advised'
