"""Holds one file's circuits against those that it had at the merge base."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from metamorphq_ci.batch import guarded
from metamorphq_ci.discovery import is_qasm
from metamorphq_ci.history.comparison import compare
from metamorphq_ci.history.repository import is_lfs_pointer
from metamorphq_ci.history.weakening import Versions, warning, weakened_claims
from metamorphq_ci.loading import Failure, load_qasm_file, places_beside
from metamorphq_ci.model.report import Change, ChangeKind, Finding
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.readers.claims import comment_claims
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.spec import read_spec
from metamorphq_ci.rules.registry import rule_ids

Loaded = Case | Failure


class Review(NamedTuple):
    changes: list[Change]
    warnings: list[Finding]


class Reviewer(NamedTuple):
    before: Settings
    now: Settings
    origins: Mapping[str, str]  # each circuit's old name

    def review_qasm(self, new: Loaded) -> Review:
        """Loads the old version itself, so that worker processes can share that work too."""
        name = _path_of(new).relative_to(self.now.project.root).as_posix()
        old = load_qasm_file(self.before.project.root / self.origins[name], self.before)
        return self.review(name, [old], [new])

    def review(self, name: str, olds: Sequence[Loaded], news: Sequence[Loaded]) -> Review:
        origin = self.origins[name]
        versions = Versions(self.before.project, self.now.project, origin, name)
        path, review = str(versions.path), Review([], [])
        for old, new in self._variants(olds, news):
            if isinstance(new, Case) and old is None:
                review.changes.append(Change(path, ChangeKind.NEW, "", None, new.variant))
            elif isinstance(old, Case) and new is None:
                review.changes.append(Change(path, ChangeKind.DELETED, "", None, old.variant))
                message = f"`arguments` no longer has {old.variant}, so that is not checked"
                review.warnings.append(warning(message, self._arguments_site(versions.path)))
            elif old and new:
                change = self._change(path, old, new)
                if origin != name:
                    change = change._replace(detail=f"renamed from {origin}; {change.detail}")
                review.changes.append(change)
                review.warnings.extend(self._weakened(old, new, versions))
        return review

    def _variants(
        self, olds: Sequence[Loaded], news: Sequence[Loaded]
    ) -> Iterator[tuple[Loaded | None, Loaded | None]]:
        if len(olds) == len(news) == 1 or isinstance(olds[0], Failure):
            yield from ((olds[0], new) for new in news)
        elif isinstance(news[0], Failure):
            yield olds[0], news[0]
        elif 1 in (len(olds), len(news)):
            # A builder's only variant has no name, so its match is the one that is most like it.
            pairs = [(old, new) for old in olds for new in news]
            same = (p for p in pairs if self._change("", *p).kind is ChangeKind.UNCHANGED)
            yield (match := next(same, pairs[0]))
            yield from ((old, None) for old in olds if old is not match[0])
            yield from ((None, new) for new in news if new is not match[1])
        else:
            before, now = ({c.variant: c for c in s if isinstance(c, Case)} for s in (olds, news))
            yield from ((before.get(variant), now.get(variant)) for variant in now | before)

    def _change(self, path: str, old: Loaded, new: Loaded) -> Change:
        if isinstance(new, Failure):
            return Change(
                path, ChangeKind.UNDECIDED, f"it cannot be loaded now: {new.error.message}"
            )
        if isinstance(old, Failure):
            detail = f"the old version cannot be loaded: {self._cause(old.error)}"
            return Change(path, ChangeKind.UNDECIDED, detail, None, new.variant)
        change = guarded(partial(compare, old, limits=self.now.project.limits), new)
        if isinstance(change, Failure):
            return Change(path, ChangeKind.UNDECIDED, change.error.message, None, new.variant)
        return change._replace(path=path)

    def _cause(self, error: InputError) -> str:
        root, path = self.before.project.root, Path(error.site.path)
        with suppress(InputError):
            if is_lfs_pointer(read_text(path, self.before.project).encode()):
                return f"{path.name} is in Git LFS: run `git lfs fetch origin` with the base commit"
        message = error.message.replace(str(root), ".")
        return f"{path.name}, line {error.site.line}: {message}"

    def _weakened(self, old: Loaded, new: Loaded, versions: Versions) -> Iterator[Finding]:
        before, now = _spec_of(old, self.before), _spec_of(new, self.now)
        # A module that fails keeps its METAMORPHQ to itself, and its failure blocks anyway.
        if before is None or now is None or (isinstance(new, Failure) and new.blocks):
            return
        is_bound = isinstance(new, Case) and new.circuit.bound
        yield from weakened_claims(before, now, is_bound, versions)

    def _arguments_site(self, path: Path) -> Site:
        places = places_beside(path, self.now)
        for claims in (*places.own, places.shared):
            if "arguments" in claims.sites:
                return claims.sites["arguments"]
        lines = read_text(path, self.now.project).split("\n")
        return Site(str(path), next((n for n, s in enumerate(lines, 1) if "arguments" in s), 1))


def _path_of(loaded: Loaded) -> Path:
    return Path(loaded.path if isinstance(loaded, Failure) else loaded.site.path)


def _spec_of(loaded: Loaded, settings: Settings) -> Spec | None:
    """The claims of a circuit that does not load may still be readable."""
    if isinstance(loaded, Case):
        return loaded.spec
    path = _path_of(loaded)
    try:
        places = places_beside(path, settings)
        if is_qasm(path):
            places = places.including(comment_claims(read_text(path, settings.project), path))
        spec = read_spec(*places, settings.project, {})
        return spec._replace(ignore=rule_ids(spec.ignore, Site(str(path))))
    except InputError:
        return None
