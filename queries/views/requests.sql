-- One row for each control request in a two-way log.
SELECT
    session_id, -- The session.
    log_id, -- The log.
    id AS request_id, -- The request's id.
    min(name) AS name, -- Its type, in the engine's words.
    min(status) FILTER (kind = 'request_sent') AS asker, -- `host` or `engine`.
    min(parent) AS call_id, -- The tool call that it is about.
    min(event_id) FILTER (kind = 'request_sent') AS sent, -- The event of the request.
    min(time) FILTER (kind = 'request_sent') AS sent_at, -- When.
    min(event_id) FILTER (kind = 'request_closed') AS closed -- Its answer or withdrawal.
FROM events
WHERE kind IN ('request_sent', 'request_closed')
    AND log_id IN (SELECT log_id FROM logs WHERE list_contains(shows, 'requests'))
GROUP BY session_id, log_id, id
HAVING sent IS NOT NULL
