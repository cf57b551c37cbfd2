"""What the host tools raise and warn with."""

import difflib
import warnings
from collections.abc import Iterable

from wayside_node.errors import WaysideError

__all__ = ["CheckFailed", "WaysideError", "WaysideWarning", "suggest", "warn"]


class CheckFailed(Exception):
    """The input was fine, but what it was checked for does not hold. Exit status 1."""


class WaysideWarning(UserWarning):
    """Something was assumed or left out. The command line prints it on standard error."""


def warn(message: str) -> None:
    warnings.warn(message, WaysideWarning, stacklevel=3)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid choice, or else lists them."""
    by_fold = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_fold, n=1)
    if nearest:
        return f"Did you mean {by_fold[nearest[0]]!r}?"
    names = list(by_fold.values())
    more = ", ..." if len(names) > 12 else ""
    return f"Choose from: {', '.join(names[:12])}{more}."
