import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.templates import AIRFLOW_MARKUP
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source

RENDERS = ("render", "render_template", "render_template_fields", "Template", "from_string", "replace")
TEXT_METHODS = frozenset({"replace", "split", "upper", "lower", "title", "startswith", "endswith", "zfill"})
PASSES_IT_ON = ("Operator", "Sensor", "Notifier", "_notification", "Notification")


@rule("template-in-code", explains=("task-failure",))
def template_in_code(file: Evidence) -> Iterator[Finding]:
    """Python code treats a template as if it were already rendered.

    Inside a task's function, and while the file is parsed, `"{{ ds }}"` is just those eight characters.

    Bad:
        @task
        def export():
            print("exporting {{ ds }}")

        export()

    Good:
        @task
        def export(ds=None):
            print(f"exporting {ds}")

        export()

    False alarms: a function that writes a template for something else to render.
    """
    marked = [source for source in file.sources() if "{" in "".join(source.strings)]
    if not marked:
        return
    code = file.shared(Code)
    for use in code.running:
        for found in _in_a_task(use):
            if _keeps_its_text(use) and not any(body.calls_of(*RENDERS) for body in code.reach(use.body)):
                yield found
    for source in marked:
        yield from source.search(_at_parse_time)


def _whole_templates(source: Source) -> list[ast.AST | None]:
    """The parent of each string that is one template expression and nothing else."""
    texts = {text for text in source.strings if text.startswith("{{") and text.endswith("}}")}
    return [source.parent(node) for node in source.all(ast.Constant) if node.value in texts] if texts else []


def _may_be_an_operand(parent: ast.AST | None) -> bool:
    return not isinstance(parent, ast.keyword | ast.Dict | ast.List)


def _keeps_its_text(use: Use) -> bool:
    """The result of `@task.bash` and `@task.sql` is rendered, and what a task is mapped over may be."""
    task = use.task
    if task is None or "BuildsArgument" in task.ancestry:
        return False
    return not any(use.dag.tasks[child].expansion for child in task.downstream)


def _in_a_task(use: Use) -> Iterator[Finding]:
    body = use.body
    for node in (*body.all(ast.Constant), *body.free):
        value = body.source.resolved(node)
        if "{" not in (text := text_of(value) or ""):
            continue
        is_halved = "{ " in text and isinstance(body.source.parent(value), ast.JoinedStr)
        markup = AIRFLOW_MARKUP.search(text.replace("{", "{{").replace("}", "}}") if is_halved else text)
        if markup and not _is_meant_as_text(use, node):
            message = (
                f"{use.owner} has {markup[0]} in the code of {body.name}(), where templates are not rendered"
            )
            hint = "take the value from the function's context, or pass the template in op_kwargs"
            yield use.finding(message, hint, at=node)
            return


def _is_meant_as_text(use: Use, node: ast.AST) -> bool:
    """Whether text is a docstring, an error's message, an escape for `format`, or is rendered elsewhere."""
    if any(isinstance(outer, ast.Raise) for outer in use.body.source.ancestors(node)):
        return True
    match use.body.source.parent(node):
        case ast.Expr() | ast.Compare() | ast.Attribute(_, "format"):
            return True
    return any((last_name(call.func) or "").endswith(PASSES_IT_ON) for call in use.body.calls)


def _at_parse_time(source: Source) -> Iterator[Finding]:
    if not any(map(_may_be_an_operand, _whole_templates(source))):
        return
    for node in (*source.all(ast.Constant), *source.all(ast.Name)):
        use = _computation(source.parent(node), node)
        text = text_of(source.resolved(node)) if use else None
        if text and AIRFLOW_MARKUP.fullmatch(text) and not _edits_the_template(source, node, text):
            message = f"{text} is {use} as plain text, before Airflow has rendered it"
            yield Finding(source.at(node), message, "do this inside the braces, or inside a task")


def _computation(parent: ast.AST | None, node: ast.AST) -> str | None:
    match parent:
        case ast.Compare():
            return "compared"
        case ast.For(iter=value) | ast.comprehension(iter=value) if value is node:
            return "looped over"
        case ast.Subscript(value) if value is node:
            return "sliced"
        case ast.If(test) | ast.IfExp(test) if test is node:
            return "tested"
        case ast.Call(ast.Name("bool" | "len" as function), [value]) if value is node:
            return f"given to {function}()"
        case ast.Attribute(_, name) if name in TEXT_METHODS:
            return f"changed by {name}()"
    return None


def _edits_the_template(source: Source, node: ast.AST, text: str) -> bool:
    method = source.parent(node)
    call = source.parent(method) if isinstance(method, ast.Attribute) and method.attr == "replace" else None
    return isinstance(call, ast.Call) and bool(call.args) and (text_of(call.args[0]) or "") in text
