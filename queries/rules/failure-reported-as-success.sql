/*
title = "A failed turn was labelled a success"
severity = "medium"
needs = ["turn_results", "api_errors"]
only_with = ["turn_ended"]
summary = "{turns} failed with {error}, and the result's subtype is `success`."
expected = "A result's subtype says that the turn failed when it did."
why = "A host or a CI job that reads only the subtype goes green with no work done."
remedy = "In the host, read `is_error` and `terminal_reason`, not `subtype`."
gives_way_to = ["session-wedged", "retries-exhausted"]
look_alikes = ["A turn that was stopped on purpose.", "The empty result of a local command."]
references = [
    "https://github.com/anthropics/claude-agent-sdk-typescript/issues/383",
    "https://github.com/anthropics/claude-code-action/issues/1499",
]
*/
WITH errors AS (
    SELECT log_id, turn, max(event_id) AS error, arg_max(id, event_id) AS error_id, arg_max(digest, event_id) AS cause
    FROM events
    WHERE kind = 'api_error' AND agent IS NULL
    GROUP BY ALL
)
SELECT
    session_id,
    own_id(session_id, coalesce(arg_min(id, event_id), min(seq)::VARCHAR)) AS subject,
    'proven' AS confidence,
    list(error_id) AS about,
    if(count(*) = 1, 'Turn ' || min(turn), counted(count(*), 'turn')) AS turns,
    coalesce(quoted(nullif(arg_min(text, event_id), '')), 'an error') AS error,
    [
        cite('failed', arg_min(errors.error, event_id), 'an error took the place of the reply'),
        cite('labelled', min(event_id), 'the result says success')
    ] AS evidence
FROM events
LEFT JOIN errors USING (log_id, turn)
WHERE kind = 'turn_ended' AND status = 'failed' AND name = 'success'
GROUP BY session_id, log_id, cause
