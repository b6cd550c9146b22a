-- One row for each change that an edit, a write or a patch made to a file. What a shell command wrote is not here.
WITH results AS (
    SELECT session_id, id AS call_id, bool_or(status = 'ok') AS succeeded, bool_and(status = 'elided') AS is_elided
    FROM events
    WHERE kind = 'tool_result'
    GROUP BY ALL
),
patched AS (
    SELECT DISTINCT session_id, id AS call_id, text AS path
    FROM events
    WHERE kind = 'file_patched'
    QUALIFY log_id = min(log_id) OVER (PARTITION BY session_id, id)
)
SELECT
    session_id, -- The session, whose subagents' changes count too.
    call_id, -- The call, as in `tool_calls`.
    coalesce(patched.path, target) AS path, -- The file as the log names it: absolute, or from the working folder.
    patched.path IS NOT NULL OR succeeded AS is_confirmed, -- False where the log leaves results out.
    called AS began, -- The event of the call.
    called_at AS time -- When the call was made.
FROM _first_calls
LEFT JOIN results USING (session_id, call_id)
LEFT JOIN patched USING (session_id, call_id)
WHERE patched.path IS NOT NULL OR (effect = 'write' AND target IS NOT NULL AND (succeeded OR is_elided))
