"""Recognises placeholders, whose class lies in a layer above this one."""


def is_made_up(value: object) -> bool:
    """A placeholder has every public attribute, and looking at one would count as using it."""
    return hasattr(value, "_dagcheck_unknown")
