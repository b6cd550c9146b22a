"""A desktop notification. It holds no log text: a locked screen shows it, and on Windows it passes through a script."""

from collections.abc import Mapping, Sequence

from forensics.judging.rule import Rule
from forensics.model.results import Finding
from forensics.support.text import counted


def notify_of(findings: Sequence[Finding], rules: Mapping[str, Rule]) -> bool:
    """One for all of them, named for the first, which is the worst. Returns whether it was sent."""
    from notifypy import Notify

    worst, others = findings[0], findings[1:]
    rule = rules[worst.rule]
    notification = Notify(default_notification_application_name="session-forensics")
    notification.title = rule.title if rule.is_built_in else rule.name
    more = f", and {counted(len(others), 'other finding')}" if others else ""
    notification.message = f"{worst.severity.capitalize()}, {worst.confidence}{more}. forensics show {worst.id[:8]}"
    return bool(notification.send())
