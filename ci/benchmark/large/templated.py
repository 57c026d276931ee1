import pendulum
from airflow import DAG
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator

COMMAND = "load part_%d --since {{ macros.ds_add(ds, -%d) }}"

with DAG("templated", start_date=pendulum.datetime(2024, 1, 1), schedule="@daily", catchup=False):
    chain(*(BashOperator(task_id=f"step_{n}", bash_command=COMMAND % (n, n)) for n in range(5000)))
