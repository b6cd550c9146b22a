/*
title = "One tool call got several results"
harm = "waste"
needs = ["tools", "replies"]
preview = true
summary = "{call} was called once and has {results}."
expected = "A tool call has exactly one result."
why = "The tool may have run twice, and the API refuses a history that holds both."
remedy = "Check whether the tool's effect happened twice."
gives_way_to = ["work-after-cancel"]
look_alikes = ["A record that a fork or a compaction copied, which keeps its uuid."]
references = [
    "https://github.com/anthropics/claude-code/issues/20508",
    "https://github.com/anthropics/claude-code/issues/21317",
]
*/
SELECT
    c.session_id,
    own_id(c.session_id, call_id) AS subject,
    if(c.outcome IN ('unknown', 'missing', 'elided') OR r.status IN ('unknown', 'missing'), 'suspected', 'proven')
        AS confidence,
    if(confidence = 'proven', 'waste', 'harmless') AS harm,
    [call_id] AS about,
    call_words(tool, effect, target) AS call,
    counted(extra_results + 1, 'result') AS results,
    'One of them is a placeholder, as is written when a session is resumed while it still runs.' AS doubt,
    [
        cite('called', called, tool_words(tool) || ' was called'),
        cite('result', result, 'its result'),
        cite('result again', last_result, 'another result, in a record of its own')
    ] AS evidence
FROM logged_calls AS c
JOIN events AS r ON r.event_id = last_result
WHERE extra_results > 0
