-- Each queued notification that a background task had finished or failed.
SELECT m.*, queue.log_id, report.id AS task_id
FROM messages AS m
JOIN events AS queue ON queue.event_id = m.queued
-- The record that queues a notification also reports the task's end.
JOIN events AS report ON report.log_id = queue.log_id AND report.seq = queue.seq AND report.kind = 'task_ended'
WHERE author = 'task' AND report.status <> 'killed'
    -- A subagent's tasks pass through the same queue, and the main thread is not meant to hear of them.
    AND (report.parent IS NULL OR (queue.log_id, report.parent) IN (SELECT (log_id, call_id) FROM logged_calls))
