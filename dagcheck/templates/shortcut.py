"""Most templates are plain text, or text with a few bare names. These need no compiling."""

import re
from collections.abc import Mapping
from typing import Any

BARE_NAME = re.compile(r"\{\{ *(?!(?:[Tt]rue|[Ff]alse|[Nn]one|self|not)\b)([A-Za-z_][A-Za-z0-9_]*) *\}\}")
NEEDS_JINJA = re.compile(r"\{[{%#]|\r")


def render_simply(source: str, context: Mapping[str, Any]) -> str | None:
    """What Jinja with its default settings would give, or None if only Jinja can tell."""
    parts = BARE_NAME.split(source.removesuffix("\n"))
    texts, names = parts[::2], parts[1::2]
    if any(map(NEEDS_JINJA.search, texts)) or any(text.endswith("{") for text in texts[:-1]):
        return None
    if not all(name in context for name in names):
        return None
    parts[1::2] = [str(context[name]) for name in names]
    return "".join(parts)
