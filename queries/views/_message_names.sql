-- Every name that a message has in any of its session's logs, and every call that any of them shows it waiting behind.
-- A finding's id is built from one of each, so these give the ids that it has when some of the logs are left out.
WITH names AS (
    SELECT session_id, id AS message_id, min(event_id) AS first, min(digest) AS digest,
        list_distinct(list(coalesce(logged_id, id))) AS ids,
        list_distinct(list(own_id(session_id, parent))) AS calls
    FROM events
    WHERE kind IN ('message_sent', 'message_queued')
    GROUP BY session_id, id
)
SELECT
    session_id,
    message_id,
    -- Two logs that are never scanned together share no id, but they do share the text.
    list_append(ids, 'text-' || digest || '-' || row_number() OVER (PARTITION BY session_id, digest ORDER BY first))
        AS ids,
    list_append(calls, session_id) AS scopes
FROM names
