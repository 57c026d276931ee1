"""A DAG file that builds whatever `blueprint.json` beside it describes, on Airflow 1.10, 2 and 3."""

import json
from datetime import datetime, timedelta
from pathlib import Path

from airflow import DAG
from airflow.exceptions import AirflowFailException, AirflowSkipException

FOLDER = Path(__file__).parent  # its name is the DAG's id
BLUEPRINT = json.loads((FOLDER / "blueprint.json").read_text())
ERRORS = {"fail": RuntimeError, "fail_for_good": AirflowFailException, "skip": AirflowSkipException}

if BLUEPRINT["airflow"] == "1.10":
    from airflow.operators.dummy_operator import DummyOperator as EmptyOperator
    from airflow.operators.python_operator import BranchPythonOperator, PythonOperator, ShortCircuitOperator

    WITH_CONTEXT = {"provide_context": True}
else:
    from airflow.decorators import task_group
    from airflow.operators.empty import EmptyOperator
    from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator

    WITH_CONTEXT = {}

OPERATORS = {"python": PythonOperator, "branch": BranchPythonOperator, "short_circuit": ShortCircuitOperator}
tasks = {}


def behaviour(node):
    """A mapped task's instances take the node's scripts in turn. A script's last attempt repeats."""

    def act(*_, **context):
        ti = context["ti"]
        script = node["scripts"][max(getattr(ti, "map_index", 0), 0) % len(node["scripts"])]
        attempt = script["attempts"][min(ti.try_number, len(script["attempts"])) - 1]
        if attempt in ERRORS:
            raise ERRORS[attempt](attempt)
        return script["returns"]

    return act


def items(node):
    over = node["over"]
    return tasks[over].output if isinstance(over, str) else over


def operator(node):
    arguments = {"task_id": node["name"], **node["arguments"]}
    if node.get("starts_later"):
        arguments["start_date"] = datetime(2025, 1, 1)
    if node["kind"] == "empty":
        return EmptyOperator(**arguments)
    arguments.update(WITH_CONTEXT, python_callable=behaviour(node))
    if "over" in node:
        return OPERATORS[node["kind"]].partial(**arguments).expand(op_args=items(node))
    return OPERATORS[node["kind"]](**arguments)


def add_task(node):
    task = tasks[node["id"]] = operator(node)
    for parent in node["upstream"]:
        tasks[parent] >> task
    if "teardown" in node:
        setups = [tasks[setup] for setup in node["teardown"]["setups"]]
        task.as_teardown(setups=setups, on_failure_fail_dagrun=node["teardown"]["fails_run"])


def add_group(node):
    @task_group(group_id=node["name"])
    def group(item):
        add_all(node["children"])

    if "over" in node:
        group.expand(item=items(node))
    else:
        group(None)


def add_all(nodes):
    for node in nodes:
        (add_group if node["kind"] == "group" else add_task)(node)


default_args = {"retry_delay": timedelta(seconds=BLUEPRINT["retry_delay"])}
with DAG(FOLDER.name, start_date=datetime(2024, 1, 1), default_args=default_args, **BLUEPRINT["dag"]) as dag:
    add_all(BLUEPRINT["nodes"])
