"""Inputs and outputs of the Action's steps. These scripts use only the standard library."""

import os
import subprocess
import sys


def setting(name: str) -> str:
    return os.environ.get("METAMORPHQ_" + name.upper().replace("-", "_"), "").strip()


def lines_of(name: str) -> list[str]:
    return [line.strip() for line in setting(name).splitlines() if line.strip()]


def switch(name: str) -> bool:
    """A typo is refused, because it could otherwise turn a check off."""
    value = setting(name).lower()
    if value not in ("true", "false", ""):
        print(f"::error title=metamorphq::The input '{name}' must be true or false")
        sys.exit(2)
    return value == "true"


def set_outputs(outputs: dict[str, object]) -> None:
    delimiter = os.urandom(16).hex()
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8", newline="\n") as file:
        for name, value in outputs.items():
            file.write(f"{name}<<{delimiter}\n{value}\n{delimiter}\n")


def git(*arguments: str, env: dict[str, str] | None = None) -> str | None:
    """What git prints; None if it fails, or if the job's container has no git."""
    try:
        done = subprocess.run(["git", *arguments], env=env, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()
