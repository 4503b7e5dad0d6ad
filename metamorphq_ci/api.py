"""`metamorphq_ci.check`, for a test or a pipeline."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from metamorphq_ci.batch import guarded
from metamorphq_ci.checking import as_result, check_files, enabled_rules, report_of
from metamorphq_ci.discovery import find_circuits, is_qasm, is_sidecar
from metamorphq_ci.loading import (
    Failure,
    Places,
    load_module,
    load_qasm,
    load_qasm_file,
    module_request,
    places_beside,
)
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.report import CircuitResult, Finding, Level, Report, Status, Verdict
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.python.claims import hyphenated, plain_claims
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.tracing import (
    Build,
    QasmText,
    Request,
    trace_modules,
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
    run = _Run(spec or {}, _names(select), _names(ignore))
    results = run.files(paths) if paths else []
    for given in circuits:
        if not isinstance(given, str | os.PathLike):
            results += run.judged(run.load_object(given))
    if qasm is not None:
        results += run.judged(run.load_text(qasm))
    return Result(report_of(results, run.project, strict=strict, texts=run.texts))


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
    """One call. It has settings only if it has paths: circuits in memory belong to no folder."""

    def __init__(
        self, spec: Mapping[str, object], select: Sequence[str], ignore: Sequence[str]
    ) -> None:
        self.spec, self.select, self.ignore = spec, select, ignore
        self.folder = Path.cwd().resolve()
        self.project = Project(self.folder)
        self.texts: dict[str, str] = {}
        try:
            self.enabled = enabled_rules(Settings(self.project, {}, {}), select, ignore)
        except InputError as error:
            raise ValueError(error.message) from None

    def judged(self, loaded: Loaded) -> list[CircuitResult]:
        job = partial(judge, limits=self.project.limits, enabled=self.enabled)
        return [as_result(guarded(job, case)) for case in loaded]

    def files(self, paths: Sequence[Path]) -> list[CircuitResult]:
        try:
            settings = load_settings(paths)
            self.project = settings.project
            self.enabled = enabled_rules(settings, self.select, self.ignore)
            found = find_circuits(paths, settings)
            if self.spec:
                return self.judged(list(self._load_files(found, settings)))
        except InputError as error:
            return self.judged([Failure(error.site.path, error, True, True)])
        # More jobs would fork the caller's process, or import its main module again.
        done = check_files(found, settings, self.enabled, jobs=1)
        return [result for results in done for result in results]

    def load_text(self, qasm: str) -> Loaded:
        path = self.folder / _TEXT
        text = qasm.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.texts[str(path)] = text
        try:
            places = _NO_PLACES.including(self._claims())
        except InputError as error:
            return [Failure(str(path), error, True, True)]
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

    def _load_files(self, paths: Sequence[Path], settings: Settings) -> Iterator[Case | Failure]:
        """`spec` is one more place of each circuit's own, so it must agree with the others."""
        claims, plans = self._claims(), []
        for path in paths:
            if is_sidecar(path):
                yield load_qasm_file(path, settings)
            elif is_qasm(path):
                yield _load_qasm_with(claims, path, settings)
            elif isinstance(plan := module_request(path, settings), Failure):
                yield plan
            else:
                request = Request(path, plan[0].claims | claims.values, True)
                plans.append((request, plan[1].including(claims)))
        with trace_modules([plan[0] for plan in plans], self.project, jobs=1) as traces:
            for (request, places), traced in zip(plans, traces, strict=True):
                yield from load_module(request, traced, places, self.project)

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


def _load_qasm_with(claims: Claims, path: Path, settings: Settings) -> Case | Failure:
    try:
        text, places = read_text(path, settings.project), places_beside(path, settings)
    except InputError as error:
        return Failure(str(path), error, True, True)
    return load_qasm(text, path, places.including(claims), settings.project)
