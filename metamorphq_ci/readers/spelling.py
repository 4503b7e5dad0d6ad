"""Suggests the name that a misspelt one was meant to be."""

from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message, from its colon on. `otherwise` is the advice if no name is near."""
    from difflib import get_close_matches

    names = {name.lower(): name for name in sorted(known)}
    nearest = get_close_matches(word[:100].lower(), names, n=1, cutoff=0.5)
    advice = f"did you mean `{names[nearest[0]]}`?" if nearest else otherwise
    return advice and f": {advice}"
