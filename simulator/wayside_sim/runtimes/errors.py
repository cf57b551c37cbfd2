"""How a script on a runtime fails."""

from wayside_node.errors import WaysideError


class ScriptError(WaysideError):
    """A script raised, hung or crashed its runtime. `output` is what it had printed."""

    def __init__(self, runtime: str, reason: str, output: str) -> None:
        ending = f"\nIts output ended:\n{output[-500:]}" if output.strip() else ""
        super().__init__(f"The script failed on {runtime}: {reason.strip()}{ending}")
        self.reason = reason
        self.output = output
