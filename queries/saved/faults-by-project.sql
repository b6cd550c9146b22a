-- Findings above `info` for each 100 sessions, by project.
SELECT
    project,
    count(*) AS sessions,
    coalesce(sum(findings), 0)::BIGINT AS findings,
    round(100 * coalesce(sum(findings), 0) / count(*), 1) AS per_100_sessions
FROM sessions
LEFT JOIN (SELECT session_id, count(*) AS findings FROM findings WHERE severity <> 'info' GROUP BY ALL) USING (session_id)
GROUP BY ALL
ORDER BY per_100_sessions DESC, sessions DESC, project
