"""What each of Pi's own tools can change. Extensions add others."""

from forensics.formats.shared.tools import Toolbox

TOOLS = Toolbox(
    "command pattern path code", read="read grep find ls", write="edit write", run="bash powershell codemode"
)
