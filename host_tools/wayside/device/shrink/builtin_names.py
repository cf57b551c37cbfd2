"""Giving the merged module its own entry for each built-in that its functions use.

MicroPython looks a built-in up among the globals first, and lets that table fill to the brim.
A miss can then cost a comparison with every global, while a hit is cached.
"""

import ast
import builtins
from collections.abc import Collection

from wayside.device.shrink.scopes import bound_in

_SPECIAL = {"super", "__import__"}  # to the compiler, and to the importer


def bind_builtins(tree: ast.Module, leave_out: Collection[ast.AST]) -> None:
    """Exceptions are not bound, being too rare to matter."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    calls = (
        node
        for function in functions
        if function not in leave_out
        for node in ast.walk(function)
        if isinstance(node, ast.Call)
    )
    called = {call.func.id for call in calls if isinstance(call.func, ast.Name)}
    names = {name for name in called & set(vars(builtins)) if name.islower()} - _SPECIAL
    text = "\n".join(f"{name} = {name}" for name in sorted(names - bound_in(tree)))
    tree.body[:0] = ast.parse(text).body
