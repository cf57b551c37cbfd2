"""Taking the texts out of boot code, so that they leave the heap with it.

A module's string constants stay for as long as any of its functions does.
"""

import ast
from collections.abc import Iterable

LOOKUP = "_text_at"
_END = "\x03"
_CONVERSIONS = {-1: "", ord("r"): "!r", ord("s"): "!s"}


class _Texts(ast.NodeTransformer):
    def __init__(self) -> None:
        self.joined = ""  # as one string, which takes a third of the heap that a tuple would
        self._starts: dict[str, int] = {}

    def _lookup(self, text: str) -> ast.expr:
        if not text or _END in text:
            return ast.Constant(text)
        if text not in self._starts:
            self._starts[text] = len(self.joined)
            self.joined += text + _END
        return ast.Call(ast.Name(LOOKUP), [ast.Constant(self._starts[text])], [])

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return self._lookup(node.value) if isinstance(node.value, str) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """An f-string becomes a call of `format`, as MicroPython would make it."""
        template, values = "", []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                if part.format_spec:
                    return node
                template += "{" + _CONVERSIONS[part.conversion] + "}"
                values.append(part.value)
            elif isinstance(part, ast.Constant):
                template += str(part.value).replace("{", "{{").replace("}", "}}")
        method = ast.Attribute(self._lookup(template), "format")
        return ast.Call(method, [self.visit(value) for value in values], [])

    def _may_outlive_the_boot(self, node: ast.AST) -> ast.AST:
        return node

    visit_FunctionDef = visit_Lambda = visit_GeneratorExp = _may_outlive_the_boot


def move_texts(functions: Iterable[ast.FunctionDef], home: ast.Module, name: str) -> ast.Module:
    """Make `functions` ask `LOOKUP` for their texts. Returns the module, `name`, that has it.

    `home`, their own module, loads that one and keeps nothing of it but the function.
    """
    texts = _Texts()
    for function in functions:
        if not any("micropython." in ast.unparse(mark) for mark in function.decorator_list):
            function.body = [texts.visit(statement) for statement in function.body]
    home.body[:0] = ast.parse(
        f"{LOOKUP} = __import__({name!r}).{LOOKUP}\ndel __import__('sys').modules[{name!r}]"
    ).body
    return ast.parse(f"def {LOOKUP}(a, b={texts.joined!r}): return b[a : b.index({_END!r}, a)]")
