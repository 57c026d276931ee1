import os
from collections.abc import Iterable, Iterator
from itertools import chain

from dagcheck.model.location import Location
from dagcheck.model.masking import is_sensitive
from dagcheck.model.observation import Observed
from dagcheck.model.regex import regex
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.world import ENV_PREFIXES
from dagcheck.rules import Evidence, Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.lookups import Reference, calls_in_tasks, literal_text, missing
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.templates import Template, templates
from dagcheck.rules.analysis.values import is_fixed
from dagcheck.source.body import argument

AN_OBJECT = regex(r"\{'.*\}|\['.*\]|\('.*\)|<(function|bound method|Task\()[^>]*>")
IN_TEMPLATE = regex(
    r"""\bvar\.(?:value|json)(?:\.get\(\s*['"](?P<got>[^'"]+)['"]\s*[,)]|\[\s*['"](?P<item>[^'"]+)['"]\s*]|\.(?!get\b)(?P<name>\w+))"""
)


@rule(
    "unknown-variable",
    "error",
    needs=clues.word("Variable") | clues.template("var.") | clues.observed(Observed.VARIABLE),
    explains=("task-failure",),
)
def unknown_variable(file: Evidence) -> Iterable[Finding]:
    """A task or a template reads a variable that the world does not list.

    With `complete: [variables]` that fails the task. Otherwise, or if there is a default, only a name that
    looks like a misspelling of a listed one is reported, as a warning. If the world lists none, so is the one
    variable of a DAG file that the repository's own variables files lack. So is a name that holds the text
    of a dict or a list.

    Bad:
        # dagcheck.yml
        variables: {report_channel: sales}

        # dags/example.py
        BashOperator(task_id="notify", bash_command="post {{ var.value.report_chanel }}")

    Good:
        BashOperator(task_id="notify", bash_command="post {{ var.value.report_channel }}")
    """
    lacking = missing(file, "variables", file.world.variables, _lookups(file))
    return failures(
        file, "unknown-variable", chain(lacking, _not_in_the_files(file), _named_by_an_object(file))
    )


def _not_in_the_files(file: Evidence) -> Iterator[Finding]:
    """A variable that the repository's variables files lack, while they hold all the others that are read."""
    samples = file.setup.samples
    if not samples or file.world.variables or "variables" in file.world.complete:
        return
    # The samples leave credentials out, and so do most teams' files.
    lookups = [each for each in _lookups(file) if not (each.has_default or is_sensitive(each.name))]
    at_parse_time = {seen.subject for seen in file.observed(Observed.VARIABLE)}
    names = {each.name for each in lookups} | at_parse_time
    absent = [each for each in lookups if each.name not in samples and is_fixed(each.name)]
    for reference in absent:
        name = reference.name
        meant = meant_by(name, samples)
        # A file that holds only what a shared helper reads need not be meant to hold everything.
        beside = {each.name for each in lookups if _read_in(each) == _read_in(reference)} | at_parse_time
        is_the_only_one = len(beside) > 1 and names - samples.keys() == {name}
        variable = ENV_PREFIXES["variables"] + name.upper()
        if (meant or is_the_only_one) and variable not in (*file.world.env, *file.setup.deployed_env):
            listing = os.path.basename(samples[meant or min(names - {name})].file)
            problem = f"needs the variable {name!r}, which {listing} does not hold"
            hint = did_you_mean(name, samples) or "add it there, if the deployment is set up from that file"
            yield reference.report(problem, hint, Severity.WARNING)


def _read_in(reference: Reference) -> str:
    return reference.origin.file if isinstance(reference.origin, Location) else reference.dag.file


def _named_by_an_object(file: Evidence) -> Iterator[Finding]:
    """A name that the dry run built from the text of a dict, a list or a function."""
    for dag, task, result in file.ran:
        for seen in result.observations:
            if seen.kind is Observed.VARIABLE and AN_OBJECT.search(seen.subject):
                message = (
                    f"task {task.task_id!r} looks up a variable whose name holds the text of an object: "
                    f"{AN_OBJECT.sub('...', seen.subject)!r}"
                )
                hint = "build the name from strings"
                yield finding(dag, task, message, hint, at=seen.location, severity=Severity.WARNING)


def _lookups(file: Evidence) -> Iterator[Reference]:
    calls = [(use, call, use.body.source.dotted(call)) for use, call in calls_in_tasks(file)]
    written = {
        literal_text(use, argument(call, "key", 0)) for use, call, name in calls if "Variable.set" in name
    }
    if None in written:
        return
    for use, call, name in calls:
        key = literal_text(use, argument(call, "key", 0)) if name.endswith(".Variable.get") else None
        if key and key not in written:
            default = argument(call, "default_var", 1) or argument(call, "default")
            is_optional = bool(default) or use.body.is_guarded(call)
            yield Reference(use.dag, use.task, key, use.body.source.at(call), is_optional)
    for template in file.shared(templates):
        if "var." in template.text:
            yield from _in_template(template, {*written, *file.world.variables})


def _in_template(template: Template, known: set[str | None]) -> Iterator[Reference]:
    for found in IN_TEMPLATE.finditer(" ".join(template.expressions())):
        if (key := found["got"] or found["item"] or found["name"]) not in known:
            is_optional = bool(found["got"]) or template.has_branches
            yield Reference(template.dag, template.task, key, template, is_optional)
