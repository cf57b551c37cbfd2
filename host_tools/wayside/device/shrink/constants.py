"""Putting each `const` in where it is used. MicroPython does so only within its own module."""

import ast

from wayside.device.shrink.imports import Modules, assigned_name, imported_names


class _Constants:
    def __init__(self, modules: Modules) -> None:
        self._imports = {name: imported_names(tree, modules) for name, tree in modules.items()}
        self._defined: dict[tuple[str, str | None], ast.expr] = {}
        for name, tree in modules.items():
            for node in tree.body:
                match node:
                    case ast.Assign(value=ast.Call(ast.Name("const"), [value])):
                        self._defined[name, assigned_name(node)] = node.value = value

    def value(self, module: str, node: ast.expr) -> int | None:
        """The constant that a name, or a module's attribute, stands for."""
        imports = self._imports.get(module, {})
        match node:
            case ast.Name(name, ast.Load()) if (module, name) in self._defined:
                return self._evaluate(module, self._defined[module, name])
            case ast.Name(name, ast.Load()) if name in imports and imports[name][0] != module:
                return self.value(imports[name][0], ast.Name(imports[name][1], ast.Load()))
            case ast.Attribute(ast.Name(alias), name, ast.Load()) if alias in imports:
                return self.value(".".join(imports[alias]), ast.Name(name, ast.Load()))
        return None

    def _evaluate(self, module: str, node: ast.expr) -> int:
        folded = _Folder(self, module).visit(ast.parse(ast.unparse(node), mode="eval"))
        return int(eval(ast.unparse(folded), {"__builtins__": {}}))  # our own arithmetic


class _Folder(ast.NodeTransformer):
    def __init__(self, constants: _Constants, module: str) -> None:
        self._constants = constants
        self._module = module

    def visit_Name(self, node: ast.expr) -> ast.AST:
        value = self._constants.value(self._module, node)
        if value is None:
            return self.generic_visit(node)
        return ast.Constant(value) if value >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-value))

    visit_Attribute = visit_Name


def fold_constants(modules: Modules) -> None:
    constants = _Constants(modules)
    for name, tree in modules.items():
        _Folder(constants, name).visit(tree)
