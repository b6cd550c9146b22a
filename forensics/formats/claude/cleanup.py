"""When it starts, Claude Code deletes the transcripts that were last written more than `cleanupPeriodDays` ago."""

import math

from forensics.formats.claude import config_folder
from forensics.formats.claude.hooks.obstacles import managed_settings, user_settings
from forensics.formats.shared.program import Cleanup

_SETTING, _DESKTOP_SETTING = "cleanupPeriodDays", "desktopSessionCleanupPeriodDays"
_USUAL_DAYS = 30
_DESKTOP = "claude-desktop"


def cleanup() -> Cleanup:
    """Since 2.1.248 Desktop's sessions are spared, unless a policy sets the period or their own setting ends that."""
    managed = managed_settings()
    settings = user_settings() | managed
    days = _days(settings.get(_SETTING)) or _USUAL_DAYS
    on_desktop = days if _SETTING in managed else max(days, _days(settings.get(_DESKTOP_SETTING)) or math.inf)
    return Cleanup(config_folder() / "projects", days, _SETTING, {_DESKTOP: on_desktop})


def _days(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and value > 0 else None
