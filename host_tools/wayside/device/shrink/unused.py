"""Leaving out the functions, methods, globals and imports that the entry point never reaches."""

import ast
from collections.abc import Iterable, Iterator

from wayside.device.shrink.imports import Modules, assigned_name, imported_names, loaded_by_name


def _defined_name(node: ast.stmt) -> str | None:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    return assigned_name(node)


def _is_optional_method(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and not node.name.startswith("__")


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """What is needed if `node` is: for a class, that leaves out most of its methods."""
    if not isinstance(node, ast.ClassDef):
        yield from ast.walk(node)
        return
    for part in [*node.bases, *node.decorator_list, *node.body]:
        if not (isinstance(part, ast.stmt) and _is_optional_method(part)):
            yield from ast.walk(part)


class Reach:
    """Globals are followed through imports. An attribute may be any object's, so it goes by name,
    and so do the globals of a module that is passed around or imported at run time."""

    def __init__(
        self,
        modules: Modules,
        entries: Iterable[tuple[str, str]],
        every_class_exists: bool = False,
    ) -> None:
        self._modules = modules
        self._every_class_exists = every_class_exists
        self._imports = {name: imported_names(tree, modules) for name, tree in modules.items()}
        origins = {origin for names in self._imports.values() for origin in names.values()}
        self._as_objects = {".".join(origin) for origin in origins} | loaded_by_name(modules)
        self.globals = set(entries)
        self.attributes: set[str] = set()
        self.needed: set[ast.AST] = set()

    def follow(self) -> None:
        count = -1
        while count != len(self.needed) + len(self.globals):
            count = len(self.needed) + len(self.globals)
            for name, tree in self._modules.items():
                self._visit_module(name, tree)

    def wants(self, module: str, name: str) -> bool:
        by_attribute = module in self._as_objects and name in self.attributes
        return by_attribute or (module, name) in self.globals

    def _visit_module(self, module: str, tree: ast.Module) -> None:
        for bound, origin in self._imports[module].items():
            if self.wants(module, bound):
                self.globals.add(origin)
        for node in tree.body:
            name = _defined_name(node)
            if name is None or self.wants(module, name):
                self.need(module, node)
            if isinstance(node, ast.ClassDef) and (
                node in self.needed or self._every_class_exists
            ):
                for part in node.body:
                    called = _defined_name(part) in self.attributes
                    if called if _is_optional_method(part) else node in self.needed:
                        self.need(module, part)

    def need(self, module: str, statement: ast.AST) -> None:
        if statement in self.needed:
            return
        self.needed.add(statement)
        for node in _own_nodes(statement):
            if isinstance(node, ast.Name):
                self.globals.add((module, node.id))
            elif isinstance(node, ast.Attribute):
                self.attributes.add(node.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.attributes.add(node.value)  # it may be given to getattr


class _WithoutUnusedImports(ast.NodeTransformer):
    def __init__(self, reach: Reach, module: str) -> None:
        self._reach = reach
        self._module = module

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt | None:
        bound = ((alias, alias.asname or alias.name.partition(".")[0]) for alias in node.names)
        node.names = [alias for alias, name in bound if self._reach.wants(self._module, name)]
        return node if node.names else None

    visit_ImportFrom = visit_Import


def drop_unused(modules: Modules, entry: tuple[str, str]) -> None:
    reach = Reach(modules, [entry])
    reach.follow()
    for module, tree in modules.items():
        holders: list[ast.Module | ast.ClassDef] = [tree]
        holders += [node for node in tree.body if isinstance(node, ast.ClassDef)]
        for holder in holders:
            holder.body = [node for node in holder.body if node in reach.needed]
        _WithoutUnusedImports(reach, module).visit(tree)
