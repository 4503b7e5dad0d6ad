"""Finds the claims that a change removed or loosened, and the rules that it switched off."""

from collections.abc import Iterator
from pathlib import Path

from metamorphq_ci.checking import enabled_rules
from metamorphq_ci.discovery import sidecar_of
from metamorphq_ci.model.hamiltonian import pauli_text
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.report import Finding, Level
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.model.spec import Spec
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.spec import agree
from metamorphq_ci.rules.phrases import listing, number
from metamorphq_ci.rules.registry import LAWS, WEAKENED
from metamorphq_ci.rules.tolerance import decimals_of, energy_tolerance

# These qualify other claims, so their going is no loss in itself.
_QUALIFIERS = frozenset(
    {"layout", "mixer", "multi-angle", "spin-order", "sense", "angles", "tolerance", "ignore"}
)
_ENERGIES = ("ground-energy", "initial-energy", "energy")


def warning(message: str, site: Site, label: str = "") -> Finding:
    return Finding(message, site, label, level=Level.WARNING, rule=WEAKENED.id)


class Versions:
    """The project at the merge base and now, for pointing at lines that are no longer there."""

    def __init__(self, before: Project, now: Project, old: str, new: str) -> None:
        """`old` and `new` are the circuit's names."""
        self.before, self.now = before, now
        self.path = now.root / new
        self._renamed = {Path(old): Path(new), sidecar_of(Path(old)): sidecar_of(Path(new))}

    def today(self, site: Site) -> Site | None:
        """Where a line of the old version stood; None if its file is gone."""
        name = Path(site.path).relative_to(self.before.root)
        path = self.now.root / self._renamed.get(name, name)
        try:
            lines = read_text(path, self.now).rstrip().count("\n") + 1
        except InputError:
            return None
        return Site(str(path), min(site.line, lines))

    def quote(self, site: Site) -> str:
        return read_text(Path(site.path), self.before).split("\n")[site.line - 1].strip()


def weakened_claims(old: Spec, new: Spec, is_bound: bool, versions: Versions) -> Iterator[Finding]:
    removed = {key: versions.today(old.sites[key]) for key in _removed(old, new, is_bound)}
    # A spec that went as a whole is one deed, and gets one warning.
    together = [key for key, site in removed.items() if site is None or not new.sites]
    if len(together) > 1:
        site = removed[together[0]] or Site(str(versions.path))
        yield warning(f"the claims {listing(f'`{key}`' for key in together)} were removed", site)
    for key, place in removed.items():
        if len(together) < 2 or key not in together:
            label = f"removed: {versions.quote(old.sites[key])}"
            site = place or Site(str(versions.path))
            yield warning(f"the claim `{key}` was removed", site, label)

    loosened = [*_loosened(old, new, is_bound), *_less_exact(old, new)] if old.sites else []
    if ignored := [rule for rule in new.ignore if rule not in old.ignore]:
        loosened.append(("ignore", f"`ignore` now leaves out {listing(ignored)}"))
    for key, message in loosened:
        place = new.sites.get(key) or versions.today(old.sites[key])
        yield warning(message, place or Site(str(versions.path)))


def _removed(old: Spec, new: Spec, is_bound: bool) -> Iterator[str]:
    is_harmless = {
        "hamiltonian": new.hamiltonian is not None,
        "hamiltonian-file": new.hamiltonian is not None,
        "ansatz": old.ansatz == "custom",
        "initial-state": new.start == old.start,
        "symmetries": not old.symmetries,
        "parameters": new.energy is None or is_bound,
    }
    for key in old.sites:
        if key not in new.sites and key not in _QUALIFIERS and not is_harmless.get(key):
            yield key


def _loosened(old: Spec, new: Spec, is_bound: bool) -> Iterator[tuple[str, str]]:
    if (old.ansatz, new.ansatz) in (("qaoa", "custom"), ("qaoa", "hea"), ("hea", "custom")):
        yield "ansatz", f'`ansatz` went from "{old.ansatz}" to "{new.ansatz}"'
    if old.ansatz == new.ansatz == "qaoa":
        if new.mixer == "custom" != old.mixer:
            yield "mixer", f'`mixer` went from "{old.mixer}" to "custom"'
        if new.multi_angle and not old.multi_angle:
            yield "multi-angle", "`multi-angle` now lets each term have any angle"
    if old.rotations is not None and new.rotations and new.rotations > old.rotations:
        axes = listing(sorted(new.rotations - old.rotations))
        yield "rotations", f"`rotations` now allows {axes} too"
    if is_bound and new.angles == "fixed" != old.angles:
        yield "angles", '`angles` is now "fixed", so no rule about parameters applies'
    elif is_bound and new.angles is None and old.angles == "variational":
        yield "angles", "`angles` was removed, so faults in parameters are only warnings"
    dropped = [pauli_text(pauli) for pauli in old.symmetries if pauli not in new.symmetries]
    if dropped and "symmetries" in new.sites:
        yield "symmetries", f"`symmetries` no longer has {listing(dropped)}"


def _less_exact(old: Spec, new: Spec) -> Iterator[tuple[str, str]]:
    if old.tolerance is not None and (new.tolerance or 0) > old.tolerance:
        yield "tolerance", f"`tolerance` went from {old.tolerance} to {new.tolerance}"
        return
    for key in _ENERGIES:
        was, claim = (getattr(spec, key.replace("-", "_")) for spec in (old, new))
        if was is None or claim is None:
            continue
        before, now = energy_tolerance(old, was), energy_tolerance(new, claim)
        widened = f"the tolerance of `{key}` went from {before:.2g} to {now:.2g}"
        if new.tolerance != old.tolerance:
            if now > before:
                yield "tolerance", widened
                return
        elif new.tolerance is None and decimals_of(claim) < decimals_of(was):
            if now > before or 0 < abs(claim - was) <= 0.5 * 10.0 ** -decimals_of(claim):
                yield key, f"`{key}` has fewer digits: {number(claim)}, where it was {number(was)}"
        elif now > before and agree(old.hamiltonian, new.hamiltonian):
            stated = next(key for key in new.sites if key.startswith("hamiltonian"))
            yield stated, f"the Hamiltonian has fewer digits, so {widened}"
            return


def weakened_settings(old: Settings, new: Settings, circuit: Site) -> Iterator[Finding]:
    """`circuit` stands in for a setting that has no line any more."""
    try:
        lost = enabled_rules(old, (), ()) - enabled_rules(new, (), ())
    except InputError:
        lost = set()
    if lost:
        key = "ignore" if set(new.project.ignore) - set(old.project.ignore) else "select"
        rules = listing(law.id for law in LAWS if law.id in lost)
        yield warning(f"the setting `{key}` now leaves out {rules}", new.sites.get(key, circuit))
    if old.project.strict and not new.project.strict:
        yield warning("the setting `strict` was switched off", new.sites.get("strict", circuit))
