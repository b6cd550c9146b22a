-- One row for each subagent or shell task of a session, over all of its logs.
SELECT
    session_id, -- The session.
    id AS task_id, -- The task's id, which for a subagent is also its agent id.
    arg_min(parent, event_id) AS call_id, -- The call that launched it.
    coalesce(arg_min(name, event_id), 'agent') AS kind, -- `agent` or `shell`.
    arg_min(text, event_id) FILTER (events.kind <> 'task_ended') AS description, -- What it was for.
    coalesce(bool_or(status = 'background'), false) AS in_background, -- Whether it ran in the background.
    min(event_id) FILTER (events.kind IN ('task_started', 'agent_started')) AS started, -- The event of its start.
    min(time) FILTER (events.kind IN ('task_started', 'agent_started')) AS started_at, -- When.
    min(event_id) FILTER (events.kind = 'task_stop_requested') AS stop_requested, -- A request to stop this very task.
    min(event_id) FILTER (events.kind = 'task_ended') AS ended, -- The first report of its end.
    min(event_id) FILTER (status = 'completed') AS completed, -- The first report that it completed.
    max(time) FILTER (status = 'completed') AS completed_at, -- When it was last reported so.
    min(event_id) FILTER (status IN ('failed', 'orphaned')) AS failed, -- The first report that it failed.
    min(event_id) FILTER (status = 'killed') AS killed -- The first report that it was killed.
FROM events
WHERE events.kind IN ('agent_started', 'task_started', 'task_stop_requested', 'task_ended') AND id IS NOT NULL
GROUP BY session_id, id
