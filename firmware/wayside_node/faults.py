"""What a run that fails, or is stopped, leaves for the log and for the next boot."""

import io
import sys

CRASH_FILE = "crash.txt"
STOP_FILE = "stop.txt"


def describe(error: BaseException) -> str:
    """The exception, and the innermost files and lines of its traceback."""
    stream = io.StringIO()
    sys.print_exception(error, stream)  # type: ignore[attr-defined]
    # Such a line is:   File "wayside_node/node.py", line 12, in step
    lines = [line.split() for line in stream.getvalue().split("\n") if line.startswith("  File")]
    # Code that was compiled without its lines has everything at line 1, so the function is given.
    places = [
        words[1].strip('",') + ":" + (words[-1] if words[3] == "1," else words[3].strip(","))
        for words in lines[-2:]
    ]
    return f"{type(error).__name__}: {str(error)[:100]} (in {' > '.join(places)})"
