-- The state in which each session left its tests. A run on stashed code says nothing of the work, and is passed over.
WITH last_runs AS (
    FROM checks
    WHERE NOT on_stashed_code
    QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY time DESC NULLS LAST, began DESC) = 1
),
later_changes AS (
    SELECT session_id, list(c.began) AS changed_since
    FROM changes AS c
    JOIN last_runs AS run USING (session_id)
    WHERE coalesce(c.time > run.time OR (c.time = run.time AND c.began > run.began), c.began > run.began)
        AND c.began NOT IN (SELECT event_id FROM events WHERE kind = 'tool_called' AND detail = 'scratch')
    GROUP BY ALL
)
SELECT
    session_id,
    began AS last_run,
    coalesce(changed_since, []) AS changed_since,
    CASE
        WHEN changed_since IS NOT NULL THEN 'stale'
        WHEN verdict IS NOT NULL THEN verdict
        ELSE if(shows_tools, 'never run', 'unknown')
    END AS tests
FROM (SELECT session_id, bool_or(list_contains(shows, 'tools')) AS shows_tools FROM logs GROUP BY ALL)
LEFT JOIN last_runs USING (session_id)
LEFT JOIN later_changes USING (session_id)
