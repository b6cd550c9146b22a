"""What each of Claude Code's tools can change."""

from forensics.formats.shared.tools import Toolbox

TOOLS = Toolbox(
    "command cmd file_path filePath notebook_path path url description pattern query skill subject reason",
    read="""
        Read Grep Glob LS LSP NotebookRead WebFetch WebSearch ToolSearch
        TaskList TaskGet TaskCreate TaskUpdate TodoRead TodoWrite
    """,
    write="Edit MultiEdit Write NotebookEdit",
    run="Bash PowerShell",
    agent="Agent Task Workflow",
    ask="AskUserQuestion ExitPlanMode EnterPlanMode",
    wait="TaskOutput BashOutput AgentOutputTool Monitor Sleep ScheduleWakeup",
)
