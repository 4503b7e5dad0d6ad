"""What a Python module binds and imports, read without running it."""

import ast
import re
import warnings
from collections.abc import Iterator

_IMPORT = (
    r"(?m)(?:^|[;:])[ \t]*(?:from\b[ \t]*([\w.]+)[ \t]*\bimport\b[ \t]*(\([^()]*\)|[^\n;]*)"
    r"|import[ \t]+([^\n;]*))"
)
_DYNAMIC_IMPORT = r"""(?:import_module|__import__)\(\s*["']([\w.]+)["']"""
_FALSE_ON_IMPORT = (
    "__name__ == '__main__'",
    "'__main__' == __name__",
    "TYPE_CHECKING",
    "typing.TYPE_CHECKING",
)


def binds(source: str, name: str) -> bool:
    """Whether importing the module may bind `name`.

    True too if it mentions the name and does not parse, so that its syntax error gets reported.
    """
    if name not in source:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        return name in _bound_names(module)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True


def _bound_names(module: ast.Module) -> Iterator[str]:
    pending: list[ast.AST] = [module]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.If() if ast.unparse(node.test) in _FALSE_ON_IMPORT:
                pending += node.orelse
            case ast.AnnAssign(value=None) | ast.Lambda() | ast.comprehension():
                pass
            case _:
                pending += ast.iter_child_nodes(node)


def imported_modules(source: str) -> set[str]:
    """The dotted names that may be imported anywhere in the module; relative ones keep their dots.

    `from a import b` gives `a.b`, since `b` may be a module. The hook asks this of every circuit
    on every commit, so it searches the text and builds no tree. An import that is quoted in a
    string is found too, which at worst checks a circuit once more.
    """
    modules = set(re.findall(_DYNAMIC_IMPORT, source))
    code = re.sub("#.*", "", source).replace("\\\n", " ")
    for package, members, plain in re.findall(_IMPORT, code):
        prefix = package + "." if package.strip(".") else package
        for item in (members or plain).strip("()").split(","):
            modules.update(prefix + name for name in item.split()[:1])
    return modules
