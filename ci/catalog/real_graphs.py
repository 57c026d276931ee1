"""Run by a real Airflow's interpreter: `real_graphs.py ROOT OUTPUT` loads the examples under ROOT."""

import json
import sys
from pathlib import Path

from airflow.models import DagBag


def graph(dag):
    return {
        task.task_id: [task.task_type, task.trigger_rule, sorted(task.downstream_task_ids)]
        for task in dag.tasks
    }


def main(root, output):
    sys.path.append(root)
    files = {}
    for file in sorted(Path(root).rglob("example_*.py")):
        bag = DagBag(str(file), collect_dags=False)
        dags = bag.process_file(str(file))
        if dags and not bag.import_errors:
            files[str(file.relative_to(root))] = {dag.dag_id: graph(dag) for dag in dags}
    Path(output).write_text(json.dumps(files))


main(*sys.argv[1:])
