"""What a module's `from ... import` statements bind."""

import ast
import re

Modules = dict[str, ast.Module]


def imported_names(tree: ast.AST, modules: Modules) -> dict[str, tuple[str, str]]:
    """Each name that is imported from one of `modules`: the module, and its name there."""
    return {
        alias.asname or alias.name: (node.module, alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module in modules
        for alias in node.names
    }


def assigned_name(node: ast.stmt) -> str | None:
    """The name that a plain `name = value` sets."""
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        return node.targets[0].id if isinstance(node.targets[0], ast.Name) else None
    return None


def loaded_by_name(modules: Modules) -> set[str]:
    """The modules that `__import__` may be given: kernels, whose names end in their kind."""
    endings: set[str] = set()
    for tree in modules.values():
        nodes = list(ast.walk(tree))
        if any(isinstance(node, ast.Name) and node.id == "__import__" for node in nodes):
            texts = (node.value for node in nodes if isinstance(node, ast.Constant))
            endings.update(text for text in texts if isinstance(text, str))
    return {name for name in modules if re.split(r"[._]", name)[-1] in endings}
