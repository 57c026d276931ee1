import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from dagcheck.catalog.schemas.checking import Path, PayloadProblem, RefusedBy, Strictness
from dagcheck.catalog.schemas.records import Kind
from dagcheck.model.plain import brief
from dagcheck.model.regex import regex
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.payloads.arguments import ProviderOperator, provider_operators
from dagcheck.rules.analysis.payloads.containers import image_problems, likely_refused, refused
from dagcheck.rules.analysis.payloads.requests import Service

SENT_AS_GIVEN = Service(
    "kubernetes", "api", Strictness(frozenset(Kind), takes_snake_case=True, checks_required=False)
)
# The client converts each scalar of these to the type that the schema asks for.
CONVERTED = SENT_AS_GIVEN._replace(dialect=Strictness(takes_snake_case=True, checks_required=False))
CONTAINER = ("spec", "containers", 0)
PLACES: dict[str, tuple[Service, Path]] = {
    "full_pod_spec": (SENT_AS_GIVEN, ()),
    "pod_template_dict": (CONVERTED, ()),
    "labels": (SENT_AS_GIVEN, ("metadata", "labels")),
    "annotations": (SENT_AS_GIVEN, ("metadata", "annotations")),
    "node_selector": (SENT_AS_GIVEN, ("spec", "nodeSelector")),
    "security_context": (SENT_AS_GIVEN, ("spec", "securityContext")),
    "init_containers": (SENT_AS_GIVEN, ("spec", "initContainers")),
    "volumes": (SENT_AS_GIVEN, ("spec", "volumes")),
    "affinity": (CONVERTED, ("spec", "affinity")),
    "tolerations": (CONVERTED, ("spec", "tolerations")),
    "cmds": (SENT_AS_GIVEN, (*CONTAINER, "command")),
    "arguments": (SENT_AS_GIVEN, (*CONTAINER, "args")),
    "env_from": (SENT_AS_GIVEN, (*CONTAINER, "envFrom")),
    "volume_mounts": (SENT_AS_GIVEN, (*CONTAINER, "volumeMounts")),
    "container_resources": (SENT_AS_GIVEN, (*CONTAINER, "resources")),
    "container_security_context": (SENT_AS_GIVEN, (*CONTAINER, "securityContext")),
}
TEMPLATES = {"full_pod_spec", "pod_template_dict", "pod_template_file"}
PULL_POLICIES = ("Always", "IfNotPresent", "Never")

DNS_LABEL = regex(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
LABEL = regex(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
LABEL_KEY = regex(rf"([a-z0-9][-a-z0-9.]{{0,252}}/)?{LABEL.pattern}")
DNS_RULE = "use at most 63 lower-case letters, digits and dashes, with no dash at either end"
LABEL_RULE = (
    "use at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end"
)

QUANTITY = regex(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4}|[KMGTPE]i|[numkMGTPE])?")
FACTORS = {
    **{suffix: Decimal(1000) ** power for power, suffix in enumerate("num", -3)},
    **{suffix: Decimal(1000) ** power for power, suffix in enumerate("kMGTPE", 1)},
    **{f"{suffix}i": Decimal(1024) ** power for power, suffix in enumerate("KMGTPE", 1)},
}
RESOURCES = ("cpu", "memory", "ephemeral-storage")
FORMER_AMOUNTS = ("request_cpu", "request_memory", "limit_cpu", "limit_memory")
FORMER_RESOURCE_KEYS = regex(r"(request|limit)_\w+")


@rule(
    "invalid-pod",
    "error",
    needs=clues.operator("KubernetesPodOperator") | clues.argument("executor_config"),
    explained_by=("stray-tuple",),
)
def invalid_pod(file: Evidence) -> Iterator[Finding]:
    """A task asks Kubernetes for a pod that it refuses.

    The rendered arguments are checked for labels, names and quantities that are not valid, for misspelt
    fields, and for a number where Kubernetes wants text. Native rendering makes such a number of "4". The pod
    in `executor_config` is checked too. That is a warning, since only Kubernetes's executor reads it.

    Bad:
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        KubernetesPodOperator(task_id="export", image="export:2", labels={"at": "{{ ts }}"})

    Good:
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        KubernetesPodOperator(task_id="export", image="export:2", labels={"at": "{{ ts_nodash }}"})
    """
    for operator in file.shared(provider_operators):
        if operator.is_a("KubernetesPodOperator") and not operator.is_a("SparkKubernetesOperator"):
            yield from map(operator.report, _problems(operator))
    # Most tasks of a file share one, through `default_args`.
    own_pods = {repr(each[1].arguments.get("executor_config")): each for each in reversed(file.rendered)}
    for dag, task, preview in own_pods.values():
        operator = ProviderOperator(dag, task, preview, {})
        for problem in _of_executor(operator.arguments.get("executor_config")):
            yield operator.report(problem._replace(refused_by=RefusedBy.PERHAPS_SERVICE))


def _of_executor(config: object) -> Iterator[PayloadProblem]:
    if not isinstance(config, dict):
        return
    yield from _containers(config.get("pod_override"), ("executor_config", "pod_override"))
    yield from _former_amounts(config.get("KubernetesExecutor"), ("executor_config", "KubernetesExecutor"))


def _former_amounts(settings: object, path: Path) -> Iterator[PayloadProblem]:
    for key, amount in _as_dict(settings).items():
        if key in FORMER_AMOUNTS:
            for problem in _amount(key.partition("_")[2], amount, ()):
                yield problem._replace(path=(*path, key))


def _problems(operator: ProviderOperator) -> Iterator[PayloadProblem]:
    arguments = operator.arguments
    for name, (service, path) in PLACES.items():
        yield from service.check("V1Pod", path, (name,), arguments.get(name))
    environment = arguments.get("env_vars")
    # A dict of variables has the shape of any other map of text.
    place = ("metadata", "labels") if isinstance(environment, dict) else (*CONTAINER, "env")
    if isinstance(environment, dict | list):
        yield from SENT_AS_GIVEN.check("V1Pod", place, ("env_vars",), environment)
    for name in ("labels", "node_selector"):
        yield from _labels(arguments.get(name), name)
    # A deployment's `pod_mutation_hook` often sets the namespace.
    for problem in _name(arguments.get("namespace"), ("namespace",)):
        yield problem._replace(refused_by=RefusedBy.PERHAPS_SERVICE)
    yield from image_problems(arguments.get("image"), ("image",))
    yield from _pull_policy(arguments.get("image_pull_policy"))
    yield from _command(arguments.get("cmds"))
    yield from _resources(arguments.get("container_resources"), ("container_resources",))
    yield from _former_amounts(arguments.get("resources"), ("resources",))
    for name in ("volumes", "init_containers"):
        for position, each in _entries(arguments.get(name)):
            yield from _name(each.get("name"), (name, position, "name"))
            yield from _resources(each.get("resources"), (name, position, "resources"))
    for name in ("full_pod_spec", "pod_template_dict"):
        yield from _containers(arguments.get(name), (name,))
    yield from _pod_name(arguments.get("name"))
    if operator.task.attributes is None and not arguments.keys() & {*TEMPLATES, "secrets"}:
        yield from _mounts(arguments.get("volume_mounts"), arguments.get("volumes", []))


def _as_dict(value: object) -> dict[str, Any]:
    """A value of another type, such as one that is made up, has nothing to check."""
    return value if isinstance(value, dict) else {}


def _entries(items: object) -> list[tuple[int, dict[str, Any]]]:
    if not isinstance(items, list):
        return []
    return [(position, each) for position, each in enumerate(items) if isinstance(each, dict)]


def _name(name: object, path: Path) -> Iterator[PayloadProblem]:
    if isinstance(name, str) and name and not DNS_LABEL.fullmatch(name):
        yield refused(path, f"is {brief(name)}, which Kubernetes refuses as a name", DNS_RULE)


def _pod_name(name: object) -> Iterator[PayloadProblem]:
    """The operator makes a valid name of any that Airflow would take as an id."""
    if isinstance(name, str) and name and not re.fullmatch(r"[\w.-]+", name):
        hint = "use only letters, digits, dashes, dots and underscores"
        yield PayloadProblem(("name",), f"is {brief(name)}, which the operator refuses as a pod's name", hint)


def _containers(pod: object, argument: Path) -> Iterator[PayloadProblem]:
    spec = _as_dict(_as_dict(pod).get("spec"))
    for position, container in _entries(spec.get("containers")):
        path = (*argument, "spec", "containers", position)
        yield from _name(container.get("name"), (*path, "name"))
        yield from _resources(container.get("resources"), (*path, "resources"))


def _labels(labels: object, argument: str) -> Iterator[PayloadProblem]:
    for key, value in _as_dict(labels).items():
        if not LABEL_KEY.fullmatch(key):
            yield refused(
                (argument,), f"has the key {key!r}, which Kubernetes refuses", LABEL_RULE, field=key
            )
        elif isinstance(value, str) and value and not LABEL.fullmatch(value):
            complaint = f"is {brief(value)}, which Kubernetes refuses as a label"
            yield refused((argument, key), complaint, LABEL_RULE)


def _pull_policy(policy: object) -> Iterator[PayloadProblem]:
    if isinstance(policy, str) and policy and policy not in PULL_POLICIES:
        complaint = f"is {brief(policy)}, not one of {', '.join(PULL_POLICIES)}"
        yield refused(("image_pull_policy",), complaint, did_you_mean(policy, PULL_POLICIES))


def _command(words: object) -> Iterator[PayloadProblem]:
    if isinstance(words, list) and words and isinstance(words[0], str) and re.match(r"[\w./-]+ \S", words[0]):
        complaint = f"is {brief(words[0])}, all of which is taken for the name of the program"
        yield likely_refused(("cmds", 0), complaint, "give each word as an item of its own")


def _mounts(mounts: object, volumes: Any) -> Iterator[PayloadProblem]:
    names = [each.get("name") for _, each in _entries(volumes)]
    if type(volumes) is list and len(names) == len(volumes) and all(isinstance(name, str) for name in names):
        for position, mount in _entries(mounts):
            if isinstance(name := mount.get("name"), str) and name not in names and name != "xcom":
                hint = did_you_mean(name, map(str, names)) or "add it to volumes"
                # A cluster policy or an admission webhook may add the volume.
                yield likely_refused(
                    ("volume_mounts", position),
                    f"mounts {name!r}, which is no volume of the pod",
                    hint,
                    field=name,
                )


def _resources(resources: object, path: Path) -> Iterator[PayloadProblem]:
    if not isinstance(resources, dict):
        return
    for key in filter(FORMER_RESOURCE_KEYS.fullmatch, resources):
        hint = 'write it as in {"requests": {"memory": "1Gi"}, "limits": {"memory": "2Gi"}}'
        yield likely_refused(path, f"has no field {key!r}", hint, field=key)
    requests, limits = _as_dict(resources.get("requests")), _as_dict(resources.get("limits"))
    for side, amounts in ("requests", requests), ("limits", limits):
        for resource, amount in amounts.items():
            yield from _amount(resource, amount, (*path, side))
    for resource in requests:
        wanted, most = _quantity(requests[resource]), _quantity(limits.get(resource))
        if wanted and most is not None and wanted > most:
            complaint = f"is {requests[resource]!r}, which is more than its limit of {limits[resource]!r}"
            yield refused((*path, "requests", resource), complaint, "raise the limit")


def _amount(resource: str, amount: object, path: Path) -> Iterator[PayloadProblem]:
    if resource not in RESOURCES and "/" not in resource and not resource.startswith("hugepages-"):
        hint = did_you_mean(resource, RESOURCES) or "name it with its vendor's domain, as in nvidia.com/gpu"
        yield refused(path, f"has {resource!r}, which is no resource of a container", hint, field=resource)
    elif isinstance(amount, str) and _quantity(amount) is None:
        hint = "write a number with a suffix such as m, Mi or Gi"
        yield refused((*path, resource), f"is {brief(amount)}, which is no quantity", hint)
    elif isinstance(amount, str) and resource != "cpu" and amount.endswith("m"):
        complaint = f"is {amount!r}, where m means thousandths of a byte"
        yield likely_refused((*path, resource), complaint, f"write {amount[:-1]}Mi")
    elif resource == "memory" and 0 < (_quantity(amount) or 0) < FACTORS["Mi"]:
        complaint = f"is {amount!r}, which is less than a megabyte"
        yield likely_refused((*path, resource), complaint, "add a unit, such as Gi")


def _quantity(amount: object) -> Decimal | None:
    match = QUANTITY.fullmatch(str(amount).strip()) if isinstance(amount, str | int | float) else None
    if not match:
        return None
    return Decimal(match[1]) * FACTORS[match[2]] if match[2] in FACTORS else Decimal(match[0])
