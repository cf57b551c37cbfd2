"""Short names, used again in every module, for what no other module can see.

Each distinct name costs about 20 bytes of heap, and all its later uses cost none.
"""

import ast
import itertools
import string
from collections.abc import Iterable, Iterator

from wayside.device.shrink.imports import Modules, imported_names
from wayside.device.shrink.scopes import name_of, rename

_NAME_FIELDS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.FunctionDef: "name",
    ast.ClassDef: "name",
    ast.arg: "arg",
}


def short_names(prefix: str, taken: set[str]) -> Iterator[str]:
    letters = string.ascii_lowercase
    names = itertools.chain(
        letters, (f"{letter}{n}" for n in itertools.count() for letter in "xyz")
    )
    return (prefix + name for name in names if prefix + name not in taken)


def _named(trees: Iterable[ast.AST]) -> list[tuple[ast.AST, str]]:
    nodes = (node for tree in trees for node in ast.walk(tree) if type(node) in _NAME_FIELDS)
    return [(node, getattr(node, _NAME_FIELDS[type(node)])) for node in nodes]


def _families(modules: Modules) -> list[set[str]]:
    """Modules whose classes inherit from one another share their private attributes."""
    family = {name: {name} for name in modules}
    for name, tree in modules.items():
        imports = imported_names(tree, modules)
        classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        for base in (ast.unparse(base).partition(".")[0] for c in classes for base in c.bases):
            if base in imports:
                origin = ".".join(imports[base])
                joined = family[name] | family[origin if origin in modules else imports[base][0]]
                family.update(dict.fromkeys(joined, joined))
    return [members for name, members in family.items() if name == min(members)]


def _shorten_private_names(modules: Modules) -> None:
    exposed = set()
    for node in (node for tree in modules.values() for node in ast.walk(tree)):
        match node:
            case ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super"))):
                pass
            case ast.Attribute(attr=name) | ast.Constant(str(name)) | ast.keyword(str(name)):
                exposed.add(name)
            case ast.alias(name, bound):
                exposed.update((name, bound or name))
    for members in _families(modules):
        named = _named(modules[name] for name in sorted(members))
        private = [name for _, name in named if name[0] == "_" and name[:2] not in ("_", "__")]
        old = dict.fromkeys(name for name in private if name not in exposed)
        new = dict(zip(old, short_names("_", {name for _, name in named}), strict=False))
        for node, name in named:
            setattr(node, _NAME_FIELDS[type(node)], new.get(name, name))


def _shorten_parameters(modules: Modules) -> None:
    nodes = [node for tree in modules.values() for node in ast.walk(tree)]
    kept = {"self", *(node.arg for node in nodes if isinstance(node, ast.keyword))}
    for function in nodes:
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            continue
        # Whatever has a parameter's name in here is that parameter, or hides it throughout.
        parts = [*function.args.args, *function.body]
        variables = [(node, name_of(node)) for part in parts for node in ast.walk(part)]
        old = [each.arg for each in function.args.args if each.arg not in kept]
        new = dict(zip(old, short_names("", {str(name) for _, name in variables}), strict=False))
        for node, name in variables:
            if name in new:
                rename(node, new[name])


def shorten_names(modules: Modules) -> None:
    _shorten_private_names(modules)
    _shorten_parameters(modules)
