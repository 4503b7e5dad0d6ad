"""Runs git, and asks it discovery's questions."""

import os
from pathlib import Path

# Git sets these for a hook. They describe the hook's repository as seen from its top folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def run_git(folder: Path, *arguments: str) -> bytes | None:
    """What git prints; None if it fails, or is not installed."""
    import subprocess

    environment = dict(os.environ)
    # At the top they must stay: `git commit -a` stages into an index of its own.
    if not (folder == Path.cwd().resolve() and os.path.exists(folder / ".git")):
        for variable in _HOOK_VARIABLES:
            environment.pop(variable, None)
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def records(output: bytes | None) -> list[str]:
    """What git prints under `-z`."""
    return os.fsdecode(output or b"").split("\0")[:-1]


def listed_files(folder: Path) -> list[str] | None:
    """The files below `folder` that are tracked or not ignored; None if git cannot tell."""
    output = run_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if output is None else records(output)


def ignores_contents(folder: Path) -> bool:
    return run_git(folder, "check-ignore", "--quiet", "--no-index", "any-name") is not None


def modules_without(root: Path, word: str) -> list[str]:
    """The tracked Python files that do not contain `word`."""
    options = ("-z", "--files-without-match", "--no-color", "--fixed-strings")
    return records(run_git(root, "grep", *options, "-e", word, "--", "*.py"))


def deleted_files(root: Path) -> list[str]:
    """The files that the commit deletes or renames or, before a push, that its commits do."""
    # pre-commit sets these when it runs on a range of commits.
    old, new = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    span = ("--end-of-options", f"{old}...{new}") if old and new else ("--cached",)
    options = ("-z", "--name-only", "--no-renames", "--diff-filter=D")
    return records(run_git(root, "diff", *options, *span, "--"))
