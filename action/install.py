"""Installs this checkout of metamorphq, with the user's requirements, in a new environment."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from runner import lines_of, set_outputs


def main() -> int:
    home = Path(tempfile.mkdtemp(prefix="metamorphq-venv-", dir=os.environ["RUNNER_TEMP"]))
    venv.create(home, with_pip=True, symlinks=os.name != "nt")
    scripts = home / ("Scripts" if os.name == "nt" else "bin")
    pip = [str(scripts / "python"), "-I", "-m", "pip", "install", "--quiet"]
    # A module's time limit must not go on compiling what it imports, whatever PIP_* variables say.
    pip += ["--compile", "--disable-pip-version-check"]
    # A file with hashes makes pip demand them of everything in the same call, so files go first.
    files = [f"--requirement={file}" for file in lines_of("requirements")]
    packages = ["--", str(Path(__file__).resolve().parents[1]), *lines_of("packages")]
    for arguments in filter(None, (files, packages)):
        if subprocess.call([*pip, *arguments]):
            print("::error title=metamorphq::pip failed, so nothing was checked. See the log.")
            return 2
    set_outputs({"command": scripts / "metamorphq"})
    return 0


if __name__ == "__main__":
    sys.exit(main())
