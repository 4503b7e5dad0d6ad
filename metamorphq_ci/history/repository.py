"""What git knows of the merge base. Nothing here writes to the repository or its index."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from metamorphq_ci.git import records, run_git
from metamorphq_ci.model.site import InputError, Site

_LINK, _SUBMODULE = "120000", "160000"
_NAMES_A_CALL = 100  # Windows allows a command 32,000 characters
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n")


class NoBaseError(Exception):
    """The merge base is not in this clone. The message says how to get it."""


class Entry(NamedTuple):
    repository: str  # the submodule's folder with a last `/`, or empty
    commit: str
    is_link: bool


class Base(NamedTuple):
    """Names are from the root, with `/` between their parts."""

    files: dict[str, Entry]
    changed: set[str]  # added, edited or deleted since, whether committed, staged or neither


def merge_base(root: Path, ref: str) -> str:
    if run_git(root, "rev-parse", "--git-dir") is None:
        raise InputError("--base needs git, and a git repository", Site(""))
    commit = _line(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit.isalnum() and (base := _line(root, "merge-base", commit, "HEAD")):
        return base
    fetch = "" if commit.isalnum() else _what_to_fetch(ref)
    if _line(root, "rev-parse", "--is-shallow-repository") == "true":
        raise NoBaseError(
            f"this shallow clone lacks the merge base: run `git fetch --unshallow{fetch}`, "
            "or check out with `fetch-depth: 0`"
        )
    if commit.isalnum():
        raise NoBaseError(f"HEAD has no history in common with {ref}")
    message = f"--base: `{ref}` is no revision here: check its spelling, or `git fetch{fetch}`"
    raise InputError(message, Site(""))


def _what_to_fetch(ref: str) -> str:
    """The arguments after which `ref` resolves. A clone of one branch fetches no other unasked."""
    name = re.split(r"[~^]|@\{", ref)[0]
    if name in ("", "HEAD", "@") or re.fullmatch("[0-9a-f]{7,39}", name):
        return ""
    if re.fullmatch("[0-9a-f]{40,}", name):
        return f" origin {name}"
    if name.startswith("origin/"):
        return f" origin {name.removeprefix('origin/')}:refs/remotes/{name}"
    return f" origin {name}:{name}"


def read_base(root: Path, commit: str, prefix: str = "") -> Base:
    """Submodules that are checked out count as folders."""
    folder = root / prefix
    listed = run_git(folder, "ls-tree", "-r", "-z", commit)
    committed = run_git(folder, "diff-tree", "-r", "-z", "--name-only", commit, "HEAD")
    # Unlike `git diff`, this can be kept from refreshing the index.
    options = ("-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    pending = run_git(folder, "--no-optional-locks", "status", "--porcelain", *options)
    if listed is None or committed is None or pending is None:
        raise NoBaseError(f"git cannot read commit {commit[:12]}: run `git fetch`")
    names = [*records(committed), *(record[3:] for record in records(pending))]
    base = Base({}, {prefix + name for name in names})
    for (mode, _, target), name in _entries(listed):
        if mode != _SUBMODULE:
            base.files[prefix + name] = Entry(prefix, commit, mode == _LINK)
        elif os.path.exists(folder / name / ".git"):
            inner = _submodule(root, target, f"{prefix}{name}/")
            base.files.update(inner.files)
            base.changed.update(inner.changed)
    return base


def _submodule(root: Path, commit: str, prefix: str) -> Base:
    try:
        return read_base(root, commit, prefix)
    except NoBaseError:
        names = records(run_git(root / prefix, "ls-files", "-z"))
        return Base({}, {prefix + name for name in names})


def contents(
    folder: Path, commit: str, names: Sequence[str], most_bytes: int
) -> Iterator[tuple[str, bytes]]:
    """The files as committed, but for those that are too large or that the clone lacks."""
    for start in range(0, len(names), _NAMES_A_CALL):
        batch = names[start : start + _NAMES_A_CALL]
        listed = run_git(folder, "--literal-pathspecs", "ls-tree", "-lz", commit, "--", *batch)
        blobs = {
            name: (blob, int(size))
            for (_, _, blob, size), name in _entries(listed or b"")
            if size.isdigit() and int(size) <= most_bytes
        }
        # `git archive` would obey export-ignore and export-subst.
        sizes = dict(blobs.values())
        joined = run_git(folder, "show", "--no-textconv", *sizes, "--") if sizes else None
        if joined is None:
            continue
        data, offset = {}, 0
        for blob, length in sizes.items():
            data[blob] = joined[offset : offset + length]
            offset += length
        for name, (blob, _) in blobs.items():
            yield name, _out_of_lfs(folder, data[blob], most_bytes)


def is_lfs_pointer(data: bytes) -> bool:
    return bool(_LFS_POINTER.match(data))


def _out_of_lfs(folder: Path, data: bytes, most_bytes: int) -> bytes:
    """Git LFS's own filter would download what it lacks, and so write to the repository."""
    if pointer := _LFS_POINTER.match(data):
        digest, store = pointer[1].decode(), _line(folder, "rev-parse", "--git-common-dir")
        path = folder / store / "lfs" / "objects" / digest[:2] / digest[2:4] / digest
        if path.is_file() and path.stat().st_size <= most_bytes:
            return path.read_bytes()
    return data


def _line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(run_git(folder, *arguments) or b"").strip()


def _entries(listing: bytes) -> Iterator[tuple[list[str], str]]:
    for record in records(listing):
        fields, _, name = record.partition("\t")
        yield fields.split(), name
