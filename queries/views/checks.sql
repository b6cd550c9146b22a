-- One row for each call that ran tests. A command that only names a runner has none.
WITH latest AS (
    FROM events
    WHERE kind = 'check_ran'
    QUALIFY row_number() OVER (PARTITION BY session_id, id ORDER BY status = 'unknown', log_id, event_id DESC) = 1
)
SELECT
    c.session_id, -- The session.
    c.call_id, -- The call, as in `tool_calls`. For a run in the background, the one that started it.
    latest.name AS kind, -- `test`.
    latest.status AS verdict, -- `passed`, `failed` or `unknown`. The runner's summary outranks the exit code.
    latest.text AS verdict_line, -- The line of output that the verdict rests on, or else the exit code.
    c.target AS command, -- The whole command.
    latest.detail IS NOT NULL AS on_stashed_code, -- Whether `git stash` had set the changes aside.
    latest.event_id AS settled, -- The event of the verdict, in the record that holds that line.
    c.called AS began, -- The event of the call.
    c.called_at AS time -- When the call was made.
FROM latest
JOIN _first_calls AS c ON c.session_id = latest.session_id AND c.call_id = latest.id
