import pendulum
from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator

with DAG("wide", start_date=pendulum.datetime(2024, 1, 1), schedule="@daily", catchup=False):
    steps = [PythonOperator(task_id=f"step_{n}", python_callable=lambda ds: ds) for n in range(4998)]
    EmptyOperator(task_id="start") >> steps >> EmptyOperator(task_id="end")
