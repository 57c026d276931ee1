import ast
from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Evidence, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.source.body import Body

EFFECTS = {Role.SENSOR: "stops waiting", Role.SHORT_CIRCUIT: "lets the tasks below it run"}


@rule("answer-always-true", needs=clues.role(*EFFECTS))
def answer_always_true(file: Evidence) -> Iterator[Finding]:
    """A sensor or a short circuit says "no" with a value that counts as true.

    Airflow asks only whether the result is true. A tuple is, whatever it holds, and so is the text "False".

    Bad:
        @task.sensor(timeout=600)
        def ready(ds=None):
            return os.path.exists(f"/data/{ds}"), f"/data/{ds}"

        ready() >> EmptyOperator(task_id="load")

    Good:
        @task.sensor(timeout=600)
        def ready(ds=None):
            return os.path.exists(f"/data/{ds}")

        ready() >> EmptyOperator(task_id="load")
    """
    for dag, task, body in file.shared(Code).callables:
        if task.role in EFFECTS and (result := _truthy_no(body, task)):
            message = (
                f"task {task.task_id!r} {EFFECTS[task.role]} whenever it returns {ast.unparse(result)}, "
                f"since a {'tuple' if isinstance(result, ast.Tuple) else 'string'} that is not empty is true"
            )
            yield finding(dag, task, message, "return just True or False", at=body.source.at(result))


def _truthy_no(body: Body, task: Task) -> ast.expr | None:
    """The result that is meant as "no" but counts as true.

    A short circuit may hand on a tuple of data, and a sensor may where it has another way to say no.
    """
    has_other_answers = body.has(ast.If, ast.IfExp, ast.Try, ast.For, ast.While)
    for result in body.results:
        match result:
            case ast.Constant("False" | "false") | ast.Tuple([ast.Constant(False), *_]):
                return result
            case ast.Tuple([_, *_]) if task.role is Role.SENSOR and not has_other_answers:
                return result
    return None
