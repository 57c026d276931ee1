import json
from pathlib import Path

import pendulum
from airflow.decorators import dag, task

COUNT = 1000
Path("/tmp/feeds.json").write_text(json.dumps({f"feed_{n}": f"table_{n}" for n in range(COUNT)}))


def build(name, number):
    schedule = f"{number % 60} {number % 24} * * *"

    @dag(dag_id=name, start_date=pendulum.now("UTC").subtract(days=3), schedule=schedule, catchup=False)
    def feed():
        @task
        def look_up():
            assert json.loads(Path("/tmp/feeds.json").read_text())[name] == f"table_{number}"

        look_up()

    return feed()


for number in range(COUNT):
    globals()[f"feed_{number}"] = build(f"feed_{number}", number)
