"""What a shell command can leave behind, as far as its words show."""

import re
from typing import Literal

from forensics.formats.shared.runners import SCRIPT, runner_of
from forensics.formats.shared.shell import parts_of

Reach = Literal["lasting", "unknown", "rebuildable", "nothing"]

REACHES: tuple[Reach, ...] = ("lasting", "unknown", "rebuildable", "nothing")
"""Widest first: a change that stays, any other command, a test or a build, and a command that only reads."""

STAND_INS: dict[Reach, str] = {"lasting": "lasting-command", "rebuildable": "build-or-test"}
"""What a redacted command begins with, so that it is weighed as the real one was."""
GUARD_STAND_IN = "guard-command"
"""The same, for a hook's command that reads as a guard's."""

_READS = (
    r"(?:cd|ls|cat|head|tail|wc|grep|rg|pwd|echo|which|stat|du|df|ps|tree|file|diff|jq|sleep|nl|cut|pgrep"
    r"|find(?![^\n]* -(?:delete|exec|ok|fprint|fls))|sed -n(?= '?[\d,]+p'?\s)(?![^\n|;&]* -i)"
    r"|git (?:status|log|diff|show|blame|grep|rev-parse|ls-files))"
)
_READ_ONLY_COMMAND = re.compile(rf"(?:\s*+{_READS}(?:[ \t](?:2>&1|2>/dev/null|[^;&|<>`$\n])*+)?(?:&&|\|\|?|;|\n|$))++")
_FIRST_VERB = re.compile(rf"\s*({_READS})")

_ONLY_LOOKS = re.compile(
    rf"$|\w+=\S*$|\S+ --version$"
    rf"|(?:{_READS}|sort|uniq|base64|awk|tr|true|export|source|printf|date|for|while|until|test|set|done|fi|tee"
    r"|\[\[?|(?i:(?:Get|Select|Format)-\w+|(?:Where|Sort|Measure)-Object|Test-Path|Write-(?:Host|Output))"
    r"|git (?:fetch|tag(?=\s*$| -l| --list))|gh (?:\w+ (?:view|list|watch|checks|diff|status))"
    r"|gh api(?!.* (?:-[XfF]|--method|--input|--(?:raw-)?field)))(?:\s|$)"
)
_BUILDS = re.compile(
    rf"(?:{STAND_INS['rebuildable']}|tsc"
    r"|eslint|ruff check|mypy|pyright|golangci-lint|xcodebuild|cmake|ninja|docker(?: compose)? build|make(?=\s*$| -j)"
    r"|(?:npm|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|mix|mvnw?|gradlew?|make|just|mise|task|turbo|nx|bazel|flutter"
    r"|next|vite|zig)(?: +(?:run|-\S+(?: [^\s-]\S*)??))* +(?:build|test|check|lint|clippy|vet|compile|bench"
    r"|type-?check|analyze|assemble|verify)[\w:-]*)(?:\s|$)"
)
_LASTS = re.compile(
    rf"(?:{STAND_INS['lasting']}|git(?: -C \S+)? (?:push|tag|commit|merge|rebase|reset|cherry-pick|revert|clean|stash)"
    r"|gh \w+ (?:create|merge|close|delete|comment|edit|upload)|(?:terraform|tofu|pulumi) (?:apply|destroy|up)"
    r"|kubectl (?:apply|delete|scale|patch)|helm (?:install|upgrade|uninstall)|docker push|alembic (?:up|down)grade"
    r"|rm(?! +(?:-\w+ +)*\S*(?:tmp|cache|dist|build|target|node_modules))|mv|sed -i|dropdb)(?:\s|$)"
    r"|(?!.*(?:--dry-run|--help|\b(?:status|list|get|describe|show|logs?|test)\b))"
    r"(?:\S+ +){0,3}?(?:\S*[:/_-])?(?:migrate|migrations?|deploy|publish|db[ :]push)(?:[\s:_-]|\.\w+\b|$)"
)
_REDIRECTS_TO_A_FILE = re.compile(r">(?![&>]| ?/dev/null| ?/tmp/| ?\$null)")
_EDITS = re.compile(
    r"(?:sed|perl)(?: -\w+)* -\w*i|(?:mv|cp|rm|patch|git (?:apply|mv|rm|restore)|Set-Content|Out-File) "
)
_WRITES_INLINE = re.compile(r"\.write_text\(|\bwriteFileSync\(|\bopen\([^()\n]*, *['\"][wa]")
_GUARDS = re.compile(
    r"guard|block|protect|deny|prevent|forbid|restrict|enforce|polic|firewall|gate\b|safe|secur|secret|danger"
    r"|sensitive|destructive|validat|verify|check|scan",
    re.IGNORECASE,
)


def reads_as_a_guard(hook_command: str) -> bool:
    """Many hooks that could block a call only approve, rewrite or record it."""
    return bool(_GUARDS.search(hook_command))


def reading_verb(command: str) -> str | None:
    """The first word of a shell command that can change nothing; None if it might."""
    match = _READ_ONLY_COMMAND.fullmatch(command) and _FIRST_VERB.match(command)
    return match[1] if match else None


def reach_of_command(command: str) -> Reach:
    """The widest reach of any of its parts: `npm test && git push` is no mere test run."""
    return min((reach_of_part(part.words) for part in parts_of(command)), key=REACHES.index, default="nothing")


def reach_of_part(words: str) -> Reach:
    if _ONLY_LOOKS.match(words):
        return "unknown" if _REDIRECTS_TO_A_FILE.search(words) else "nothing"
    if _BUILDS.match(words) or ((runner := runner_of(words)) and runner.name != SCRIPT):
        return "rebuildable"
    return "lasting" if _LASTS.match(words) else "unknown"


def seems_to_write_files(command: str) -> bool:
    """Only the usual ways are known: a redirection, an editor such as `sed -i`, a move, or a script given inline."""
    return bool(_WRITES_INLINE.search(command)) or any(
        _EDITS.match(words) or (_ONLY_LOOKS.match(words) and _REDIRECTS_TO_A_FILE.search(words))
        for words, _, _ in parts_of(command)
    )
