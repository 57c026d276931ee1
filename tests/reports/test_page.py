"""The HTML pages, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import dagcheck

HOSTILE = '</script><img src="x" onerror="document.title=1"><!-- $title'
SECRET = "hunter2-hunter2"
ORDERS = f"""
from datetime import datetime
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import BranchPythonOperator

def choose(ds):
    return "constructor" if ds == "2027-03-01" else "load"

with DAG("orders", start_date=datetime(2026, 1, 1), schedule="@daily", catchup=False):
    command = "load {{{{ ds }}}} {{{{ var.value.api_token }}}} " + {HOSTILE!r}
    load = BashOperator(task_id="load", bash_command=command)
    stop = EmptyOperator(task_id="constructor")
    BranchPythonOperator(task_id="pick", python_callable=choose) >> [load, stop]
    [load, stop] >> EmptyOperator(task_id="join")
"""
LARGE = """
from datetime import datetime
from airflow import DAG
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.utils.task_group import TaskGroup

with DAG("large", start_date=datetime(2026, 1, 1), schedule="0 6,18 * * *", catchup=False):
    start, end = EmptyOperator(task_id="start"), EmptyOperator(task_id="end")
    for region in range(8):
        with TaskGroup(f"region{region}") as group:
            for table in range(5):
                with TaskGroup(f"table{table}"):
                    chain(*(BashOperator(task_id=f"step{step}", bash_command="true") for step in range(5)))
        start >> group >> end
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. It must request nothing, and log no error or breach of its policy."""
    tab, file, complaints = browser.new_page(), tmp_path / "page.html", []
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("request", lambda request: request.url == file.as_uri() or complaints.append(request.url))

    def open_page(result):
        file.write_text(dagcheck.export(result, "html"), "utf-8")
        tab.goto(file.as_uri())
        return tab

    yield open_page
    tab.close()
    assert complaints == []


@pytest.fixture
def orders(project):
    return project({"dags/orders.py": ORDERS}, world={"variables": {"api_token": SECRET}}).dag("orders")


def node(tab, name):
    return tab.locator(f'.node[data-id="{name}"]')


def day(tab, name):
    return tab.locator(f'[data-day="{name}"]')


def test_no_page_holds_a_secret(orders):
    year = orders.calendar("2027-01-01", "2027-01-02", detailed=True)
    for result in (orders.project.check(), orders.simulate("2027-01-01"), year):
        text = dagcheck.export(result, "html")
        assert (SECRET in text, "-01 *** " in text) == (False, True)


def test_a_click_on_a_day_colours_the_graph(show, orders):
    tab = show(orders.calendar("2026-07-01", "2027-06-30", holidays="KR", detailed=True))
    expect(tab.locator("[data-day]")).to_have_count(365)
    expect(node(tab, "load")).to_contain_text("✓ success")
    expect(day(tab, "2027-03-01")).to_have_text("A")
    day(tab, "2027-03-01").click()
    expect(node(tab, "load")).to_contain_text("» skipped")
    expect(tab.locator("#panel")).to_contain_text("Independence Movement Day")

    node(tab, "load").click()
    expect(day(tab, "2027-03-01")).to_have_text("»")
    day(tab, "2027-03-01").press("ArrowRight")
    expect(day(tab, "2027-03-08")).to_be_focused()
    expect(tab.locator("#panel")).to_contain_text("load 2027-03-08")


def test_a_task_shows_its_fields_as_text_and_its_findings(show, orders):
    tab = show(orders.simulate("2027-01-01"))
    node(tab, "load").press("Enter")
    expect(tab.locator("#panel pre").first).to_have_text(f"load 2027-01-01 *** {HOSTILE}")
    expect(tab.locator("#panel")).to_contain_text("Effects")
    expect(tab.locator("img")).to_have_count(0)
    node(tab, "join").click()
    expect(tab.locator(".finding")).to_contain_text("join-after-branch")


def test_a_dag_on_the_map_opens_its_dry_run(show, orders):
    tab = show(orders.project.check())
    expect(node(tab, "dag:orders").locator(".flag")).to_be_visible()
    node(tab, "dag:orders").click()
    expect(node(tab, "constructor")).to_contain_text("» skipped")


def test_a_project_that_does_not_load_shows_why(show, project):
    tab = show(project({"dags/a.py": f"# airflow dag\nraise ValueError({HOSTILE!r})"}).check(static=True))
    expect(tab.locator("#verdict")).to_contain_text("Failed")
    expect(tab.locator(".finding")).to_contain_text(HOSTILE)


def test_a_range_without_runs_says_so(show, orders):
    expect(show(orders.calendar("2020-01-01", "2020-01-31")).locator("#panel")).to_contain_text("no run")


def test_200_tasks_open_on_the_failure_and_can_be_searched(show, project):
    failing, wanted = "region2.table1.step3", "region7.table4.step0"
    dag = project({"dags/large.py": LARGE}).dag("large")
    tab = show(dag.calendar("2027-01-01", "2027-01-01", tasks={failing: {"attempts": ["fail"]}}))
    expect(tab.locator(".node")).to_have_count(202)
    expect(tab.locator(".runs .row")).to_have_count(2)
    expect(node(tab, failing)).to_be_in_viewport()
    expect(node(tab, wanted)).not_to_be_in_viewport()

    tab.keyboard.type(f"/{wanted}\n")
    expect(tab.locator(".node:not(.faded)")).to_have_count(1)
    expect(node(tab, wanted)).to_be_in_viewport()
    before = node(tab, wanted).bounding_box()
    assert before["height"] > 45

    tab.locator("#graph").press("ArrowLeft")
    assert node(tab, wanted).bounding_box()["x"] > before["x"]
    tab.locator("#graph").press("0")
    expect(node(tab, failing)).to_be_in_viewport()
    expect(node(tab, wanted)).to_be_in_viewport()


def test_the_page_follows_the_dark_theme(show, orders):
    tab = show(orders.simulate("2027-01-01"))
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")


def test_a_graph_too_deep_to_lay_out_still_shows_its_tasks(show, project):
    chain = 'chain(*(EmptyOperator(task_id=f"step{step}") for step in range(5000)))'
    source = LARGE.partition("    start, end")[0] + f"    {chain}\n"
    tab = show(project({"dags/large.py": source}).dag("large").simulate("2027-01-01"))
    expect(tab.locator(".node")).to_have_count(5000, timeout=60_000)
    expect(tab.locator("#panel")).to_contain_text("too deep to lay out")
