"""A desktop notification, through the system's own program. It holds no log text, since a locked screen shows it."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from forensics.judging.rule import Rule
from forensics.model.results import Finding
from forensics.support.text import counted

_SECONDS_TO_SEND = 10
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
# Windows shows a toast only for a registered application, so it is sent in PowerShell's name.
_POWERSHELL = r"""
$ErrorActionPreference = 'Stop'
$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $toasts::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:FORENSICS_TITLE
$lines.Item(1).InnerText = $env:FORENSICS_MESSAGE
$application = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$toasts::CreateToastNotifier($application).Show([Windows.UI.Notifications.ToastNotification]::new($toast))
"""


def notify_of(findings: Sequence[Finding], rules: Mapping[str, Rule]) -> bool:
    """Sends one notification, named for the first finding, which is the worst. Returns whether it was sent."""
    worst, others = findings[0], findings[1:]
    rule = rules[worst.rule]
    more = f", and {counted(len(others), 'other finding')}" if others else ""
    message = f"{worst.severity.capitalize()}, {worst.confidence}{more}. forensics show {worst.id[:8]}"
    return _send(rule.title if rule.is_built_in else rule.name, message)


def _send(title: str, message: str) -> bool:
    """The words travel as arguments or variables, and never as part of a script."""
    command = {
        "darwin": ["osascript", "-e", _APPLESCRIPT, "--", title, message],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL],
    }.get(sys.platform, ["notify-send", "--app-name=session-forensics", "--", title, message])
    environment = os.environ | {"FORENSICS_TITLE": title, "FORENSICS_MESSAGE": message}
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_SECONDS_TO_SEND,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
