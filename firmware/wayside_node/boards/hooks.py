"""The user's own file, wayside_user.py. Nothing that goes wrong in it stops the node."""

import sys

from wayside_node.boards.health import IMPORTING, RUNNING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.boards.health import Health

_MODULE = "wayside_user"


class Hooks:
    def __init__(self, health: "Health", warn: "Callable[[str, str], None]") -> None:
        self._health = health
        self._warn = warn
        self._module = None
        if "/" not in sys.path:
            sys.path.append("/")
        self._module = self._guarded(IMPORTING, "import", _import, ())

    def has(self, name: str) -> bool:
        return hasattr(self._module, name)

    def call(self, activity: int, name: str, *arguments: "Any") -> "Any":
        """What the user's function returns, or None if it raises or keeps hanging."""
        return self._guarded(activity, name, getattr(self._module, name), arguments)

    def _guarded(self, activity: int, name: str, function: "Any", arguments: "Any") -> "Any":
        if self._health.barred(activity):
            return None
        self._health.note(activity)
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            self._warn("user", f"{_MODULE}.py, {name}: {type(error).__name__}: {error}")
            return None
        finally:
            self._health.note(RUNNING)


def _import() -> "Any":
    try:
        return __import__(_MODULE)
    except ImportError as error:
        if _MODULE not in str(error):
            raise
        return None
