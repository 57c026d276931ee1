import pendulum
from airflow import DAG
from airflow.decorators import task


@task
def numbers():
    return list(range(1024))


@task
def double(number):
    return 2 * number


@task
def total(doubled):
    return sum(doubled)


with DAG("mapped", start_date=pendulum.datetime(2024, 1, 1), schedule="@daily", catchup=False):
    total(double.expand(number=numbers()))
