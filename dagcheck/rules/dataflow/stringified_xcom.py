import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.results import results
from dagcheck.rules.analysis.templates import Template
from dagcheck.rules.analysis.xcoms import RETURN_KEY, pulls
from dagcheck.source.body import Body, last_name

COLLECTIONS = frozenset({"list", "dict", "tuple"})


@rule("stringified-xcom")
def stringified_xcom(file: Evidence) -> Iterator[Finding]:
    """A list or a dict reaches a function through a template, and so arrives as text.

    A loop over it then runs once for each character.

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
    for pull in file.shared(pulls):
        dag, task, template = pull.dag, pull.task, pull.origin
        if not isinstance(template, Template) or pull.is_output or pull.key != RETURN_KEY:
            continue
        is_native = any(each.arguments.get("render_template_as_native_obj") for each in (dag, task))
        is_whole = template.expressions() == [template.text] and template.text.rstrip("} ").endswith(")")
        body = file.shared(Code).work_of(task)
        if is_native or not is_whole or "|" in template.text or body is None:
            continue
        kinds = {r.kind for r in file.shared(results) if r.dag is dag and [r.task.task_id] == pull.sources}
        if kinds and kinds <= COLLECTIONS and (name := _collection_parameter(body, template)):
            message = f"task {task.task_id!r} uses {name!r} as a {min(kinds)}, but its template renders the XCom as a string"
            hint = "pass the other task's .output, or set render_template_as_native_obj=True on the DAG"
            yield finding(dag, task, message, hint, at=pull.location)


def _collection_parameter(body: Body, template: Template) -> str | None:
    value = template.task.arguments[template.field]
    given = value if isinstance(value, dict) else dict(zip(body.positional, value, strict=False))
    reads = [read for read in body.reads if given.get(read.id) == template.text]
    is_parsed_first = any(len(body.source.bindings(read)) > 1 for read in reads)
    return next((read.id for read in reads if not is_parsed_first and _is_unpacked(body, read)), None)


def _is_unpacked(body: Body, read: ast.Name) -> bool:
    match body.source.parent(read):
        case ast.For() | ast.comprehension() | ast.Subscript(_, ast.Constant()):
            return True
        case ast.Attribute(_, name):
            return not hasattr(str, name)
        case ast.Call(target):
            return last_name(target) in ("len", "sum", "sorted", "max", "min", "enumerate", "join")
    return False
