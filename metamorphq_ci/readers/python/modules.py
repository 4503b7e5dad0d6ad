"""Imports a circuit's module as its author would, and finds the lines of its claims."""

import ast
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.builds import trace
from metamorphq_ci.readers.python.frames import Locator, code_points
from metamorphq_ci.readers.python.results import Request, Traced
from metamorphq_ci.readers.python.syntax import BUILDER, CLAIMS, entries


class ImportWatcher:
    """Runs the import of certain modules inside a context manager."""

    def __init__(
        self, names: Collection[str], around: Callable[[str], AbstractContextManager[None]]
    ) -> None:
        self._names = names
        self._around = around

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._names else None
        if spec and spec.loader:
            loader: Any = spec.loader
            loader.exec_module = self._around(name)(loader.exec_module)  # type: ignore[operator]
        return spec


def trace_module(request: Request, locator: Locator) -> Traced:
    """From the repository's root or, if it misses a file there, from the module's own folder."""
    try:
        return _trace_from_here(request, locator)
    except (FileNotFoundError, InputError) as error:
        if "FileNotFoundError" not in repr(error) or request.path.parent.samefile("."):
            raise
    os.chdir(request.path.parent)
    return _trace_from_here(request, locator)


def _trace_from_here(request: Request, locator: Locator) -> Traced:
    path = request.path
    tree = ast.parse(path.read_bytes(), str(path))
    module = _import(path, tree, locator.project.root)
    site = _binding(tree, BUILDER, path)
    if not hasattr(module, BUILDER):
        raise InputError("build_circuit is not defined once the module is imported", site)
    claims, claims_site = getattr(module, CLAIMS, {}), _binding(tree, CLAIMS, path)
    if not isinstance(claims, Mapping):
        raise InputError(f"METAMORPHQ must be a dict, not {type(claims).__name__}", claims_site)
    written = {key: _site(node, path) for key, node in _keys(tree)}
    sites = {key: written.get(key, claims_site) for key in claims}

    try:
        return trace(module.build_circuit, site, claims, sites, request.claims, locator)
    except Exception as error:
        raise locator.explain(error, site) from None


def _import(path: Path, tree: ast.Module, root: Path) -> ModuleType:
    sys.argv = [str(path)]
    base = path.parent
    while (base / "__init__.py").is_file() and base != base.parent:
        base = base.parent
    # A relative import may reach up through folders that have no __init__.py.
    levels = [node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    base = min(base, path.parents[min(max(levels, default=0), len(path.parents) - 1)])
    above = [folder for folder in base.parents if folder.is_relative_to(root)]
    sources = [folder / "src" for folder in (base, *above) if (folder / "src").is_dir()]
    # The checkout comes before any installed copy of the user's package, which may be stale.
    sys.path[:0] = map(str, [base, *sources, *filter(root.__eq__, above)])
    sys.path += map(str, [path.parent, *above])

    parts = path.relative_to(base).with_suffix("").parts
    if parts[-1] == "__init__":
        return importlib.import_module(".".join(parts[:-1]))
    name = ".".join([*parts[:-1], re.sub(r"\W", "_", parts[-1])])
    if len(parts) > 1:
        importlib.import_module(name.rpartition(".")[0])
    if name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]  # its package has imported it
        name += "_circuit"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _top_level(child)


def _binding(tree: ast.Module, name: str, path: Path) -> Site:
    site = Site(str(path))
    for node in _top_level(tree):
        match node:
            case ast.FunctionDef() | ast.ClassDef() if node.name == name:
                site = _site(node, path)._replace(end_column=0)
            case ast.Name(ctx=ast.Store()) if node.id == name:
                site = _site(node, path)
            case ast.alias() if (node.asname or node.name) == name:
                site = _site(node, path)
    return site


def _keys(tree: ast.Module) -> Iterator[tuple[object, ast.AST]]:
    """The keys of METAMORPHQ that are written out, each with its node."""
    for node in _top_level(tree):
        match node:
            case ast.Subscript(ast.Name("METAMORPHQ"), ast.Constant(key), ast.Store()):
                yield key, node
            case (
                ast.Assign([ast.Name("METAMORPHQ")], value)
                | ast.AnnAssign(ast.Name("METAMORPHQ"), _, ast.expr() as value)
                | ast.AugAssign(ast.Name("METAMORPHQ"), _, value)
            ):
                yield from entries(value)


def _site(node: Any, path: Path) -> Site:
    file, line = str(path), node.lineno
    end = code_points(file, line, node.end_col_offset) if node.end_lineno == line else 0
    return Site(file, line, code_points(file, line, node.col_offset), end)
