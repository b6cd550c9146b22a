-- One row for each Stop that a stream shows, from the richest log that shows it.
SELECT
    session_id, -- The session.
    log_id, -- The log.
    id AS interrupt_id, -- The id of the request.
    min(event_id) FILTER (kind = 'interrupt_requested') AS requested, -- The request; NULL in output alone.
    min(event_id) FILTER (kind = 'interrupt_acknowledged') AS acknowledged, -- The engine's answer.
    bool_or(status = 'ok') AS accepted, -- Whether the answer was a success; NULL if there is none.
    min(time) AS time, -- When it was first seen.
    max(turn) AS turn -- The turn under way when it was sent or answered; NULL if the engine was between turns.
FROM events
WHERE kind IN ('interrupt_requested', 'interrupt_acknowledged')
GROUP BY session_id, log_id, id
QUALIFY log_id = min(log_id) OVER (PARTITION BY session_id, id)
