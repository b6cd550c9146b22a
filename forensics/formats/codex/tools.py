"""Codex's tools: what each can change, and how to read its input and its output."""

import re

from forensics.formats.shared.tools import Toolbox, add_result, patched_files
from forensics.formats.shared.verdicts import Printed
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, embedded, mapping, number, prose, sequence, string

SCRIPT = "exec"
TOOLS = Toolbox(
    "command cmd file_path path url description pattern query task_name message input",
    read="view_image list_agents update_plan web_search tool_search",
    write="apply_patch",
    run=f"shell shell_command local_shell exec_command {SCRIPT}",
    agent="spawn_agent",
    ask="request_user_input",
    wait="write_stdin wait wait_agent",
)
REFUSALS = ("exec command rejected by user", "patch rejected by user")
FAILURES = (
    *("apply_patch verification failed", "exec_command failed", "write_stdin failed", "execution error"),
    *("failed to parse function arguments", "failed in sandbox", "patch rejected", "unsupported call"),
)
SCRIPT_HEADERS = ("Script completed", "Script failed", "Script running")
ABORTED = re.compile(r"(?:Wall time: [\d.]+ seconds\n)?aborted(?: by user.*)?\Z")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.MULTILINE)
_EXIT_CODE_IN_JSON = re.compile(r'"exit_code": ?(-?\d{1,10})')
_STILL_RUNNING = re.compile(r'(?:running with (?:session|cell) ID |"session_id": ?|SESSION_ID=)(\d+)')
_LONGEST_HEADER = 300
_BLOCKS_AS_JSON = '[{"type":'
"""How the result of an MCP tool begins."""
# These differ on every call, whatever the command printed.
_CHANGING_HEADER = re.compile(r"^(?:Chunk ID: |Wall time:? ).*\n", re.MULTILINE)
_TOOL_IN_SCRIPT = re.compile(r"\btools\.(\w+)")
_COMMAND_IN_SCRIPT = re.compile(r'\b(?:cmd|command)"?\s*:\s*("(?:[^"\\\n]|\\.)*+"|`[^`]*+`|\'[^\'\n]*+\')')
_PATCH_IN_SCRIPT = re.compile(r'"\*\*\* Begin Patch(?:[^"\\\n]|\\.)*+"')


def add_stored_call(log: Log, place: Place, call_id: str, item: Json, reply_id: str | None) -> Event:
    built_in = {"web_search_call": "web_search", "tool_search_call": "tool_search"}.get(item["type"], "shell")
    tool, given = string(item.get("name")) or built_in, item.get("arguments") or item.get("input")
    arguments = embedded(given) or mapping(item.get("action")) or {"input": None if given == "{}" else given}
    call = TOOLS.add_call(log, place, call_id, tool, _with_command_as_text(arguments), reply_id)
    call.text = _awaited(tool, arguments) or call.text
    if tool == SCRIPT and (script := call.text):
        effects = {TOOLS.effects.get(name, "other") for name in _TOOL_IN_SCRIPT.findall(script)}
        call.status = effects.pop() if len(effects) == 1 else "run"
        if "apply_patch" in script:
            call.files = patched_files(_strings(_PATCH_IN_SCRIPT, script)) or patched_files(script)
        if call.status == "write":
            call.text = ", ".join(call.files) or script
        else:
            call.text = _strings(_COMMAND_IN_SCRIPT, script) or script
    return call


def _awaited(tool: str, arguments: Json) -> str | None:
    """What a call waits for. Its other arguments are limits, which as bare numbers say nothing."""
    if tool == "write_stdin" and (process := arguments.get("session_id")) is not None:
        typed = string(arguments.get("chars"))
        return f"type {typed[:SHORT_TEXT]!r} into process {process}" if typed else f"wait for process {process}"
    if tool == "wait" and (cell := arguments.get("cell_id")) is not None:
        return f"{'stop' if arguments.get('terminate') is True else 'wait for'} script {cell}"
    if tool == "wait_agent":
        agents = filter(None, map(string, sequence(arguments.get("targets") or arguments.get("ids"))))
        return f"wait for {', '.join(agents) or 'a subagent'}"
    return None


def add_stored_result(log: Log, place: Place, call_id: str, output: str, has_failed: bool) -> Event:
    """`has_failed` is what an earlier event said of the call. The result itself has only words."""
    header, separator, printed = output.partition("Output:\n")
    if separator:
        exit_code = _exit_code(header, printed)
        has_failed = has_failed or "Script failed" in header
    else:
        # The oldest shell tool, and `apply_patch` beside it, answer in JSON with the exit code at the end.
        in_json = _EXIT_CODE_IN_JSON.search(output[-100:]) if '"metadata"' in output[-100:] else None
        exit_code, printed = in_json and int(in_json[1]), output
        if exit_code:
            printed = string(embedded(output).get("output")) or output
    if ABORTED.match(output):
        outcome = "aborted"
    elif output.startswith(REFUSALS):
        outcome = "denied"
    else:
        outcome = "error" if has_failed or exit_code or output.startswith(FAILURES) else "ok"
    if outcome == "error" and header.startswith(SCRIPT_HEADERS):
        printed = string(embedded(printed).get("output")) or printed
    elif outcome == "error" and printed.startswith(_BLOCKS_AS_JSON):
        printed = prose(embedded(f'{{"blocks":{printed}}}').get("blocks")) or printed
    result = add_result(log, place, call_id, outcome, printed, number(exit_code), _printed(output, header, exit_code))
    result.digest = digest(
        _CHANGING_HEADER.sub("", header) + output[len(header + separator) :] if separator else output
    )
    return result


def _printed(output: str, header: str, exit_code: int | None) -> Printed:
    """A script may print a command's result as JSON, and the oldest shell tool always does."""
    is_script = header.startswith(SCRIPT_HEADERS)
    running_as = _STILL_RUNNING.findall(output if is_script else header[:_LONGEST_HEADER])
    is_json = output.startswith('{"output"') or (is_script and '{"' in output)
    return Printed(output, exit_code, running_as, is_json, is_of_one_command=not is_script)


def _exit_code(header: str, printed: str) -> int | None:
    """A script completes whatever its commands did. Their exit codes are known only if it printed them."""
    if header.startswith(SCRIPT_HEADERS):
        codes = [int(code) for pattern in (_EXIT_CODE, _EXIT_CODE_IN_JSON) for code in pattern.findall(printed)]
        return next(filter(None, codes), 0) if codes else None
    match = _EXIT_CODE.search(header)
    return int(match[1]) if match else None


def _strings(pattern: re.Pattern[str], script: str) -> str:
    """The values of the JavaScript string literals that the pattern finds, one a line."""
    values = (
        string(embedded(f'{{"value": {literal}}}').get("value")) if literal[0] == '"' else literal[1:-1]
        for literal in pattern.findall(script)
    )
    return "\n".join(filter(None, values))


def _with_command_as_text(arguments: Json) -> Json:
    words = [word for word in sequence(arguments.get("command")) if type(word) is str]
    is_shell_line = len(words) == 3 and words[1] in ("-c", "-lc", "-Command")
    return {**arguments, "command": words[2] if is_shell_line else " ".join(words)} if words else arguments
