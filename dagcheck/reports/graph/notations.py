"""A picture as Mermaid or DOT. What a user wrote is only ever an escaped label."""

import re
from collections.abc import Callable, Iterator

from dagcheck.model.regex import regex
from dagcheck.model.run import State
from dagcheck.reports.graph.picture import SYMBOLS, Box, Kind, Node, Picture
from dagcheck.reports.terminal.ink import line

INK = "#1c2330"
COLOURS = {  # fill and border
    State.SUCCESS: ("#d9f2e6", "#14805a"),
    State.FAILED: ("#fbd5d0", "#c22f1e"),
    State.UPSTREAM_FAILED: ("#fdebc8", "#a86500"),
    State.SKIPPED: ("#eef0f4", "#7b8494"),
    State.UNKNOWN: ("#ebdffb", "#7a45c9"),
    State.NONE: ("#ffffff", "#7b8494"),
}
DASHED = ("sensor", "marker")

MERMAID_SHAPES = {Kind.BRANCH: ("{{", "}}"), Kind.ASSET: ("[(", ")]"), Kind.MISSING: ("[/", "/]")}
DOT_SHAPES = {Kind.BRANCH: "hexagon", Kind.ASSET: "cylinder", Kind.MISSING: "parallelogram"}

# Even between quotes, Mermaid reads HTML, Markdown and the keyword `direction`. An entity stops that.
MERMAID_SYNTAX = regex(
    r"""
    [^\w ,.()@-]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis
    | ^[ -] | [.)](?=[ ])  # code and lists
    | (?<=www)\. | (?<=\S)@  # links
    | (?<=direction)[ ]
    """,
    re.VERBOSE,
)
# It finds icons, formulas and `\n` once entities are decoded, so an invisible character must split those.
MERMAID_LATE_SYNTAX = regex(r"(?<=:)(?=fa-)|(?<=\$)(?=\$)|(?<=\\)(?=n)")
WORD_JOINER = "\u2060"


def mermaid(picture: Picture) -> str:
    names = _names(picture)

    def declare(node: Node) -> str:
        left, right = MERMAID_SHAPES.get(node.kind, ("(", ")"))
        return f'{names[node.id]}{left}"{"<br>".join(_label_rows(node, _mermaid_text))}"{right}'

    def enclose(name: str, box: Box) -> tuple[str, str]:
        return f'subgraph {name}["{_mermaid_text(box.label)}"]', "end"

    rows = [f"accTitle: {_mermaid_text(picture.title)}", *_nested(picture, declare, enclose)]
    for edge in picture.edges:
        arrow = "-.->" if edge.kind in DASHED else "-->"
        label = f'|"{_mermaid_text(edge.label)}"|' if edge.label else ""
        rows.append(f"{names[edge.source]} {arrow}{label} {names[edge.target]}")
    for state, (fill, border) in COLOURS.items():
        if members := [names[node.id] for node in picture.nodes if node.state is state]:
            rows.append(f"classDef {state} fill:{fill},stroke:{border},color:{INK}")
            rows.append(f"class {','.join(members)} {state}")
    return "\n  ".join(["flowchart LR", *rows])


def dot(picture: Picture) -> str:
    names = _names(picture)

    def declare(node: Node) -> str:
        attributes = ['label="' + r"\n".join(_label_rows(node, _dot_text)) + '"']
        if node.kind in DOT_SHAPES:
            attributes.append(f"shape={DOT_SHAPES[node.kind]} style=filled")
        if node.state in COLOURS:
            attributes.append('fillcolor="{}" color="{}"'.format(*COLOURS[node.state]))
        return f"{names[node.id]} [{' '.join(attributes)}]"

    def enclose(name: str, box: Box) -> tuple[str, str]:
        return f'subgraph cluster_{name} {{ label="{_dot_text(box.label)}"', "}"

    rows = [
        f'graph [label="{_dot_text(picture.title)}" labelloc=t rankdir=LR style=rounded fontname=Helvetica]',
        'node [shape=box style="rounded,filled" fillcolor=white fontname=Helvetica fontsize=11]',
        "edge [fontname=Helvetica fontsize=10]",
        *_nested(picture, declare, enclose),
    ]
    for edge in picture.edges:
        style = " style=dashed" if edge.kind in DASHED else ""
        label = f' [label="{_dot_text(edge.label)}"{style}]' if edge.label else ""
        rows.append(f"{names[edge.source]} -> {names[edge.target]}{label}")
    return "\n  ".join(["digraph {", *rows]) + "\n}"


def _names(picture: Picture) -> dict[str, str]:
    """A task may be called `end` or `node`, so the notations get names of ours."""
    return {node.id: f"n{index}" for index, node in enumerate(picture.nodes)}


def _label_rows(node: Node, escape: Callable[[str], str]) -> list[str]:
    rows = [escape(node.label), escape(node.detail)]
    return [*rows, f"{SYMBOLS[node.state]} {node.outcome}"] if node.state else rows


def _nested(
    picture: Picture,
    declare: Callable[[Node], str],
    enclose: Callable[[str, Box], tuple[str, str]],
    within: str | None = None,
) -> Iterator[str]:
    yield from (declare(node) for node in picture.nodes if node.group == within)
    for index, box in enumerate(picture.groups):
        if box.parent == within:
            opening, closing = enclose(f"g{index}", box)
            yield opening
            yield from (f"  {row}" for row in _nested(picture, declare, enclose, box.id))
            yield closing


def _mermaid_text(text: str) -> str:
    split = MERMAID_LATE_SYNTAX.sub(WORD_JOINER, line(text))
    return MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", split) or " "


def _dot_text(text: str) -> str:
    return line(text).replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;")
