-- One row for each tool call in each log, with what that log alone says of it. Use it where order matters.
WITH parts AS (
    SELECT
        log_id,
        id,
        min(event_id) FILTER (kind = 'tool_called') AS called,
        min(event_id) FILTER (kind = 'tool_result') AS result,
        max(event_id) FILTER (kind = 'tool_result') AS last_result,
        count(*) FILTER (kind = 'tool_result') AS results,
        count(*) FILTER (kind = 'tool_called') AS times_called,
        min(event_id) FILTER (kind = 'tool_finished') AS finished
    FROM events
    WHERE kind IN ('tool_called', 'tool_result', 'tool_finished')
    GROUP BY ALL
)
SELECT
    c.session_id, -- The session.
    c.log_id, -- The log.
    c.id AS call_id, -- The call's id, which every log of the session shares.
    c.agent, -- The subagent that made it; NULL for the main thread.
    c.turn, -- The turn in which it was made.
    c.parent AS reply_id, -- The model's reply that made it.
    coalesce(c.name, 'A tool') AS tool, -- The tool's name.
    c.status AS effect, -- `read`, `write`, `run`, `agent`, `ask`, `wait` or `other`.
    c.text AS target, -- The command, path or description.
    c.digest AS input_digest, -- Equal for equal inputs.
    called, -- The event of the call.
    c.time AS called_at, -- When.
    result, -- The event of its first result.
    r.time AS result_at, -- When.
    r.status AS outcome, -- As the `status` of `tool_result`; NULL if there is no result.
    r.text AS error, -- Why it failed: one line of its result.
    r.amount::BIGINT AS exit_code, -- The command's exit code, where the program records one.
    r.digest AS result_digest, -- Equal for equal results.
    greatest(results - times_called, 0) AS extra_results, -- How many more results it has than it should.
    last_result, -- The event of its last result.
    finished -- The event of its process's end, where that came after an aborted result.
FROM parts
JOIN events AS c ON c.event_id = called
LEFT JOIN events AS r ON r.event_id = result
