-- Findings that count against each release. `worse_for` names the rules for which it is clearly worse than the others.
-- Clearly means that the 95% Wilson intervals are apart, and stay apart without the logs of any one owner.
-- A usage limit, an outage, the model, the user's set-up, `info` and a rule in preview never count against a release.
WITH counted AS (
    SELECT * FROM findings
    WHERE coalesce(blame, 'engine') IN ('engine', 'host') AND severity <> 'info' AND preview IS NOT true
        AND coalesce(cause, '') NOT IN ('limit', 'login', 'server', 'network')
),
ran_on AS (
    SELECT session_id, engine, coalesce(record_version, engine_version) AS engine_version, project
    FROM sessions
    LEFT JOIN (SELECT DISTINCT session_id, record_version FROM events WHERE record_version IS NOT NULL)
        USING (session_id)
),
repositories AS (SELECT session_id, any_value(project) AS repository FROM rates GROUP BY ALL),
totals AS (
    SELECT
        engine, engine_version,
        count(DISTINCT session_id) AS sessions,
        count(id) AS findings,
        round(100 * count(id) / count(DISTINCT session_id), 1) AS per_100_sessions,
        count(DISTINCT session_id) FILTER (id IS NOT NULL) AS sessions_affected,
        count(DISTINCT coalesce(repository, r.project)) AS projects,
        count(DISTINCT coalesce(repository, r.project)) FILTER (id IS NOT NULL) AS projects_affected,
        count(DISTINCT owner) AS owners_affected
    FROM (SELECT * REPLACE (coalesce(engine_version, '') AS engine_version) FROM ran_on) AS r
    FULL JOIN (SELECT * REPLACE (coalesce(engine_version, '') AS engine_version) FROM counted)
        USING (session_id, engine, engine_version)
    LEFT JOIN repositories USING (session_id)
    GROUP BY ALL
),
by_owner AS (
    SELECT
        rule, engine, engine_version, owner,
        sum(sum(release_faults)) OVER one_release AS faults_here,
        sum(sum(out_of)) OVER one_release AS out_of_here,
        sum(sum(release_faults)) OVER one_engine - faults_here AS faults_elsewhere,
        sum(sum(out_of)) OVER one_engine - out_of_here AS out_of_elsewhere,
        sum(release_faults) AS own_faults,
        sum(out_of) AS own_out_of
    FROM rates
    WHERE engine_version IS NOT NULL
    GROUP BY rule, engine, engine_version, owner
    WINDOW one_release AS (PARTITION BY rule, engine, engine_version), one_engine AS (PARTITION BY rule, engine)
),
worse AS (
    SELECT rule, engine, engine_version
    FROM by_owner
    WHERE own_faults > 0 AND owner IS NOT NULL
    GROUP BY ALL
    HAVING count(*) > 1 AND bool_and(
        least(
            rate_at_least(faults_here, out_of_here), rate_at_least(faults_here - own_faults, out_of_here - own_out_of)
        )
        > 1 - rate_at_least(out_of_elsewhere - faults_elsewhere, out_of_elsewhere)
    )
)
SELECT
    totals.* REPLACE (nullif(engine_version, '') AS engine_version),
    round(100 * rate_at_least(sessions_affected, sessions), 1) AS at_least_percent,
    worse_for
FROM totals
LEFT JOIN (SELECT engine, engine_version, string_agg(rule, ', ' ORDER BY rule) AS worse_for FROM worse GROUP BY ALL)
    USING (engine, engine_version)
ORDER BY worse_for IS NULL, sessions DESC, engine, totals.engine_version
