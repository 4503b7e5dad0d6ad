"""`metamorphq_ci.check`, for a test or a pipeline."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from metamorphq_ci.batch import guarded, map_cases
from metamorphq_ci.checking import (
    Choices,
    as_result,
    enabled_rules,
    judge_files,
    report_of,
    report_on,
)
from metamorphq_ci.discovery import find_circuits
from metamorphq_ci.loading import (
    Failure,
    Places,
    load_module,
    load_qasm,
)
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.report import CircuitResult, Finding, Level, Report, Status, Verdict
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.python.claims import hyphenated, plain_claims
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.tracing import (
    Build,
    QasmText,
    Request,
    trace_object,
)
from metamorphq_ci.readers.settings import Settings, load_settings
from metamorphq_ci.reports import render
from metamorphq_ci.rules.judgement import judge

Loaded = Sequence[Case | Failure]

# What reports call the things that are in no file.
_TEXT, _OBJECT, _SPEC = "<qasm>", "<circuit>", "<spec>"
_NO_PLACES = Places(Claims({}, {}), ())
_WORST_FIRST = (Verdict.VIOLATED, Verdict.UNDECIDED, Verdict.HOLDS, Verdict.NOT_APPLICABLE)


class Result:
    """What `check` found. It is true if `ok`, and prints as the text report."""

    def __init__(self, report: Report) -> None:
        self._report = report

    @property
    def ok(self) -> bool:
        """Nothing blocks, and at least one circuit was checked."""
        return not self.exit_code and any(c.status is Status.CHECKED for c in self.circuits)

    @property
    def exit_code(self) -> int:
        return self._report.exit_code

    @property
    def circuits(self) -> tuple[CircuitResult, ...]:
        return self._report.results

    @property
    def findings(self) -> list[Finding]:
        """The errors and warnings."""
        return [finding for finding in self._report.findings if finding.level is not Level.NOTE]

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """By the id of each rule that ran; for several circuits, the worst."""
        given: dict[str, list[Verdict]] = {}
        for circuit in self.circuits:
            for rule, outcome in circuit.outcomes.items():
                given.setdefault(rule, []).append(outcome.verdict)
        return {rule: min(verdicts, key=_WORST_FIRST.index) for rule, verdicts in given.items()}

    def render(self, format: str = "text", *, verbose: bool = False) -> str:
        return render(format, self._report, verbose=verbose)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.render().rstrip("\n")


def check(
    *circuits: object,
    qasm: str | None = None,
    spec: Mapping[str, object] | None = None,
    select: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    strict: bool = False,
) -> Result:
    """Holds circuits against their claims. A faulty circuit or spec is a result, not an exception.

    Args:
        circuits: Paths of files or folders, or anything that `build_circuit` may be or return.
        qasm: OpenQASM text. A string among `circuits` is always a path.
        spec: Claims about each circuit, with the keys and values of a `METAMORPHQ` dict.
        select: The rules to run, by id or name.
        ignore: The rules to leave out.
        strict: Also block on a warning, an undecided rule, or a circuit with no spec.
    """
    if not circuits and qasm is None:
        raise TypeError("check() needs a path, a circuit, or text as `qasm=`")
    if any(isinstance(given, str) and _looks_like_qasm(given) for given in circuits):
        raise TypeError("a string is a path here: pass OpenQASM text as `qasm=`")
    paths = [Path(given) for given in circuits if isinstance(given, str | os.PathLike)]
    # More jobs would fork the caller's process, or import its main module again.
    run = _Run(spec or {}, Choices(_names(select), _names(ignore), strict, jobs=1))
    report = run.files(paths) if paths else report_of([], run.project, strict=strict)
    objects = [given for given in circuits if not isinstance(given, str | os.PathLike)]
    loaded = [case for given in objects for case in run.load_object(given)]
    if qasm is not None:
        loaded += run.load_text(qasm)
    return Result(report._replace(results=report.results + run.judged(loaded).results))


def _looks_like_qasm(text: str) -> bool:
    return ("\n" in text or ";" in text) and not os.path.lexists(text)


def _names(rules: str | Sequence[str]) -> Sequence[str]:
    return rules.replace(",", " ").split() if isinstance(rules, str) else rules


def _is_plain(value: object) -> bool:
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return type(value) in (str, int, float, bool)


class _Run:
    """One call. Only paths have settings: circuits in memory belong to no folder."""

    def __init__(self, spec: Mapping[str, object], choices: Choices) -> None:
        self.spec, self.choices = spec, choices
        self.folder = Path.cwd().resolve()
        self.project = Project(self.folder)
        self.texts: dict[str, str] = {}
        try:
            self.enabled = enabled_rules(Settings(self.project, {}, {}), *choices[:2])
        except InputError as error:
            raise ValueError(error.message) from None

    def judged(self, loaded: Loaded) -> Report:
        job = partial(judge, limits=self.project.limits, enabled=self.enabled)
        results = (as_result(guarded(job, case)) for case in loaded)
        return report_of(results, self.project, texts=self.texts)

    def files(self, paths: Sequence[Path]) -> Report:
        try:
            settings = load_settings(paths)
            self.project = settings.project
            found = find_circuits(paths, settings)
            mapper = partial(map_cases, extra=[self._claims()] if self.spec else [])
        except InputError as error:
            return self.judged([Failure(error.site.path, error)])
        done = dict(judge_files(judge, found, settings, self.choices, mapper))
        return report_on(done, settings, strict=self.choices.strict, texts=self.texts)

    def load_text(self, qasm: str) -> Loaded:
        path = self.folder / _TEXT
        text = qasm.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.texts[str(path)] = text
        try:
            places = _NO_PLACES.including(self._claims())
        except InputError as error:
            return [Failure(str(path), error)]
        return [load_qasm(text, path, places, self.project)]

    def load_object(self, circuit: object) -> Loaded:
        request = Request(self.folder / _OBJECT, {}, bool(self.spec))
        spec = dict(self.spec)
        for key in ("hamiltonian-file", "hamiltonian_file"):
            if isinstance(file := spec.get(key), str | os.PathLike):
                spec[key] = self.folder / file
        try:
            traced = trace_object(circuit, spec, self.project)
        except InputError as error:
            blocks = request.has_spec or not isinstance(error, UnsupportedError)
            return [Failure(str(request.path), error, blocks, request.has_spec)]
        return load_module(request, traced, _NO_PLACES, self.project)

    def _claims(self) -> Claims:
        """`spec` as plain data, laid out as a file of one key a line for reports to quote."""
        path = str(self.folder / _SPEC)
        sites = {key: Site(path, line) for line, key in enumerate(self.spec, 1)}
        self.texts[path] = "\n".join(
            f"{key} = {repr(value) if _is_plain(value) else '...'}"
            for key, value in self.spec.items()
        )
        claims = hyphenated(self.spec, sites)
        if _is_plain(claims.values):
            return claims
        # Any text stands in for the circuit, which is not yet read.
        stand_in = Build("", QasmText("", Site(path)), None, None, Site(path))
        locator = Locator(self.project)
        try:
            values = plain_claims(claims, {}, [stand_in], {}, locator).values
        except Exception as error:
            raise locator.explain(error, Site(path)) from None
        return claims._replace(values=claims.values | values)
