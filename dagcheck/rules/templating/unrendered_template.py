import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Task, finding, rule
from dagcheck.rules.analysis.classes import classes_named, methods_of
from dagcheck.rules.analysis.idioms import RENDERS
from dagcheck.rules.analysis.places import text_place
from dagcheck.rules.analysis.signatures import catalog_of, operator_arguments
from dagcheck.rules.analysis.templates import AIRFLOW_MARKUP, OUTPUT, VERBATIM, markup_in, templates
from dagcheck.rules.analysis.values import keys_in
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.syntax import walk

NOT_MEANT_FOR_RENDERING = frozenset(
    {"doc", "doc_md", "doc_json", "doc_yaml", "doc_rst"}
    | {"map_index_template", "task_display_name", "default_args"}
)
# Some of the providers' operators gather several arguments into one template field.
GATHERING_FIELDS = frozenset({"json", "body", "configuration", "config", "op_kwargs", "pod_template_dict"})
BUILT_FIELDS = frozenset({"json", "sql", "sql1"})  # If not given, these are built from the other arguments.
NESTED = regex(rf"\{{\{{[^{{}}]*[(\[][^{{}}]*({AIRFLOW_MARKUP.pattern})")
OBJECT = regex(r"([A-Z]\w*)\(\w+=")  # how a dataclass reads as text


@rule("unrendered-template", explains=("task-failure",))
def unrendered_template(file: Evidence) -> Iterator[Finding]:
    """A template, or another task's output, is put where Airflow does not render it.

    Only an operator's `template_fields` are rendered, and only once. The task gets the braces as they are,
    and often succeeds. The keys of a dict, the values of `params` and whatever a template itself inserts are
    not rendered.

    Bad:
        BashOperator(task_id="export", bash_command="export {{ params.day }}", params={"day": "{{ ds }}"})

    Good:
        BashOperator(task_id="export", bash_command="export {{ ds }}")

    False alarms: text that another tool renders later, with the same names as Airflow's.
    """
    if file.uses(*RENDERS):
        return
    for template in file.shared(templates):
        if template.text.count("{{") > 1 and (nested := NESTED.search(VERBATIM.sub("", template.text))):
            message = (
                f"{template.subject} has {nested[1]} nested inside an expression, where it is plain text"
            )
            hint = "leave out the inner braces, and join with ~"
            yield template.finding(message, hint, at=nested[1])
    in_params = {dag.dag_id: markup_in(dag.arguments.get("params")) for dag in file.dags}
    for dag in file.dags:
        if markup := in_params[dag.dag_id]:
            message = f"params of DAG {dag.dag_id!r} has {markup}, but params are never rendered"
            yield finding(dag, None, message, "use the expression itself in a template field", at="params")
    for dag, task, preview in file.rendered:
        fault = _misplaced(file, dag, task)
        if not fault and preview.rendered and not in_params[dag.dag_id]:
            fault = _left_after_rendering(file, dag, task, preview.rendered)
        if fault:
            yield fault


def _misplaced(file: Evidence, dag: Dag, task: Task) -> Finding | None:
    for name, value in task.arguments.items():
        kind = type(value)
        if not ("{{" in value if kind is str else kind in (list, dict) and "{{" in str(value)):
            continue
        if name not in task.template_fields:
            markup = name not in NOT_MEANT_FOR_RENDERING and markup_in(value)
            if markup and (found := _in_plain_argument(file, dag, task, name, markup)):
                return found
        elif kind is not str and (markup := markup_in(list(keys_in(value)))):
            message = f"a key in {name} of task {task.task_id!r} has {markup}, but only values are rendered"
            return finding(dag, task, message, at=text_place(dag, task, name, markup))
    return None


def _in_plain_argument(file: Evidence, dag: Dag, task: Task, name: str, markup: str) -> Finding | None:
    own_fields = [(task.attributes or {}).get(field) for field in task.template_fields]
    if name in operator_arguments(file.airflow) and task.arguments[name] not in own_fields:
        hint = (
            "use the expression itself in a template field"
            if name == "params"
            else "it is read when the file is parsed"
        )
    elif "UnknownOperator" in task.ancestry:
        return None
    elif task.attributes is not None and _is_used_unrendered(file, task, markup):
        hint = f"add {name!r} to {task.operator}.template_fields"
    elif task.attributes is None and not _may_be_renamed(file, task, name):
        hint = f"{task.operator} renders {listed(task.template_fields) or 'nothing'}; a subclass can add more"
    else:
        return None
    what = f"the output of {output[1]!r} is never resolved" if (output := OUTPUT.match(markup)) else None
    message = (
        f"{name} of task {task.task_id!r} is not a template field, so {what or f'{markup} is never rendered'}"
    )
    return finding(dag, task, message, hint, at=text_place(dag, task, name, markup))


def _may_be_renamed(file: Evidence, task: Task, name: str) -> bool:
    """Whether one of Airflow's operators may store the argument in a template field of another name."""
    if "DecoratedOperator" in task.ancestry:
        return True
    words = set(name.split("_")) - {""}
    unfilled = [field for field in task.template_fields if field not in task.arguments]
    is_gathered = not isinstance(task.arguments[name], str) and not GATHERING_FIELDS.isdisjoint(
        task.template_fields
    )
    facts = catalog_of(file).find_class(task.provider_class) if task.provider_class else None
    built = BUILT_FIELDS.union(field for field in unfilled if facts and field not in facts.parameters)
    return is_gathered or any(field in built or words.intersection(field.split("_")) for field in unfilled)


def _is_used_unrendered(file: Evidence, task: Task, markup: str) -> bool:
    """Whether the team's operator keeps the text in a plain attribute that it goes on to use."""
    holders = {name for name, value in (task.attributes or {}).items() if markup in str(value)}
    plain = holders.difference(task.template_fields)
    classes = [node for name in task.ancestry for _, node in classes_named(file, name)]
    methods = [each for node in classes for each in methods_of(node)]
    is_read = any(isinstance(node, ast.Attribute) and node.attr in plain for node in walk(*methods))
    return is_read or bool(classes and plain and plain == holders and not methods)


def _left_after_rendering(
    file: Evidence, dag: Dag, task: Task, rendered: dict[str, object]
) -> Finding | None:
    """The finding for markup that a param, a variable or a macro inserted, or that lies inside an object."""
    for name, value in rendered.items():
        if not value or "{{" not in str(value) or not (markup := markup_in(value)):
            continue
        own = [each.text for each in file.shared(templates) if each.task is task and each.field == name]
        subject = f"{name} of task {task.task_id!r} still has {markup} after rendering"
        holder = next((found for text in own if markup in text and (found := OBJECT.match(text))), None)
        if holder and name in ("op_args", "op_kwargs") and holder[1] != "LiteralValue":
            hint = f"give {holder[1]} a template_fields attribute, or pass the template by itself"
            return finding(dag, task, f"{subject}, which does not look inside a {holder[1]}", hint, at=name)
        is_escaped = any(sign in text for text in own for sign in ("raw", "'{", '"{'))
        if own and not is_escaped and not any(markup in text for text in own):
            hint = "write the expression in the field itself"
            return finding(dag, task, f"{subject}, which happens only once", hint, at=name)
    return None
