-- Each time that a hook failed and what it hooks went ahead. A guard is a hook that could have blocked it.
WITH failures AS (
    SELECT
        h.session_id, h.log_id, h.event_id, h.record_id,
        h.id AS command,
        h.name AS hook_event,
        h.text AS said,
        h.amount::BIGINT AS exit_code,
        coalesce(h.detail, 'crashed') AS how,
        starts_with(h.status, 'named') AS is_named,
        h.status = 'named:guard' AS reads_as_a_guard,
        -- A command that also runs where it could block nothing is there to watch.
        bool_and(ends_with(h.status, 'guard')) OVER (PARTITION BY h.session_id, h.id)
            -- An error with no exit code may be another hook's refusal.
            AND (c.effect IN ('write', 'run', 'other') AND (c.outcome = 'ok' OR c.exit_code IS NOT NULL)) IS TRUE
            AS let_a_change_through,
        c.effect,
        own_id(h.session_id, coalesce(h.record_id, h.name || h.id)) AS subject
    FROM (SELECT * FROM events WHERE kind = 'hook_failed') AS h
    LEFT JOIN tool_calls AS c ON c.session_id = h.session_id AND c.call_id = h.parent
    -- A guard failed open only if its tool then ran.
    WHERE c.call_id IS NULL OR c.outcome IN ('ok', 'error') OR NOT ends_with(h.status, 'guard')
)
-- A stream does not name the command, so the transcript's account of the same failures is preferred.
SELECT *, arg_min(subject, event_id) FILTER (NOT is_named) OVER one_event AS subject_in_a_stream
FROM failures
WINDOW one_event AS (PARTITION BY session_id, hook_event)
QUALIFY is_named OR NOT bool_or(is_named) OVER one_event
