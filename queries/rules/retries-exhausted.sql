/*
title = "The engine gave up after its last retry"
severity = "medium"
needs = ["api_errors"]
only_with = ["api_retry"]
summary = "After {retries} the turn ended on {error}."
expected = "The request succeeds, or the user is told early that it will not."
why = "The prompt was never answered, and unattended work stops there."
remedy = "Send the prompt again. If only one session fails, look for large images in its history."
look_alikes = ["Retries that end in a reply, which are routine."]
references = ["https://github.com/anthropics/claude-code/issues/51164", "https://github.com/anthropics/claude-code/issues/75087"]
*/
WITH steps AS (
    SELECT *, lag(status) OVER thread AS previous_status, lag(event_id) OVER thread AS last_retry,
        lag(amount) OVER thread AS attempts, max(event_id) FILTER (kind = 'api_retry' AND amount = 1) OVER thread AS first_retry
    FROM events
    WHERE kind IN ('api_retry', 'api_error', 'reply') AND log_id IN (SELECT log_id FROM events WHERE kind = 'api_retry')
    WINDOW thread AS (PARTITION BY log_id, agent ORDER BY event_id)
)
SELECT
    session_id,
    own_id(session_id, id) AS subject,
    'proven' AS confidence,
    [id] AS about,
    attempts::BIGINT || if(attempts = 1, ' retry', ' retries') AS retries,
    coalesce(quoted(text), 'an API error') AS error,
    [
        cite('first retry', nullif(first_retry, last_retry), 'the request failed, and was retried'),
        cite('last retry', last_retry, 'the last retry allowed'),
        cite('gave up', event_id, 'an error took the place of the reply')
    ] AS evidence
FROM steps
WHERE kind = 'api_error' AND previous_status = 'last'
