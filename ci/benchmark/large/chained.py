import pendulum
from airflow import DAG
from airflow.models.baseoperator import chain
from airflow.operators.python import PythonOperator

with DAG("chained", start_date=pendulum.datetime(2024, 1, 1), schedule="@daily", catchup=False):
    chain(*(PythonOperator(task_id=f"step_{n}", python_callable=lambda ds: ds) for n in range(5000)))
