from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import is_provided_for, param_reads
from dagcheck.rules.analysis.made_up import has_known_params
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.wording import listed


@rule("unknown-param", "error", needs=clues.word("params"), explains=("task-failure",))
def unknown_param(file: Evidence) -> Iterator[Finding]:
    """A function reads a key of `params` that neither its task nor its DAG declares.

    The task fails with a `KeyError`, unless each run's `conf` supplies the key. `params.get("key")` is
    reported only if it looks like a misspelling of a declared key.

    Bad:
        @task(params={"reigon": "north"})
        def total(params=None):
            print(params["region"])

        total()

    Good:
        @task(params={"region": "north"})
        def total(params=None):
            print(params["region"])

        total()

    In a DAG that is only ever triggered, a key that resembles no declared one is a note.
    """
    for use in file.shared(Code).uses:
        if use.task is None or not has_known_params(use.dag, use.task):
            continue
        declared = use.task.params
        for read in param_reads(use):
            if read.key in declared or is_provided_for(use.body, read):
                continue
            meant = meant_by(read.key, declared)
            if meant or read.raises:
                has = f"only {listed(declared)}" if declared else "none"
                message = f"{use.owner} reads the param {read.key!r}, but it has {has}"
                hint = (
                    f"spell {read.key!r} and {meant!r} alike"
                    if meant
                    else f"declare it: params={{{read.key!r}: ...}}"
                )
                severity = _severity(read.raises and is_periodic(use.dag), bool(meant))
                yield use.finding(message, hint, at=read.node, severity=severity)


def _severity(fails_on_schedule: bool, is_misspelt: bool) -> Severity:
    if fails_on_schedule and is_misspelt:
        return Severity.ERROR
    return Severity.WARNING if fails_on_schedule or is_misspelt else Severity.NOTE
