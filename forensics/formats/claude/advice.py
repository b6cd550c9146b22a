"""What Claude Code's users and hosts can do about a fault, beyond the rule's own remedy."""

ADVICE = {
    "background-work-killed": "A host can prevent this by declaring `perTaskStopAffordance`.",
    "failure-reported-as-success": "Read `is_error` and `terminal_reason`, not `subtype`.",
    "hook-failed-open": "Only exit code 2 blocks.",
    "interrupt-ignored": "Or set `cancel_queued` on the interrupt.",
    "model-switched": "`/model` shows the one in use.",
    "stop-hook-loop": "Its input then has `stop_hook_active` set.",
}
