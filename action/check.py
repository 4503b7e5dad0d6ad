"""Runs the check and publishes its reports. A later step fails the job, after the upload."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from runner import git, lines_of, set_outputs, setting, switch

COUNTS = ("circuits", "errors", "warnings", "undecided", "not-checked")


def paths() -> list[str]:
    """A line is one path if that exists, and else several with spaces between them."""
    lines = lines_of("paths") or ["."]
    return [path for line in lines for path in ([line] if Path(line).exists() else line.split())]


def options() -> list[str]:
    values = {
        name: ",".join(setting(name).replace(",", " ").split()) for name in ("select", "ignore")
    }
    values["base"] = setting("base")
    given = [f"--{name}={value}" for name, value in values.items() if value]
    return [*given, "--strict"] if switch("strict") else given


def default_category() -> str:
    """Uploads that share a category replace each other, so each set of paths gets its own."""
    workspace = os.path.realpath(os.environ["GITHUB_WORKSPACE"])
    names = sorted(os.path.relpath(path, workspace).replace(os.sep, "/") for path in paths())
    return "metamorphq" if names == ["."] else f"metamorphq:{','.join(names)}"


def main() -> None:
    upload = switch("upload-sarif")
    # A new folder, so that no report of an earlier step can pass for this one's.
    folder = Path(tempfile.mkdtemp(prefix="metamorphq-", dir=os.environ["RUNNER_TEMP"]))
    sarif, data, summary = (folder / f"metamorphq.{kind}" for kind in ("sarif", "json", "md"))
    reports = ["--format=github", f"--sarif={sarif}", f"--json={data}", f"--summary={summary}"]
    code = subprocess.call(
        [setting("command"), "check", *reports, *options(), "--", *paths()],
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
    )
    if code not in (0, 1, 2) or not all(file.is_file() for file in (sarif, data, summary)):
        print("::error title=metamorphq::The check stopped without a report. See the log.")
        set_outputs({"exit-code": 2})
        return
    with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as job_summary:
        job_summary.write(summary.read_bytes())
    counts = json.loads(data.read_bytes())["counts"]
    set_outputs(
        {
            "exit-code": code,
            **{name: counts[name.replace("-", "_")] for name in COUNTS},
            "sarif-file": sarif,
            "json-file": data,
            "upload": str(upload).lower(),
            "category": setting("category") or default_category(),
            "root": git("rev-parse", "--show-toplevel") or os.environ["GITHUB_WORKSPACE"],
        }
    )


if __name__ == "__main__":
    main()
