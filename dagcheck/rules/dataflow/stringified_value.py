import ast
from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.regex import regex
from dagcheck.model.run import RETURN_KEY
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.context import given_by_name
from dagcheck.rules.analysis.lookups import calls_in_tasks, literal_text
from dagcheck.rules.analysis.results import results
from dagcheck.rules.analysis.templates import Template, templates
from dagcheck.rules.analysis.values import texts_in
from dagcheck.rules.analysis.xcom_pulls import pulls
from dagcheck.source.body import Body, argument, arguments_of, last_name, text_of

WHOLE_PARAM = regex(r"\{\{\s*params\.(\w+)\s*\}\}")
COLLECTIONS = frozenset({"list", "dict", "tuple"})


@rule(
    "stringified-value",
    needs=clues.template("params.", "xcom_pull") | clues.word("Variable"),
    explains=("task-failure",),
)
def stringified_value(file: Evidence) -> Iterator[Finding]:
    """A list, a dict or a flag reaches a function through a template, and so arrives as text.

    A loop over it then runs once for each character, and `if "False":` takes the wrong side. A variable is
    text too, and is reported where it is tested as it is although its value or its default is "False".

    Bad:
        def load(names):
            for name in names:
                print(name)

        find = PythonOperator(task_id="find", python_callable=lambda: ["a.csv", "b.csv"])
        find >> PythonOperator(task_id="load", python_callable=load, op_args=["{{ ti.xcom_pull('find') }}"])

    Good:
        def load(names):
            for name in names:
                print(name)

        find = PythonOperator(task_id="find", python_callable=lambda: ["a.csv", "b.csv"])
        PythonOperator(task_id="load", python_callable=load, op_args=[find.output])
    """
    yield from _flags(file)
    if file.uses("Variable"):
        yield from _variable_flags(file)
    for pull in file.shared(pulls):
        dag, task, template = pull.dag, pull.task, pull.origin
        if not isinstance(template, Template) or pull.is_output or pull.key != RETURN_KEY:
            continue
        is_whole = template.expressions() == [template.text] and template.text.rstrip("} ").endswith(")")
        body = file.shared(Code).work_of(task)
        if _is_native(template) or not is_whole or "|" in template.text or body is None:
            continue
        kinds = {r.kind for r in file.shared(results) if r.dag is dag and [r.task.task_id] == pull.sources}
        if kinds and kinds <= COLLECTIONS and (name := _collection_parameter(body, template)):
            message = (
                f"task {task.task_id!r} uses {name!r} as a {min(kinds)}, but its template gives a string"
            )
            hint = "pass the other task's .output, or set render_template_as_native_obj=True on the DAG"
            yield finding(dag, task, message, hint, at=pull.location)


def _flags(file: Evidence) -> Iterator[Finding]:
    """The tests of a param that arrives through a template, where False becomes the true string "False"."""
    for template in file.shared(templates):
        param = WHOLE_PARAM.fullmatch(template.text) if template.field in ("op_args", "op_kwargs") else None
        task = template.task
        if not param or _is_native(template) or not (body := file.shared(Code).work_of(task)):
            continue
        rendered = next(preview.rendered for _, each, preview in file.rendered if each is task)
        is_a_flag = not {"True", "False"}.isdisjoint(texts_in(rendered.get(template.field)))
        tested = (read.id for read in _reads(body, template) if _is_a_condition(body, read))
        if is_a_flag and (name := next(tested, None)):
            message = (
                f"task {task.task_id!r} tests {name!r}, but params.{param[1]} arrives as a string, "
                'and "False" is true'
            )
            hint = "read it from the context's params, or set render_template_as_native_obj=True on the DAG"
            yield template.finding(message, hint, at=template.text)


def _variable_flags(file: Evidence) -> Iterator[Finding]:
    for use, call in calls_in_tasks(file):
        body = use.body
        if not body.source.dotted(call).endswith(".Variable.get") or argument(call, "deserialize_json", 2):
            continue
        key = literal_text(use, argument(call, "key", 0)) or ""
        values = [file.world.variables.get(key), *map(text_of, arguments_of(call)[1:])]
        false = next((value for value in values if value and value.lower() == "false"), None)
        uses = body.uses_of(call)
        if false and uses and all(_is_a_condition(body, each) or _decides(use, each) for each in uses):
            message = f"{use.owner} tests the variable {key!r}, which is text, and {false!r} is true"
            hint = 'write .lower() == "true" after it'
            yield use.finding(message, hint, at=call)


def _decides(use: Use, value: ast.expr) -> bool:
    """Whether it is the answer of a short circuit."""
    return bool(
        use.task and use.task.role is Role.SHORT_CIRCUIT and use.is_work and value in use.body.results
    )


def _is_a_condition(body: Body, value: ast.expr) -> bool:
    match parent := body.source.parent(value):
        case ast.UnaryOp() | ast.Call(ast.Name("bool")):
            return True
    return getattr(parent, "test", None) is value


def _is_native(template: Template) -> bool:
    return any(each.arguments.get("render_template_as_native_obj") for each in (template.dag, template.task))


def _reads(body: Body, template: Template) -> list[ast.Name]:
    """The reads of the parameter that gets the template's text, unless the function converts it first."""
    names = [name for name, value in given_by_name(template.task, body).items() if value == template.text]
    return [read for name in names for read in body.reads_of(name) if not body.asks_the_type_of(read)]


def _collection_parameter(body: Body, template: Template) -> str | None:
    return next((read.id for read in _reads(body, template) if _is_unpacked(body, read)), None)


def _is_unpacked(body: Body, read: ast.Name) -> bool:
    match body.source.parent(read):
        case ast.For() | ast.comprehension() | ast.Subscript(_, ast.Constant()):
            return True
        case ast.Attribute(_, name):
            return not hasattr(str, name)
        case ast.Call(target):
            return last_name(target) in ("len", "sum", "sorted", "max", "min", "enumerate", "join")
    return False
