-- Findings above `info` by project, those with the most sessions affected first. A repository's worktrees are one.
WITH repositories AS (SELECT session_id, any_value(project) AS repository FROM rates GROUP BY ALL),
counted AS (
    SELECT session_id, count(*) AS found FROM findings WHERE severity <> 'info' AND preview IS NOT true GROUP BY ALL
)
SELECT
    coalesce(repository, project) AS project,
    count(*) AS sessions,
    coalesce(sum(found), 0)::BIGINT AS findings,
    round(100 * findings / count(*), 1) AS per_100_sessions,
    count(found) AS sessions_affected
FROM sessions
LEFT JOIN repositories USING (session_id)
LEFT JOIN counted USING (session_id)
GROUP BY 1
ORDER BY sessions_affected DESC, sessions DESC, 1
