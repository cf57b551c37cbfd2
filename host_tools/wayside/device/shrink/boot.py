"""Having the node delete, once it has booted, the functions that only booting needs."""

import ast

from wayside.device.shrink.imports import Modules
from wayside.device.shrink.texts import LOOKUP
from wayside.device.shrink.unused import Reach

# In the entry module: all that runs after booting, and the empty function that it calls first.
RUNNING = ("_run", "_hand_over")
FORGET = "_forget_boot_code"


def _functions(tree: ast.Module) -> list[tuple[ast.ClassDef | None, ast.FunctionDef]]:
    owners = [None, *(node for node in tree.body if isinstance(node, ast.ClassDef))]
    bodies = ((owner, node) for owner in owners for node in (owner or tree).body)
    return [(owner, node) for owner, node in bodies if isinstance(node, ast.FunctionDef)]


def _keep_what_may_be_stored(reach: Reach, module: str, tree: ast.Module) -> None:
    """A function that is named but not called there may be a callback. A class is none."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in set(ast.walk(tree)) - called:
        if isinstance(node, ast.Attribute):
            reach.attributes.add(node.attr)
        elif isinstance(node, ast.Name) and (node.id.isupper() or not node.id[0].isupper()):
            reach.globals.add((module, node.id))


class BootCode:
    """Made before names are shortened; `write_deletions` is called after the core is merged."""

    def __init__(self, modules: Modules, core: list[str]) -> None:
        entry = core[-1]
        reach = Reach(modules, [(entry, name) for name in RUNNING], every_class_exists=True)
        for module, tree in modules.items():
            if module in core:
                _keep_what_may_be_stored(reach, module, tree)
            else:
                reach.need(module, tree)  # it may be imported at any time
        reach.follow()
        functions = [each for module in core for each in _functions(modules[module])]
        self._forget = next(function for _, function in functions if function.name == FORGET)
        self._unneeded = [
            (owner, function)
            for owner, function in functions
            if (owner if function.name == "__init__" else function) not in reach.needed
        ]

    def finished(self) -> list[ast.FunctionDef]:
        """The functions that have returned for good by then. `main` has not."""
        return [function for _, function in self._unneeded if function.name != "main"]

    def write_deletions(self) -> None:
        names = [function.name for owner, function in self._unneeded if not owner]
        methods = [f"{owner.name}.{function.name}" for owner, function in self._unneeded if owner]
        names += [self._forget.name, LOOKUP]
        # After `del`, MicroPython's collector would still find a method in its class's table.
        text = f"global {', '.join(names)}\n{' = '.join(methods + names)} = None"
        self._forget.body = ast.parse(text).body
