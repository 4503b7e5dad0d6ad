"""What a Python module binds and imports, read without running it."""

import ast
import re
import warnings
from collections.abc import Iterator

BUILDER, CLAIMS = "build_circuit", "METAMORPHQ"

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
    module = _parsed(source)
    return module is None or name in _bound_names(module)


def claims_line(source: str) -> int | None:
    """Where a module with functions writes out claims, unless it has a use for them itself."""
    if CLAIMS not in source or not (module := _parsed(source)):
        return None
    from metamorphq_ci.readers.schema import KEYS

    nodes = list(ast.walk(module))
    parts = (
        part for n in nodes if not isinstance(n, ast.Subscript) for part in ast.iter_child_nodes(n)
    )
    if any(
        isinstance(p, ast.Name) and p.id == CLAIMS and isinstance(p.ctx, ast.Load) for p in parts
    ):
        return None
    if not any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes):
        return None
    for node in _run_on_import(module):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ) if name == CLAIMS:
                if any(str(key).replace("_", "-") in KEYS for key, _ in entries(value)):
                    return node.lineno
    return None


def claims_sources(source: str) -> set[str]:
    """Those of the `imported_modules` from which the module may take a METAMORPHQ."""
    modules = imported_modules(source)
    if f".{CLAIMS}" in source:
        return modules
    return {name for name in modules if name.endswith((f".{CLAIMS}", ".*"))}


def entries(table: ast.expr) -> Iterator[tuple[object, ast.AST]]:
    """The keys that a dict spells out, each with its node."""
    match table:
        case ast.Dict(keys):
            yield from ((key.value, key) for key in keys if isinstance(key, ast.Constant))
        case ast.Call(ast.Name("dict"), _, keywords):
            yield from ((keyword.arg, keyword) for keyword in keywords)
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (*entries(left), *entries(right))


def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _bound_names(module: ast.Module) -> Iterator[str]:
    for node in _run_on_import(module):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.Name(ctx=ast.Store()):
                yield node.id


def _run_on_import(module: ast.Module) -> Iterator[ast.AST]:
    """The nodes in the module's own scope."""
    pending: list[ast.AST] = [module]
    while pending:
        yield (node := pending.pop())
        match node:
            case ast.If() if _is_false_on_import(node.test):
                pending += node.orelse
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                pass
            case ast.AnnAssign(value=None) | ast.comprehension():
                pass
            case _:
                pending += ast.iter_child_nodes(node)


def _is_false_on_import(test: ast.expr) -> bool:
    try:
        return ast.unparse(test) in _FALSE_ON_IMPORT
    except RecursionError:
        return False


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
