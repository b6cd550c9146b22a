/*
title = "The engine gave up after its last retry"
harm = "unfinished"
needs = ["api_errors"]
only_with = ["api_error"]
summary = "After {retries} the request ended on {error}."
expected = "The request succeeds, or the user is told early that it will not."
why = "The prompt got no answer, and unattended work stops there."
remedy = "Send the prompt again."
blame = "provider"
recurrence = "This finding covers {count} failed requests{during}."
look_alikes = [
    "Retries that end in a reply, which are routine.",
    "A request that failed because the computer slept through it.",
]
references = [
    "https://github.com/anthropics/claude-code/issues/51164",
    "https://github.com/anthropics/claude-code/issues/75087",
]

[settings]
silent_seconds = 120  # where retries are not logged, a server error that took this long implies them
asleep_seconds = 3600 # an error that took longer than this is put down to a computer that slept
outage_minutes = 30   # failures this close together are one outage, even with a reply between
*/
WITH errors AS (
    SELECT
        *,
        retries_ran_out OR coalesce(
            cause IN ('server', 'network') AND agent IS NULL AND previous_kind IN ('turn_started', 'tool_result')
            AND silent_seconds BETWEEN $silent_seconds AND $asleep_seconds, false
        ) AS gave_up
    FROM _api_errors
    WHERE cause IS DISTINCT FROM 'request' OR retries_ran_out
    QUALIFY bool_or(gave_up) OVER (PARTITION BY log_id)
)
SELECT
    e.session_id,
    own_id(e.session_id, error_id) AS subject,
    if(retries_ran_out, 'proven', 'suspected') AS confidence,
    [error_id] AS about,
    [outage, if(seconds_between(lag(time) OVER of_one_cause, time) <= $outage_minutes * 60,
        lag(outage) OVER of_one_cause, NULL)] AS incident,
    NOT gave_up AS is_sequel,
    e.cause AS same_cause,
    blame,
    if(recovered IS NULL, remedy, 'The session went on later. Check that nothing was skipped.') AS remedy,
    true AS on_screen,
    recovered IS NOT NULL AS made_good,
    seconds_between(time, recovered_at) AS seconds_lost,
    if(writes > 0, [touch('write', NULL)], NULL) AS touched,
    CASE
        WHEN NOT retries_ran_out THEN duration(silent_seconds) || ' of silence'
        ELSE coalesce(e.retries || if(e.retries = 1, ' retry', ' retries'), 'its last retry')
    END AS retries,
    error_words(text) AS error,
    'No retries are logged, so they are inferred from the wait. The computer may have slept instead.' AS doubt,
    [
        cite('first retry', first_retry, 'the request failed, and was retried'),
        cite('last retry', last_retry, 'the last retry allowed'),
        cite('asked', if(retries_ran_out, NULL, previous), 'the model owed a reply from here on'),
        cite('gave up', e.error, 'an error took the place of the reply')
    ] AS evidence
FROM errors AS e
LEFT JOIN _dead_turns ON last_step = e.error
WINDOW of_one_cause AS (PARTITION BY e.log_id, e.agent, e.cause ORDER BY e.error)
