"""A folder of files that is the working directory, and optionally a git repository."""

import os
import subprocess


class Scratch:
    def __init__(self, folder, monkeypatch):
        self.root = folder.resolve()
        monkeypatch.chdir(self.root)
        # The suite may itself be run from a hook, or by a user with global ignores and hooks.
        for name in [name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(
            ["git", *identity, *arguments],
            check=check,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def commit_all(self):
        self.git("init", "--quiet")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--no-verify", "--message", "files")
