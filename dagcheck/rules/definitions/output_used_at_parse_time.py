import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.code import Code, decorators_of
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.idioms import is_a_parameter
from dagcheck.source.module import Source


@rule("output-used-at-parse-time", "error", needs=clues.syntax(ast.If, ast.IfExp))
def output_used_at_parse_time(file: Evidence) -> Iterator[Finding]:
    """The DAG's own code uses a task's result, or a run's parameter, which does not exist yet.

    Looping over it is an import error. An `if` on it takes the same side in every run, which is a warning.

    Bad:
        @task
        def count_orders():
            return 0

        if count_orders():
            BashOperator(task_id="load", bash_command="load")

    Good:
        @task.short_circuit
        def count_orders():
            return 0

        count_orders() >> BashOperator(task_id="load", bash_command="load")
    """
    yield from failures(file, "output-used-at-parse-time")
    source = file.source(file.loaded.file)
    conditions: list[ast.If | ast.IfExp] = [*source.all(ast.If), *source.all(ast.IfExp)]
    if not (file.dags and conditions and source.uses("task", "dag", "output")):
        return
    running = {use.body.node for use in file.shared(Code).running}
    for condition in conditions:
        if running.isdisjoint(source.ancestors(condition)):
            for operand in _operands(condition.test):
                if what := _deferred_value(source, operand):
                    message = (
                        f"`{ast.unparse(operand)}` stands for {what}, which has no value at parse time, "
                        "so this `if` takes the same side in every run"
                    )
                    hint = "decide in a task, with @task.branch or @task.short_circuit"
                    yield Finding(source.at(condition), message, hint, severity=Severity.WARNING)


def _operands(test: ast.expr) -> list[ast.expr]:
    match test:
        case ast.BoolOp(_, values):
            return [operand for value in values for operand in _operands(value)]
        case ast.UnaryOp(ast.Not(), operand):
            return _operands(operand)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], [right]):
            return [left, right]
    return [test]


def _deferred_value(source: Source, operand: ast.expr) -> str | None:
    match source.resolved(operand):
        case ast.Call(ast.Name() as target):
            if any("task" in decorators_of(source, each) for each in source.bindings(target)):
                return f"the output (an XComArg) of task {target.id!r}"
        case ast.Attribute(ast.Name() as owner, "output"):
            if source.dotted(source.resolved(owner)).endswith(("Operator", "Sensor")):
                return f"the output (an XComArg) of {owner.id!r}"
        case ast.Name() as name if is_a_parameter(source, name):
            function = source.function_around(source.bindings(name)[0])
            if function and "dag" in decorators_of(source, function):
                return "a param of the run"
    return None
