-- Findings above `info` by cause, those that hit the most owners and projects first. Rules in preview come last.
SELECT
    rule,
    cause,
    string_agg(DISTINCT blame, ', ' ORDER BY blame) AS blame,
    count(DISTINCT owner) AS owners,
    count(DISTINCT project) AS projects,
    count(DISTINCT session_id) AS sessions,
    count(*) FILTER (confidence = 'proven') AS proven,
    count(*) FILTER (confidence = 'suspected') AS suspected,
    max(time) AS latest
FROM findings
WHERE severity <> 'info'
GROUP BY rule, cause, preview
ORDER BY preview, owners DESC, projects DESC, sessions DESC, rule, cause
