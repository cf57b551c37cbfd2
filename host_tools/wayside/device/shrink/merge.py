"""Merging the modules that are always loaded together: each one costs 500 bytes or so."""

import ast
from collections import defaultdict
from collections.abc import Sequence

from wayside.device.shrink.imports import Modules, loaded_by_name
from wayside.device.shrink.names import short_names
from wayside.device.shrink.scopes import bound_in, global_uses, rename

# Where a global comes from: a module and its name there, or "" for the module itself.
Origin = tuple[str, str]


def _bindings(node: ast.stmt, modules: Modules) -> list[tuple[ast.alias, Origin]]:
    if isinstance(node, ast.Import):
        return [(alias, (alias.name, "")) for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    inner = [(alias, f"{node.module}.{alias.name}") for alias in node.names]
    return [
        (a, (name, "") if name in modules else (str(node.module), a.name)) for a, name in inner
    ]


class _Program:
    """Which unit each module goes into. A unit has the name of its last module."""

    def __init__(self, modules: Modules, core: Sequence[str]) -> None:
        self.modules = modules
        self.imports = {
            name: {
                alias.asname or alias.name: origin
                for node in tree.body
                for alias, origin in _bindings(node, modules)
            }
            for name, tree in modules.items()
        }
        self.apart = self._passed_around() | loaded_by_name(modules)
        roots = set(modules) - {m for names in self.imports.values() for m, _ in names.values()}
        for tree in modules.values():
            later = (n for n in ast.walk(tree) if isinstance(n, ast.stmt) and n not in tree.body)
            roots.update(origin[0] for node in later for _, origin in _bindings(node, modules))
        order = self._load_order(core, [])
        loaders: dict[str, tuple[str, ...]] = dict.fromkeys(order, ("",))
        for root in sorted((roots | self.apart) & set(modules) - set(order)):
            for name in self._load_order([root], []):
                if loaders.get(name) != ("",):
                    loaders[name] = (*loaders.get(name, ()), root)
        groups = defaultdict(list)
        for name in self._load_order(sorted(modules), order):
            groups[name if name in self.apart else loaders[name]].append(name)
        self.units = {members[-1]: members for members in groups.values()}
        self.unit_of = {name: unit for unit, members in self.units.items() for name in members}

    def _passed_around(self) -> set[str]:
        """Modules that are used as objects, and so must stay modules."""
        found = set()
        for name, tree in self.modules.items():
            dotted = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            for node, used, _ in global_uses(tree):
                module, inside = self.imports[name].get(used, ("", used))
                if not inside and isinstance(node, ast.Name) and node not in dotted:
                    found.add(module)
            for node in ast.walk(tree):
                if isinstance(node, ast.stmt) and node not in tree.body:
                    found.update(
                        m for _, (m, inside) in _bindings(node, self.modules) if not inside
                    )
        return found

    def _load_order(self, names: Sequence[str], order: list[str]) -> list[str]:
        for name in names:
            if name in self.modules and name not in order:
                self._load_order([module for module, _ in self.imports[name].values()], order)
                order.append(name)
        return order

    def origin(self, module: str, name: str) -> Origin:
        imported = self.imports.get(module, {}).get(name)
        return self.origin(*imported) if imported else (module, name)

    def known_by_name(self, origin: Origin) -> bool:
        """Whether a global's name matters. MicroPython's own names cost nothing."""
        module, name = origin
        ours = module in self.modules and module not in self.apart
        return not ours or name == "main" or name.endswith("Error")

    def dissolves(self, origin: Origin) -> bool:
        return not origin[1] and origin[0] in self.modules and origin[0] not in self.apart


class _Unit(ast.NodeTransformer):
    """Gives each global of its modules one name: a short one, unless its own matters."""

    def __init__(self, program: _Program, members: list[str]) -> None:
        self._program = program
        self._members = members
        self._undotted: dict[ast.AST, ast.Name] = {}
        self.names: dict[Origin, str] = {}
        uses = defaultdict(list)
        hidden: dict[Origin, set[str]] = defaultdict(set)
        taken = set()
        for module in reversed(members):  # the last is the one that others know by name
            tree = program.modules[module]
            bound = bound_in(tree)
            dotted = {n.value: n for n in ast.walk(tree) if isinstance(n, ast.Attribute)}
            for node, name, local in global_uses(tree):
                origin = program.origin(module, name)
                if name not in bound:
                    taken.add(name)  # a built-in
                    continue
                if program.dissolves(origin):
                    if node not in dotted:
                        continue
                    origin = program.origin(origin[0], dotted[node].attr)
                    whole = dotted[node]
                    node = self._undotted[whole] = ast.Name("", ast.Load())
                uses[origin].append(node)
                hidden[origin] |= local
        for origin, nodes in uses.items():
            name = origin[1] or origin[0].rpartition(".")[2]
            if name in taken | hidden[origin] or not program.known_by_name(origin):
                name = next(short_names("_", taken | hidden[origin]))
            taken.add(name)
            self.names[origin] = name
            for node in nodes:
                rename(node, name)

    def merged(self, units: "dict[str, _Unit]") -> ast.Module:
        self._units = units
        body: list[ast.stmt] = []
        imported = set()
        for module in self._members:
            tree = self._program.modules[module]
            rest = [
                node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)
            ]
            for origin in self._foreign(module):
                if origin not in imported:
                    imported.add(origin)
                    body.append(self._import(origin, self.names[origin]))
            body += self.visit(ast.Module(rest, [])).body
        return ast.Module(body, [])

    def _foreign(self, module: str) -> list[Origin]:
        """What one of its modules needs from outside the unit."""
        program = self._program
        wanted = [program.origin(*origin) for origin in program.imports[module].values()]
        for origin in filter(program.dissolves, list(wanted)):
            inside = bound_in(program.modules[origin[0]]) | set(program.imports[origin[0]])
            wanted += [each for each in self.names if each[0] == origin[0]]
            wanted += [program.origin(origin[0], name) for name in sorted(inside)]
        return [each for each in wanted if each in self.names and each[0] not in self._members]

    def _import(self, origin: Origin, name: str) -> ast.stmt:
        module, inside = origin
        if module in self._program.modules and inside:
            module = self._program.unit_of[module]
            inside = self._units[module].names[origin]
        elif "." in module and not inside:
            module, _, inside = module.rpartition(".")
        alias = ast.alias(inside or module)
        rename(alias, name)
        return ast.ImportFrom(module, [alias], 0) if inside else ast.Import([alias])

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._undotted.get(node) or self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        """One that is put off until it is needed."""
        statements = []
        for alias, imported in _bindings(node, self._program.modules):
            origin = self._program.origin(*imported)
            name = alias.asname or alias.name
            if origin[0] not in self._members:
                statements.append(self._import(origin, name))
            elif self.names[origin] != name:
                statements += ast.parse(f"{name} = {self.names[origin]}").body
        return statements


def core_modules(modules: Modules, core: Sequence[str]) -> list[str]:
    """Those that `merge` puts together with the last of `core`."""
    return _Program(modules, core).units[core[-1]]


def merge(modules: Modules, core: Sequence[str]) -> Modules:
    """`core` is what every node loads. It becomes one module, with the name of its last."""
    program = _Program(modules, core)
    units = {name: _Unit(program, members) for name, members in program.units.items()}
    return {name: unit.merged(units) for name, unit in units.items()}
