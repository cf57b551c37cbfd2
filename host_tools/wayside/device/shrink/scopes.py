"""Telling a module's global names from its local ones."""

import ast
from collections.abc import Iterator

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)


def name_of(node: ast.AST) -> str | None:
    """The variable that a node reads or binds."""
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, bound):
            return bound or name
        case ast.ExceptHandler(name=name):
            return name
    return None


def rename(node: ast.AST, name: str) -> None:
    match node:
        case ast.Name():
            node.id = name
        case ast.arg():
            node.arg = name
        case ast.alias():
            node.asname = None if name == node.name else name
        case ast.FunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            node.name = name


def _parts(scope: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """A scope's parts that are evaluated outside it, and those inside."""
    if isinstance(scope, _FUNCTIONS):
        given = scope.args
        outside = [*getattr(scope, "decorator_list", ()), *given.defaults]
        body = scope.body if isinstance(scope.body, list) else [scope.body]
        return outside, [*(node for node in ast.walk(given) if type(node) is ast.arg), *body]
    if isinstance(scope, ast.ClassDef):
        return [*scope.decorator_list, *scope.bases], [*scope.body]
    return [], list(ast.iter_child_nodes(scope))


def _in_scope(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        inner = _parts(node)[0] if isinstance(node, _SCOPES) else ast.iter_child_nodes(node)
        yield from _in_scope(list(inner))


def bound_in(scope: ast.AST) -> set[str]:
    nodes = list(_in_scope(_parts(scope)[1]))
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        raise NotImplementedError("firmware that is shrunk cannot use `global` or `nonlocal`")
    binding = (node for node in nodes if not isinstance(getattr(node, "ctx", None), ast.Load))
    return {name for name in map(name_of, binding) if name}


def global_uses(
    scope: ast.AST, enclosing: frozenset[str] = frozenset()
) -> Iterator[tuple[ast.AST, str, frozenset[str]]]:
    """Each node that reads or binds a global, its name, and the locals that are in sight there."""
    local = enclosing if isinstance(scope, ast.Module) else enclosing | bound_in(scope)
    for node in _in_scope(_parts(scope)[1]):
        name = name_of(node)
        if name and name not in local:
            yield node, name, local
        if isinstance(node, _SCOPES):
            yield from global_uses(node, enclosing if isinstance(scope, ast.ClassDef) else local)
