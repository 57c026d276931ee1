from airflow.decorators import task


@task(trigger_rule="one_failed", retries=0)
def watcher():
    raise RuntimeError("a task failed")
