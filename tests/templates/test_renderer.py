import random
import subprocess
import sys
from collections import namedtuple
from types import SimpleNamespace

import jinja2
import pytest

from dagcheck.model.versions import SUPPORTED, AirflowVersion
from dagcheck.templates import LiteralValue, Renderer, TemplateOptions, problem_of
from dagcheck.templates.macros import Macros
from dagcheck.templates.shortcut import NotSimple, fill_in, render_simply

CONTEXT = {"ds": "2024-03-05", "params": {"table": "orders"}, "n": None}


def renderer(airflow="2.11", **options):
    return Renderer(AirflowVersion.parse(airflow), TemplateOptions(**options))


def problem(text, airflow="2.11", context=CONTEXT, **options):
    task = SimpleNamespace(sql=text)
    rendering = renderer(airflow, **options)
    rendering.resolve_template_files(task, ["sql"], [".sql"])
    with pytest.raises((jinja2.TemplateError, ZeroDivisionError)) as raised:
        rendering.render_fields(task, ["sql"], context, [".sql"])
    return problem_of(raised.value)


def test_the_shortcut_gives_jinjas_answer_or_none():
    pieces = [
        "{{ ds }}",
        "{{n}}",
        "{{",
        "}}",
        "{",
        "}",
        "{%",
        "{#",
        "#}",
        " ",
        "\n",
        "\r",
        "ds",
        "{{ none }}",
        "-",
    ]
    choices, answered = random.Random(1).choices, 0
    context, environment = {**CONTEXT, "none": "hidden"}, jinja2.Environment()
    for length in [0, 1, 2, 3, 4, 5] * 300:
        text = "".join(choices(pieces, k=length))
        if (simple := render_simply(text, context)) is not None:
            answered += 1
            assert simple == environment.from_string(text).render(context), text
    assert answered > 500


@pytest.mark.parametrize(
    "value", [None, "", "{{ ds }}\n", 1.5, ("{{ ds }}", [True, {"{{ ds }}": "a {{ ds }}"}]), [], {}]
)
def test_filling_in_plain_data_gives_what_the_renderer_does(value):
    assert fill_in(value, CONTEXT, (".sql",)) == Renderer(SUPPORTED[-1]).render(value, CONTEXT, [".sql"])


@pytest.mark.parametrize("value", ["load.sql", ["{{ ds | upper }}"], {"a": "{{ absent }}"}, object(), {"a"}])
def test_filling_in_leaves_everything_else_to_the_renderer(value):
    with pytest.raises(NotSimple):
        fill_in(value, CONTEXT, (".sql",))


def test_bare_names_do_not_import_jinja():
    script = (
        "import sys; from dagcheck.templates import Renderer; from dagcheck.model.versions import SUPPORTED;"
        "print(Renderer(SUPPORTED[-1]).render('a {{ ds }}', {'ds': 1}), 'jinja2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "a 1 False\n"


def test_collections_keep_their_type_and_their_keys():
    Pair = namedtuple("Pair", "day size")
    rendered = renderer().render({"{{ ds }}": [Pair("{{ ds }}", 1), {"{{ ds }}"}, ("a\n",)]}, CONTEXT)
    assert rendered == {"{{ ds }}": [Pair("2024-03-05", 1), {"2024-03-05"}, ("a",)]}
    assert type(rendered["{{ ds }}"][0]) is Pair


def test_an_object_that_holds_itself_is_rendered_once():
    nested = SimpleNamespace(template_fields=("text", "me"), text="{{ '{{ ds }}' }}")
    nested.me = nested
    assert renderer().render(nested, CONTEXT).text == "{{ ds }}"


def test_a_literal_is_left_alone():
    assert renderer().render([LiteralValue("{{ a.sql")], CONTEXT, [".sql"]) == ["{{ a.sql"]


def test_dags_do_not_see_each_others_filters_macros_or_files(tmp_path):
    answers = []
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "part.sql").write_text(name)
        own = renderer(folder=str(tmp_path / name), macros={"team": name}, filters={"tag": name.__add__})
        answers.append(own.render(["{{ '!' | tag }}", "{{ team }}{% include 'part.sql' %}"], CONTEXT))
    assert answers == [["a!", "aa"], ["b!", "bb"]]


@pytest.mark.parametrize(("airflow", "expected"), [("2.9", len), ("2.10", "called")])
def test_a_callable_field_is_called_from_2_10(airflow, expected):
    task = SimpleNamespace(field=len if expected is len else lambda context, jinja_env: "called")
    renderer(airflow).render_fields(task, ["field"], CONTEXT)
    assert task.field == expected


def test_an_error_in_a_file_has_that_files_line(tmp_path):
    (tmp_path / "load.sql").write_text("SELECT 1\nFROM {{ params.tabel }}\n")
    found = problem("load.sql", folder=str(tmp_path))
    assert (found.cause, found.field, found.hint) == ("template-undefined", "sql", "did you mean 'table'?")
    assert (found.file, found.line, found.certain) == (str(tmp_path / "load.sql"), 2, False)


@pytest.mark.parametrize(
    ("inner", "cause"),
    [("{{ ds", "template-syntax"), ("{{ sd }}", "template-undefined"), ("{{ 1 // ds|int }}", None)],
)
def test_an_error_in_an_included_file_points_there(tmp_path, inner, cause):
    (tmp_path / "inner.sql").write_text(f"\n\n{inner}")
    found = problem("{% include 'inner.sql' %} ", folder=str(tmp_path))
    assert (found.cause, found.file, found.line) == (cause, str(tmp_path / "inner.sql"), 3)


@pytest.mark.parametrize(
    ("text", "airflow", "hint"),
    [
        ("{{ prams }}", "2.11", "did you mean 'params'?"),
        ("{{ execution_date }}", "3.3", "'execution_date' was removed in Airflow 3.0, use logical_date"),
        ("{{ logical_date }}", "2.1", "'logical_date' came with Airflow 2.2"),
        ("{{ ds | ds_nodahs }}", "2.11", "did you mean 'ds_nodash'?"),
        ("{{ macros.ds_ad(ds, 1) }}", "2.11", "did you mean 'ds_add'?"),
        ("${#items}", "2.11", "'{#' starts a Jinja comment; wrap the text in {% raw %} and {% endraw %}"),
        (
            "psql -f a.sql",
            "2.11",
            "text that ends in '.sql' is read as a template's name; add a space after it",
        ),
    ],
)
def test_hints(text, airflow, hint):
    context = {**CONTEXT, "macros": Macros(AirflowVersion.parse(airflow), {})}
    assert problem(text, airflow, context).hint == hint


def test_a_date_is_missing_from_a_run_that_an_asset_triggers():
    assert "no logical date" in problem("{{ ds }}", "3.3", context={}).hint


def test_a_missing_file_names_the_nearest(tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql" / "orders.sql").touch()
    found = problem("sql/order.sql", searchpath=[tmp_path])
    assert (found.cause, found.hint) == ("template-not-found", "did you mean 'sql/orders.sql'?")
