"""Suggestions for a misspelt name."""

from collections.abc import Iterable


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """Up to three choices that resemble `name`, best first, whatever their letter case."""
    from difflib import get_close_matches  # A check without mistakes starts sooner without it.

    # Of two that differ only in case, the one that starts like `name` comes last, and so is kept.
    ordered = sorted(choices, key=lambda choice: (choice[:1] == name[:1], choice))
    by_folded = {choice.casefold(): choice for choice in ordered}
    return [by_folded[match] for match in get_close_matches(name.casefold(), by_folded, 3, cutoff)]


def did_you_mean(name: str, choices: Iterable[str]) -> str | None:
    matches = nearest(name, choices)
    return f"did you mean {matches[0]!r}?" if matches else None
