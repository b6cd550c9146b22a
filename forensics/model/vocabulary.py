"""The words that every reader translates into. No vendor owns them, and rules know nothing else."""

from typing import Literal

Kind = Literal[
    "process_started",
    "process_signalled",
    "process_closed",
    "process_exited",
    "message_sent",
    "message_queued",
    "message_delivered",
    "message_withdrawn",
    "message_stranded",
    "turn_started",
    "turn_ended",
    "reply",
    "speaker_line",
    "api_retry",
    "api_error",
    "tool_called",
    "tool_started",
    "tool_refused",
    "tool_result",
    "tool_finished",
    "check_ran",
    "file_patched",
    "git_ran",
    "interrupt_requested",
    "interrupt_acknowledged",
    "interrupt_noted",
    "agent_started",
    "task_started",
    "task_stop_requested",
    "task_ended",
    "wakeup_set",
    "request_sent",
    "request_closed",
    "channel_failed",
    "hook_failed",
    "hook_blocked",
    "compaction",
    "command_ran",
    "notice",
    "chain_broken",
    "suspect_content",
    "unreadable",
    "unknown",
]

Pairing = Literal["id", "text", "time", "order", "implied", "guess"]

PAIRINGS: dict[Pairing, str] = {
    "id": "Both records carry the same id, or there is only one record.",
    "text": "Both carry the same text.",
    "time": "They are in two logs, moments apart, and no other record is as near.",
    "order": "Only their order joins them, and no other pairing would fit.",
    "implied": "No record shows the step. It is placed at the engine's first chance to take it.",
    "guess": "Another pairing would fit the records too. A finding that cites such an event is never proven.",
}

Authorship = Literal["stated", "form", "guess"]

AUTHORSHIPS: dict[Authorship, str] = {
    "stated": "A record says who wrote the message, or shows the host sending it.",
    "form": "It is prose, or has a form that only one author uses.",
    "guess": "It has a machine's form that no reader knows, or the log shows nothing of it.",
}

HOOK_TIMED_OUT = "It timed out."

KINDS: dict[Kind, str] = {
    "process_started": "An engine process began. `status`: `spawned`, or `resumed` when its start is inferred. "
    "`name`: the host's label.",
    "process_signalled": "The host sent a signal. `name`: the signal.",
    "process_closed": "The host closed the engine's input, or its connection to it.",
    "process_exited": "The engine process ended. `amount`: its exit code.",
    "message_sent": "The host wrote message `id`. `name`: its author (`person`, `command`, `task`, `system`). "
    "`status`: its priority (`now`, `next`, `later`). `parent`: the call that was open.",
    "message_queued": "The engine took message `id` into its queue. Columns as for `message_sent`.",
    "message_delivered": "Message `id` was put before the model. `status`: `recorded`, `assumed` when the log only "
    "implies it or its pairing is a guess, or `as_text` for a command that was passed on as prose. `parent`: the "
    "host's id for it.",
    "message_withdrawn": "Message `id` left the queue undelivered. `status`: `requested` or `unexplained`.",
    "message_stranded": "Message `id` was still undelivered at this record. `status`: `gone` (it can no longer "
    "come), `doubtful`, or, while it may well still come, `overtaken` or `log_ends`. `text`: what happened.",
    "turn_started": "Turn `id` began. `name`: the author of what began it.",
    "turn_ended": "A turn ended. `status`: `completed`, `aborted` or `failed`. `name`: `success` if it was "
    "labelled so, `unanswered` if the model said nothing after the prompt or its last result, `halted` if the "
    "harness itself ended it, for the reason in `text`, or `ended_on_purpose` if a tool or a hook did. "
    "`amount`: output tokens.",
    "reply": "The model began reply `id`. `name`: the model. `amount`: output tokens. `status`: `placeholder` if it "
    "is only the harness's stock phrase for no answer.",
    "speaker_line": "A line of reply `id`, outside code, opens as a user's or the harness's turn would. `name`: "
    "the label. `status`: `quoted` if the reply reads as a dialogue.",
    "api_retry": "A model request failed and will be retried. `amount`: the attempt. `status`: `last` for the last.",
    "api_error": "An error stands in for the model's reply. `amount`: the HTTP status. `status`: its cause: "
    "`request` (it is itself refused), `limit`, `login`, `server` or `network`. "
    "`name`: the content that it blames, as in `suspect_content`. `detail`: `too_long` if the conversation is.",
    "tool_called": "The model made call `id` to tool `name`, in reply `parent`. `status`: its effect (`read`, "
    "`write`, `run`, `agent`, `ask`, `wait`, `other`). `text`: what it acts on. `digest`: of its input. "
    "`amount`: the seconds that it allows itself, if it says. `detail`: `scratch` if it writes one of the "
    "agent's own plans or notes.",
    "tool_started": "Call `id` was running. `status`: `proof` or `hint`. `amount`: seconds that it had run by then. "
    "`text`: how the record shows it. `name`: `no_prompts` for a hint that rests on the permission mode alone.",
    "tool_refused": "Call `id` was stopped before it could run.",
    "tool_result": "The model was given a result for call `id`. `status`: `ok`, `error`, `rejected`, `denied`, "
    "`aborted`, `cancelled` (for a sibling's error), `unknown` or `missing` (placeholders), `deferred` (on purpose), "
    "or `elided` (by the log). `name`: `corrected` if a rejection goes on to say that the call had started, or "
    "`blames_user` if a call that was only cancelled is said to be the user's refusal. `text`: why it failed. "
    "`amount`: its exit code, where the program records one. `detail`: "
    "`timed_out` if the harness gave up waiting for it.",
    "tool_finished": "The process behind call `id` ended, after the call was reported as aborted. `amount`: its "
    "exit code.",
    "check_ran": "Call `id` ran a check. A later event of the same call replaces this one. `name`: `test`. `status`: "
    "`passed`, `failed` or `unknown`. `text`: the line that shows it. `detail`: `stashed` if changes were set aside.",
    "file_patched": "Call `id` changed the file in `text`. Only a patch or a script has these: an edit names its file.",
    "git_ran": "Call `id` made a commit or a push. `status`: `commit` or `push`. `text`: git's line about it. "
    "`detail`: `unconfirmed` if the log shows neither success nor failure.",
    "interrupt_requested": "The host sent Stop `id`. `amount`: for how many seconds the engine had been silent with "
    "no call open, where a reply comes in pieces.",
    "interrupt_acknowledged": "The engine answered Stop `id`. `status`: `ok` or `refused`.",
    "interrupt_noted": "The engine recorded that a turn was interrupted.",
    "agent_started": "Subagent `id` began, for call `parent`. `digest`: of its prompt.",
    "task_started": "Task `id` began, or moved to the background, for call `parent`. `status`: `background` or "
    "`foreground`. `name`: `agent` or `shell`.",
    "task_stop_requested": "The host or the model asked to stop task `id`.",
    "task_ended": "Task `id` was reported as ended. `status`: `completed`, `failed`, `killed` or `orphaned`. "
    "`text`: the API error that the report gives as its result, if it does.",
    "wakeup_set": "Call `id` asked for the model to be woken after `amount` seconds.",
    "request_sent": "Control request `id`, of type `name`. `status`: who asked, `host` or `engine`. `parent`: the "
    "call that it is about.",
    "request_closed": "Request `id` was closed. `status`: `answered` or `withdrawn`.",
    "channel_failed": "Call `id` failed because the engine could not reach the host to ask for permission.",
    "hook_failed": "Hook `id` failed at event `name`, and did not block. `parent`: the call. `amount`: its exit "
    "code. `status`: `named` if `id` is its command, and after a colon `observer` if it could block nothing, "
    "`guard` if its command reads as a guard's, or else `possible guard`. `text`: its error, or "
    f"`{HOOK_TIMED_OUT}` `detail`: `crashed`, `timed_out`, `objected` (it meant to block, with the wrong exit code), "
    "`no_shell` (the engine could start none), `advised` or `silent`.",
    "hook_blocked": "A hook refused to let the turn end. `text`: its feedback.",
    "compaction": "The context was compacted. `status`: `auto`, `manual`, `partial`, `gave_up`, or NULL if the log "
    "does not say.",
    "command_ran": "The harness ran command `name` itself. `status`: `model` if it can change the model.",
    "notice": "The harness said something of its own, such as a warning. `text`: its words.",
    "chain_broken": "The history has a break here. `status`: NULL if the record's parent is nowhere in its file, "
    "`stale` if the engine resumed from an old record and so left finished turns out, `reused` if the record has "
    "the number of an earlier one, or `summary_is_error` if a compaction kept the error in `text` as its summary.",
    "suspect_content": "Content of a kind that the API refuses. `name`: `empty_text`, `image` or `lone_surrogate`.",
    "unreadable": "Bytes that may have been a record. `name`: the kind of problem.",
    "unknown": "A record of a type that no reader knows. `name`: the type.",
}

Capability = Literal[
    "tools",
    "rejections",
    "queue",
    "clock",
    "host_input",
    "interrupts",
    "interrupt_receipts",
    "requests",
    "tasks",
    "notifications",
    "turn_results",
    "replies",
    "api_errors",
    "hooks",
    "compactions",
    "history",
]

_RECORD = "Log both directions with `forensics record`."

# Why a log that lacks a capability cannot be checked, and how to get one that can.
CAPABILITIES: dict[Capability, str] = {
    "tools": "These logs hold no tool calls or results.",
    "rejections": "This format never words a stopped tool as rejected.",
    "queue": f"These logs do not show when a message was sent and when it was read. {_RECORD}",
    "clock": f"These logs have no clock, so a wait cannot be measured. {_RECORD}",
    "host_input": f"These logs do not show what the host sent. {_RECORD}",
    "interrupts": f"These logs do not show a Stop. {_RECORD}",
    "interrupt_receipts": f"These logs would hold no trace of a Stop that did nothing. {_RECORD}",
    "requests": f"Only a two-way capture shows requests with their answers. {_RECORD}",
    "tasks": "This format does not report subagents or background tasks.",
    "notifications": "These logs do not show task notifications in the queue.",
    "turn_results": f"Only a stream shows the result that closes each turn. {_RECORD}",
    "replies": "These logs do not hold the model's replies.",
    "api_errors": "API errors and retries are not read from this format.",
    "hooks": "These logs do not report hooks.",
    "compactions": "Compactions are not read from this format.",
    "history": "These logs do not show the history that the model is given.",
}
