/*
title = "A failed turn was labelled a success"
harm = "waste"
needs = ["turn_results", "api_errors"]
only_with = ["turn_ended:failed"]
summary = "Turn {turn} failed with {error}, and the result's subtype is `success`."
expected = "A result's subtype says that the turn failed when it did."
why = "A host or a CI job that reads only the subtype goes green with no work done."
remedy = "In the host, check the result for an error, whatever its label says."
gives_way_to = ["session-wedged", "retries-exhausted"]
look_alikes = ["A turn that was stopped on purpose.", "The empty result of a local command."]
references = [
    "https://github.com/anthropics/claude-agent-sdk-typescript/issues/383",
    "https://github.com/anthropics/claude-code-action/issues/1499",
]
*/
WITH errors AS (
    SELECT log_id, turn, max(event_id) AS failed, arg_max(id, event_id) AS error_id, arg_max(digest, event_id) AS cause
    FROM events
    WHERE kind = 'api_error' AND agent IS NULL
    GROUP BY ALL
)
SELECT
    session_id,
    own_id(session_id, coalesce(id, seq::VARCHAR)) AS subject,
    'proven' AS confidence,
    [error_id] AS about,
    [concat_ws('/', log_id, cause)] AS incident,
    turn,
    error_words(text) AS error,
    [
        cite('failed', failed, 'an error took the place of the reply'),
        cite('labelled', event_id, 'the result says success')
    ] AS evidence
FROM events
LEFT JOIN errors USING (log_id, turn)
WHERE kind = 'turn_ended' AND status = 'failed' AND name = 'success'
