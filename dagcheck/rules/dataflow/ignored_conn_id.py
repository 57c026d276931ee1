import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.defects import Defect, report
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.analysis.signatures import catalog_of
from dagcheck.source.inference import imported_path
from dagcheck.source.module import Source


def _hook_calls(file: Evidence) -> list[tuple[Source, ast.Call]]:
    return [
        (source, call) for source in file.shared(Modules).sources for call in source.search(_with_conn_id)
    ]


@rule("ignored-conn-id", needs=clues.found_by(_hook_calls))
def ignored_conn_id(file: Evidence) -> Iterator[Finding]:
    """A database's hook gets its connection under a keyword that it does not read.

    These hooks take any keyword without complaint. The task then uses the default connection, such as
    `postgres_default`, which may be missing or be another database.

    Bad:
        @task
        def prune():
            PostgresHook(conn_id="shop").run("DELETE FROM visits WHERE is_bot")

        prune()

    Good:
        @task
        def prune():
            PostgresHook(postgres_conn_id="shop").run("DELETE FROM visits WHERE is_bot")

        prune()
    """
    calls = file.shared(_hook_calls)
    return report(file, [(source, each) for source, call in calls for each in _ignored(file, source, call)])


def _with_conn_id(source: Source) -> Iterator[ast.Call]:
    """The calls of a hook that are spelt out in keywords, one of which names a connection."""
    if not any(name.endswith("Hook") for name in source.imports):
        return
    for call in source.all(ast.Call):
        names = [each.arg or "**" for each in call.keywords]
        has_one = not call.args and "**" not in names and any(name.endswith("conn_id") for name in names)
        if has_one and (imported_path(source, call.func) or "").endswith("Hook"):
            yield call


def _ignored(file: Evidence, source: Source, call: ast.Call) -> Iterator[Defect]:
    path = imported_path(source, call.func) or ""
    hook = catalog_of(file).find_class(path) if path.startswith("airflow.") else None
    if hook is None or not all(base.endswith(".DbApiHook") for base in hook.bases or [""]):
        return
    wanted, default = (hook.attributes.get(name) for name in ("conn_name_attr", "default_conn_name"))
    given = [str(each.arg) for each in call.keywords]
    extra = [name for name in given if name.endswith("conn_id") and name not in hook.parameters]
    if wanted and default and wanted not in given and extra:
        name = path.rpartition(".")[2]
        yield Defect(
            call,
            f"gives {name} {extra[0]}=, which it ignores, so it uses {default!r}",
            f"write {wanted}=",
        )
