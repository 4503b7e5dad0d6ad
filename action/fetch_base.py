"""Names the revision for `--base`, and fetches what a shallow checkout lacks of it.

This never fails: without the base, the check still runs, and says what to fetch.
"""

import base64
import os

from runner import git, set_outputs, setting

# One more commit reaches the parents of a pull request's merge commit. A branch needs more.
EXTRA_DEPTHS = (1, 500)


def wanted_base() -> str:
    if setting("base") != "auto":
        return setting("base")
    # The event's base can be older than the commit that GitHub merged into, and a shallow
    # checkout hides parents from everything but `cat-file`.
    header = (git("cat-file", "commit", "HEAD") or "").partition("\n\n")[0].splitlines()
    parents = [line.removeprefix("parent ") for line in header if line.startswith("parent ")]
    return parents[0] if parents[1:] == [setting("event-head")] else setting("event-base")


def credentials() -> dict[str, str]:
    """An environment that lends git the token for one command, and for GitHub alone."""
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    if not setting("token"):
        return env
    secret = base64.b64encode(f"x-access-token:{setting('token')}".encode()).decode()
    first = int(env.get("GIT_CONFIG_COUNT") or 0)
    # The empty value drops a header that the checkout left behind: GitHub refuses two.
    for index, value in enumerate(("", f"AUTHORIZATION: basic {secret}"), first):
        env[f"GIT_CONFIG_KEY_{index}"] = f"http.{env['GITHUB_SERVER_URL']}/.extraheader"
        env[f"GIT_CONFIG_VALUE_{index}"] = value
    return env | {"GIT_CONFIG_COUNT": str(first + 2)}


def is_comparable(revision: str) -> bool:
    return bool(git("merge-base", "--end-of-options", revision, "HEAD"))


def fetched(base: str) -> str:
    """A name for `base` that has a merge base with HEAD, or else `base` itself."""
    head = git("rev-parse", "--verify", "HEAD")
    if not head or is_comparable(base):
        return base
    shallow = git("rev-parse", "--is-shallow-repository") == "true"
    # Counting from the present depth means that no history is ever cut off.
    present = int(git("rev-list", "--count", "HEAD") or 1)
    wanted = [base.removeprefix("origin/"), *([head] if shallow else [])]
    for extra in EXTRA_DEPTHS if shallow else (0,):
        depth = [f"--depth={present + extra}"] if shallow else []
        fetch = ["fetch", "--no-tags", "--no-recurse-submodules", *depth, "--end-of-options"]
        if git(*fetch, "origin", *wanted, env=credentials()) is None:
            break
        for revision in (base, git("rev-parse", "--verify", "FETCH_HEAD")):
            if revision and is_comparable(revision):
                return revision
    return base


if __name__ == "__main__":
    base = wanted_base()
    set_outputs({"revision": fetched(base) if base else ""})
