"""Where one DAG names another."""

from msgspec import Struct

from dagcheck.model.dag import LINK_ARGUMENTS, TRIGGERED_DAG, Dag, Task
from dagcheck.model.finding import Finding
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.values import is_fixed, texts_in
from dagcheck.rules.definition import finding


class Link(Struct, frozen=True):
    dag: Dag
    task: Task
    argument: str
    dag_id: str
    target: Dag | None

    @property
    def is_trigger(self) -> bool:
        return self.argument == TRIGGERED_DAG

    @property
    def is_sensor(self) -> bool:
        return "ExternalTaskSensor" in self.task.ancestry

    @property
    def verb(self) -> str:
        return "triggers" if self.is_trigger else "waits for" if self.is_sensor else "points to"

    @property
    def task_ids(self) -> dict[str, str]:
        """The other DAG's tasks that it names, each with the argument that does."""
        named: dict[str, str] = {}
        for name in ("external_task_id", "external_task_ids"):
            value = self.task.arguments.get(name)
            named |= dict.fromkeys(filter(is_fixed, texts_in(value)), name)
        return named

    def finding(self, message: str, hint: str | None, *, at: str | None = None) -> Finding:
        """A finding about the task, which a change of the other DAG can bring or clear."""
        return finding(self.dag, self.task, message, hint, at=at, related=(self.dag_id,))


def links(project: ProjectEvidence) -> list[Link]:
    return [
        Link(dag, task, name, dag_id, project.find(dag_id, dag))
        for dag in project.dags
        for task in dag.linking_tasks
        for name in LINK_ARGUMENTS
        if name in task.arguments and is_fixed(dag_id := task.arguments[name])
    ]
