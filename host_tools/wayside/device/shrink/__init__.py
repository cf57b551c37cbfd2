"""Rewriting the firmware's source so that an installation takes less of a board's heap.

MicroPython keeps every imported function, constant and name in RAM. An installation is entered
only through `app.main`, so constants can be folded in, what is never reached left out, private
names shortened, modules merged, and the code for booting deleted once it has run. Public
methods keep their names, so a traceback still says where it comes from.
"""

import ast
from collections.abc import Mapping, Sequence

from wayside.device.shrink.boot import BootCode
from wayside.device.shrink.builtin_names import bind_builtins
from wayside.device.shrink.constants import fold_constants
from wayside.device.shrink.merge import core_modules, merge
from wayside.device.shrink.names import shorten_names
from wayside.device.shrink.texts import move_texts
from wayside.device.shrink.unused import drop_unused

# What every node loads, with all that it imports. The last has the entry point, `main`.
CORE = ("wayside_node.node", "wayside_node.boards.portable", "wayside_node.app")


def shrink(sources: Mapping[str, bytes], core: Sequence[str] = CORE) -> dict[str, bytes]:
    """Fewer and smaller files that do the same, when entered through `main`."""
    modules = {_module_name(path): ast.parse(source) for path, source in sources.items()}
    for tree in modules.values():
        _WithoutTypes().visit(tree)
    fold_constants(modules)
    drop_unused(modules, (core[-1], "main"))
    boot_code = BootCode(modules, core_modules(modules, core))
    shorten_names(modules)
    merged = merge(modules, core)
    bind_builtins(merged[core[-1]], boot_code.finished())
    boot_code.write_deletions()
    texts = core[-1].partition(".")[0] + "_texts"
    shrunk = {f"{texts}.py": _source_of(move_texts(boot_code.finished(), merged[core[-1]], texts))}
    for path in sources:
        tree = merged.get(_module_name(path), ast.Module([], []))
        if tree.body or path.endswith("__init__.py"):
            shrunk[path] = _source_of(tree)
    return shrunk


def _module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class _WithoutTypes(ast.NodeTransformer):
    """Takes out docstrings, `if TYPE_CHECKING:` and annotations, apart from viper's own."""

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if ast.unparse(node.test) == "TYPE_CHECKING" else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if not any("micropython." in ast.unparse(mark) for mark in node.decorator_list):
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self.generic_visit(node)


def _source_of(tree: ast.Module) -> bytes:
    for node in ast.walk(tree):
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple) and node.value.elts:
            # MicroPython builds no tuple for `a, b = c, d`, unless it is given in brackets.
            node.value = ast.Name(ast.unparse(node.value)[1:-1])
    return ast.unparse(ast.fix_missing_locations(tree)).encode()
