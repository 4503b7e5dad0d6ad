"""The `metamorphq` command: options in, exit code out. Each command imports only what it needs."""

import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from metamorphq_ci import __version__
from metamorphq_ci.reports import FORMATS

_FILE = click.Path(dir_okay=False, path_type=Path)

_INTERRUPTED = 130


def _paths(*, required: bool) -> Callable[[Any], Any]:
    return click.argument("paths", nargs=-1, required=required, type=click.Path(path_type=Path))


def _rules_option(name: str, help: str) -> Callable[[Any], Any]:
    def split(_context: click.Context, _option: click.Parameter, given: list[str]) -> list[str]:
        return " ".join(given).replace(",", " ").split()

    return click.option(name, multiple=True, metavar="RULES", callback=split, help=help)


_jobs = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Processes to use.  [default: one a core]"
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="metamorphq %(version)s")
def metamorphq() -> None:
    """Blocks broken variational quantum circuits before anyone pays to optimise them.

    Start with `metamorphq init CIRCUIT`, which writes down what holds today. From then on,
    `metamorphq check` holds the circuit to it.
    """


@metamorphq.command()
@_paths(required=False)
@click.option("--format", type=click.Choice(FORMATS), default="text", show_default=True)
@click.option("--output", "-o", type=_FILE, help="Write the report here, not to standard output.")
@click.option("--sarif", type=_FILE, help="Also write SARIF here.")
@click.option("--json", type=_FILE, help="Also write JSON here.")
@click.option("--summary", "markdown", type=_FILE, help="Also write a Markdown summary here.")
@_rules_option("--select", "Run only these rules, such as L1,L7.")
@_rules_option("--ignore", "Leave out these rules.")
@click.option(
    "--strict", is_flag=True, help="Also fail on a warning, an undecided rule or no spec."
)
@click.option("--base", metavar="REF", help="Say what has changed since the merge base with REF.")
@click.option("--changed", is_flag=True, help="PATHS are a commit's files: check what they affect.")
@click.option("--verbose", "-v", is_flag=True, help="Show every verdict with its reason.")
@_jobs
def check(paths: list[Path], **options: Any) -> int:
    """Hold circuits against their claims.

    PATHS are folders, QASM files, Python modules that bind build_circuit, or files that circuits
    use. The default is the working directory.

    \b
    Exit codes:
      0  no error
      1  a claim is false
      2  a circuit, spec or option could not be read
    """
    from metamorphq_ci.commands.check import Options, run

    beside = {name: path for name in ("sarif", "json", "markdown") if (path := options.pop(name))}
    return run(paths, Options(beside=beside, **options))


@metamorphq.command()
@_paths(required=True)
@_jobs
def init(paths: list[Path], jobs: int | None) -> int:
    """Add the claims that hold today to each circuit's sidecar.

    The sidecar of NAME.qasm or NAME.py is NAME.metamorphq.toml. What it already holds is kept.
    Review the new claims, and delete any that is not meant to last.
    """
    from metamorphq_ci.commands.init import run

    return run(paths, jobs)


@metamorphq.command()
@_paths(required=True)
@click.option("--seed", default=0, show_default=True, help="Another seed draws other mutants.")
@click.option(
    "--count",
    "-n",
    type=click.IntRange(1, 1000),
    help="Mutants of each circuit by each operator.  [default: 10, down to 1 for many files]",
)
@click.option("--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "--min-score", type=click.FloatRange(0, 100), metavar="PERCENT", help="Fail below this score."
)
@_jobs
def mutate(paths: list[Path], **options: Any) -> int:
    """Seed faults, and say which of them the spec would catch.

    No file is changed. Each fault that survives is listed with the spec key that would catch it.

    \b
    Exit codes:
      0  no error
      1  the score is below --min-score, or a circuit already fails
      2  a circuit, spec or option could not be read
    """
    from metamorphq_ci.commands.mutate import run

    return run(paths, **options)


@metamorphq.command()
@click.argument("rule", required=False)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of the spec instead.")
def rules(rule: str | None, schema: bool) -> int:
    """List the rules, or explain one."""
    from metamorphq_ci.commands.rules import run

    return run(rule, schema=schema)


def _exit_code() -> int:
    from metamorphq_ci.model.site import InputError

    try:
        return int(metamorphq.main(prog_name="metamorphq", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo("Interrupted.", err=True)
        return _INTERRUPTED
    except InputError as error:
        click.echo(f"Error: {error if error.site.path else error.message}", err=True)
    except Exception as error:
        click.echo(f"Error: metamorphq failed: {type(error).__name__}: {error}", err=True)
    return 2


def main() -> NoReturn:
    # A run makes millions of small objects and next to no cycles.
    gc.set_threshold(1_000_000)
    # Our matrices are small, and starting BLAS's threads takes longer than most checks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = _exit_code()
    gc.freeze()  # spares the interpreter a last collection
    sys.exit(code)
