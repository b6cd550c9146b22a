"""Splits a shell command into the commands that it runs. It reads enough of sh and PowerShell to name each one."""

import re
from typing import NamedTuple

_HEREDOC = re.compile(
    r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_]\w*+)\1([^\n]{0,999}+)\n(.*?)(?:^[ \t]*\2\b|\Z)""", re.S | re.M
)
_FEEDS_A_SHELL = re.compile(r"(?:^|[\s;&|])(?:(?:ba|z)?sh(?: -\w+)*|ssh [^|;&]*) *$")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    |(?P<separator>&&|\|\||\|&?|[;\n()`]|&(?!>))
    |(?P<word>(?:[^\s;&|()`'"\\<>]++|[<>]&?|&>|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+")++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)\"""", re.DOTALL)
_INERT = str.maketrans(dict.fromkeys(" \t\n<>|;&", "_"))
_WRAPPER = re.compile(
    r"""(?:\w+=\S*|[{!]|if|do|then|else|time|nohup|exec|command(?!\ -)|corepack|winpty|caffeinate
    |setsid|cross-env|c8|nyc
    |(?:sudo|env|nice|stdbuf|xargs|xvfb-run|npx|bunx|pnpx|uvx|fvm)
        (?:\ -[unpCI]\ \S+|\ --(?:with|from|package)\ \S+|\ -\S+)*
    |g?timeout(?:\ -[sk]\ \S+|\ -\S+)*\ \S+
    |rtk(?:\ (?:proxy|test|err|summary))?
    |(?:uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba)\ run
        (?:\ (?:-[nepw]|--(?:with[\w-]*|extra|group|package|project|directory|python|env-file|name|prefix))\ \S+
        |\ -\S+)*+(?!\ test\b)
    |(?:fnm|nvm|asdf|volta|pyenv|rbenv)\ (?:exec|run)(?:\ --(?:using|node)\ \S+|\ -\S+|\ v?[\d.]+)*+|pnpm(?=\ node\ )
    |(?:mise|doppler|dotenvx?|op|infisical|aws-vault|direnv|devbox|nix)\ (?:\S+\ )*?(?:--|-c|--command)
    |(?:npm|pnpm|yarn|bun|bundle|vp)(?:\ -\S+(?:\ [^\s-]\S*)??)*\ (?:exec|dlx|x)(?:\ --)?
    |(?:pnpm|yarn|bun)(?:\ -\S+(?:\ [^\s-]\S*)??)*(?:\ run)?
        (?=\ (?:vitest|jest|playwright|mocha|cypress|turbo|nx|tsx|vp)\ )
    |(?:docker|podman)(?:[ -]compose(?:\ -[fp]\ \S+)*)?\ (?:exec|run)
        (?:\ (?:-[euvwp]|--(?:env|user|workdir|network|name|entrypoint))\ \S+|\ -\S+)*\ \S+
    |(?:python[\d.]*|py|\$\w+|\$\{\w+\})(?:\ -[XW]\ \S+|\ -[3uBI]\S*)*(?:\ -m|(?=\ \S+\.py\b))
    |coverage\ run(?:\ --\S+)*(?:\ -m)?|php(?=\ (?:artisan|vendor))|node(?:\ --\S+)*(?=\ \S*node_modules)
    |(?:ba|z)?sh(?:\ -[ex]+)?(?=\ [^-])|(?:pwsh|powershell)(?:\ \S+)*?\ -File|cmd\ /+c
    )\ """,
    re.VERBOSE,
)
_FOLDER_AND_SUFFIX = re.compile(r"(?!\w+=)(?:\S*[/\\])?(\S+?)(?:\.(?:exe|cmd|bat))?(?= |$)")
_RUNS_ITS_ARGUMENT = re.compile(
    r"(?:(?:ba|z)?sh|pwsh|powershell|nix-shell|su|wsl)(?: \S+)*? (?:-\w*c|-Command|--run) |ssh |eval "
    r"|tmux (?:send-keys|new-session|new-window|new) "
)
_DEEPEST = 3
_LONGEST_PART = 1_000


class Part(NamedTuple):
    words: str
    """From the program's name on, without its folder or a wrapper such as `uv run`. A quoted text is one word."""
    before: str
    after: str
    """The operators on each side: `&&`, `||`, `|`, `&` or `;`, and empty at either end of the command."""


def parts_of(command: str, depth: int = 0) -> list[Part]:
    """Comments and the text of a heredoc are left out. The argument of `sh -c` and its like is split in turn."""
    if "<<" in command:
        command = _HEREDOC.sub(_without_its_text, command)
    parts: list[Part] = []
    words: list[str] = []
    for token in _TOKEN.finditer(command.replace("\\\n", " ") + "\n"):
        if token.lastgroup == "word":
            words.append(token[0])
        elif token.lastgroup == "separator":
            operator = {"\n": ";", "|&": "|", "(": ";", "`": ";", ")": ""}.get(token[0], token[0])
            if words and words != ["}"]:
                parts += _command(words, depth)
            if parts and not parts[-1].after:
                parts[-1] = parts[-1]._replace(after=operator)
            words = []
    if parts and parts[-1].after == ";":
        parts[-1] = parts[-1]._replace(after="")
    return [Part(part.words, parts[n - 1].after if n else "", part.after) for n, part in enumerate(parts)]


def decides_exit_code(parts: list[Part], index: int) -> bool:
    """Whether an exit code of 0 for the whole command proves that this part ran and succeeded."""
    settings = " ".join(part.words for part in parts[:index] if part.words.startswith("set "))
    passes_on = {"", "&&"} | ({"|"} if "pipefail" in settings else set()) | ({";"} if " -e" in settings else set())
    # A pipe further on hides only the failure of what feeds it: `a && b | c` stops at `a`.
    later = parts[index + 1 :] if parts[index].after != "|" else parts[index:]
    return (
        parts[index].before != "||"
        and parts[index].after in passes_on
        and all(part.after in passes_on or part.after == "|" for part in later)
    )


def _without_its_text(heredoc: re.Match[str]) -> str:
    line = heredoc.string[heredoc.string.rfind("\n", 0, heredoc.start()) + 1 : heredoc.start()]
    return f"{heredoc[3]}\n{heredoc[4]}" if _FEEDS_A_SHELL.search(line) else heredoc[3]


def _command(raw_words: list[str], depth: int) -> list[Part]:
    words = " ".join(raw_words)
    if "'" in words or '"' in words:
        words = _QUOTED.sub(lambda quoted: (quoted[1] or quoted[2] or "_").translate(_INERT), words)
    words = _bare(words[:_LONGEST_PART])
    while wrapper := _WRAPPER.match(words):
        words = _bare(words[wrapper.end() :])
    if depth < _DEEPEST and _RUNS_ITS_ARGUMENT.match(words):
        quoted = [match for word in raw_words[1:] if (match := _QUOTED.fullmatch(word))]
        script = quoted and (quoted[-1][1] or (quoted[-1][2] or "").replace('\\"', '"'))
        if inner := parts_of(script or "", depth + 1):
            # tmux returns at once, as a command in the background does.
            return [*inner[:-1], inner[-1]._replace(after="&")] if words.startswith("tmux") else inner
    return [Part(words, "", "")]


def _bare(words: str) -> str:
    name = _FOLDER_AND_SUFFIX.match(words)
    return name[1] + words[name.end() :] if name else words
