"""Checks each argument that an operator sends to a service against that service's schema."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dagcheck.catalog import Catalog
from dagcheck.catalog.aws import BOTOCORE
from dagcheck.catalog.contracts.requests import parts_of
from dagcheck.catalog.contracts.values import Hidden
from dagcheck.catalog.contracts.verdicts import contracts_of
from dagcheck.catalog.schemas.checking import Checker, Path, PayloadProblem, RefusedBy, Strictness
from dagcheck.catalog.schemas.records import SCHEMAS, Kind
from dagcheck.model.observation import Observed
from dagcheck.model.plain import brief
from dagcheck.rules import Evidence, Finding
from dagcheck.rules.analysis.payloads.arguments import ProviderOperator, provider_operators
from dagcheck.rules.analysis.signatures import pinned_catalog

UNCHANGED_BY_OPERATOR = BOTOCORE._replace(takes_none=True)
CHANGED_BY_OPERATOR = Strictness(frozenset({Kind.TEXT}))  # SageMaker's operators make integers of text


class Service(NamedTuple):
    vendor: str
    name: str
    dialect: Strictness

    def check(
        self, root: str, path: Path, source: Path, value: Any, is_whole: bool = True
    ) -> Iterator[PayloadProblem]:
        """`path` leads to the value's place in the request, and `source` to its place in the arguments."""
        schema = SCHEMAS.read(self.vendor, self.name)
        checker = Checker(schema, self.dialect) if schema else None
        if checker and not isinstance(value, Hidden) and value and (shape := checker.shape_at(root, path)):
            yield from checker.check(value, shape, source, is_whole)


PROTOBUF = Strictness(frozenset({Kind.TEXT}), takes_snake_case=True)
# BigQuery takes one URI for a list of them, and the provider's own tests give a list for a query.
JSON_API = Strictness(takes_snake_case=True, mixes_lists_and_scalars=True, ignores_case=True)
BIGQUERY = Service("google", "bigquery", JSON_API)
DATAPROC = Service("google", "dataproc", PROTOBUF)
CLOUD_BATCH = Service("google", "batch", PROTOBUF)
CLOUD_RUN = Service("google", "run", PROTOBUF)
# Its operators fill in some required fields, and merge `json` with their other arguments.
DATABRICKS = Service("databricks", "jobs", Strictness(checks_required=False))

TABLE = {
    "table_resource": "Table",
    "schema_fields": "Table.schema.fields",
    "time_partitioning": "Table.timePartitioning",
}
DATASET = {"dataset_reference": "Dataset", "dataset_resource": "Dataset"}
SUBMITTED = (
    *("tasks", "notebook_task", "spark_jar_task", "spark_python_task", "spark_submit_task", "pipeline_task"),
    *("dbt_task", "new_cluster", "libraries", "access_control_list", "git_source"),
)
RUN_NOW = ("notebook_params", "python_params", "python_named_params", "jar_params", "job_parameters")
CREATED = ("tasks", "job_clusters", "schedule", "email_notifications", "webhook_notifications", "git_source")
CLUSTER = {"new_cluster": "task.new_cluster"}

# Each operator's service, and the place in the schema of each argument. For AWS, the catalog has these.
PAYLOADS: dict[str, tuple[Service, dict[str, str]]] = {
    "BigQueryInsertJobOperator": (BIGQUERY, {"configuration": "JobConfiguration"}),
    "BigQueryCreateTableOperator": (BIGQUERY, TABLE),
    "BigQueryCreateEmptyTableOperator": (BIGQUERY, TABLE),
    "BigQueryCreateExternalTableOperator": (BIGQUERY, TABLE),
    "BigQueryUpdateTableOperator": (BIGQUERY, TABLE),
    "BigQueryUpsertTableOperator": (BIGQUERY, TABLE),
    "BigQueryCreateEmptyDatasetOperator": (BIGQUERY, DATASET),
    "BigQueryUpdateDatasetOperator": (BIGQUERY, DATASET),
    "GCSToBigQueryOperator": (
        BIGQUERY,
        TABLE
        | {
            "write_disposition": "JobConfiguration.load.writeDisposition",
            "create_disposition": "JobConfiguration.load.createDisposition",
        },
    ),
    "DataprocSubmitJobOperator": (DATAPROC, {"job": "Job"}),
    "DataprocCreateBatchOperator": (DATAPROC, {"batch": "Batch"}),
    "DataprocCreateClusterOperator": (
        DATAPROC,
        {
            "cluster_config": "ClusterConfig",
            "virtual_cluster_config": "VirtualClusterConfig",
            "labels": "Cluster.labels",
        },
    ),
    "DataprocUpdateClusterOperator": (DATAPROC, {"cluster": "Cluster"}),
    "DataprocCreateWorkflowTemplateOperator": (DATAPROC, {"template": "WorkflowTemplate"}),
    "DataprocInstantiateInlineWorkflowTemplateOperator": (DATAPROC, {"template": "WorkflowTemplate"}),
    "CloudBatchSubmitJobOperator": (CLOUD_BATCH, {"job": "Job"}),
    "CloudRunCreateJobOperator": (CLOUD_RUN, {"job": "GoogleCloudRunV2Job"}),
    "CloudRunExecuteJobOperator": (CLOUD_RUN, {"overrides": "GoogleCloudRunV2Overrides"}),
    "DatabricksSubmitRunOperator": (
        DATABRICKS,
        {"json": "submit"} | {name: f"submit.{name}" for name in SUBMITTED},
    ),
    "DatabricksRunNowOperator": (
        DATABRICKS,
        {"json": "run_now"} | {name: f"run_now.{name}" for name in RUN_NOW},
    ),
    "DatabricksCreateJobsOperator": (
        DATABRICKS,
        {"json": "create"} | {name: f"create.{name}" for name in CREATED},
    ),
    "DatabricksTaskOperator": (DATABRICKS, CLUSTER | {"task_config": "task"}),
    "DatabricksNotebookOperator": (DATABRICKS, CLUSTER | {"notebook_packages": "task.libraries"}),
}
# The operator loops over each of these, so it takes a text for a list of its letters.
LISTS = {
    "EmailOperator": "files",
    "GCSDeleteObjectsOperator": "objects",
    "S3FileTransformOperator": "script_args",
    "SparkSubmitOperator": "application_args",
}
# Dataproc's schema describes these names only in words.
DATAPROC_NAMES = {"DataprocCreateClusterOperator": "cluster_name", "DataprocCreateBatchOperator": "batch_id"}


def invalid_requests(file: Evidence) -> Iterator[Finding]:
    for operator in file.shared(provider_operators):
        problems = [
            *_listed_problems(operator),
            *_aws_problems(operator, pinned_catalog(file.setup)),
        ]
        problems += [*_texts_for_lists(operator), *_dataproc_names(operator)]
        if file.observed(Observed.SPREAD_UNKNOWN):  # What was spread may hold any field.
            problems = [each for each in problems if not each.complaint.startswith("lacks ")]
        # An argument may go into several requests.
        yield from map(operator.report, {each.message: each for each in problems}.values())


def _listed_problems(operator: ProviderOperator) -> Iterator[PayloadProblem]:
    for service, places in (PAYLOADS[name] for name in operator.task.ancestry if name in PAYLOADS):
        for argument in filter(operator.arguments.__contains__, places):
            root, *path = places[argument].split(".")
            value = operator.arguments[argument]
            yield from service.check(root, tuple(path), (argument,), value if path else _parsed(value))


def _texts_for_lists(operator: ProviderOperator) -> Iterator[PayloadProblem]:
    for argument in (LISTS[name] for name in operator.task.ancestry if name in LISTS):
        if isinstance(value := operator.arguments.get(argument), str) and len(value) > 1:
            complaint = "is text, so each of its letters is taken for one item of a list"
            yield PayloadProblem((argument,), complaint, "put it in brackets")


def _dataproc_names(operator: ProviderOperator) -> Iterator[PayloadProblem]:
    for argument in (DATAPROC_NAMES[name] for name in operator.task.ancestry if name in DATAPROC_NAMES):
        if isinstance(name := operator.arguments.get(argument), str) and not re.fullmatch("[a-z0-9-]*", name):
            hint = "use only lower-case letters, digits and dashes"
            yield PayloadProblem((argument,), f"cannot be {brief(name)}", hint, RefusedBy.PERHAPS_SERVICE)


def _parsed(payload: Any) -> Any:
    """Several operators take a whole payload as JSON text, or as the name of a file that holds it."""
    if not isinstance(payload, str):
        return payload
    with suppress(ValueError):
        return json.loads(payload) if payload.lstrip().startswith("{") else None
    return None


def _aws_problems(operator: ProviderOperator, catalog: Catalog) -> Iterator[PayloadProblem]:
    for _, contract in contracts_of(catalog, operator.task.provider_class or "")[:1]:
        for request in contract.requests:
            for part in parts_of(request, operator.call(catalog)):
                dialect = UNCHANGED_BY_OPERATOR if part.is_unchanged else CHANGED_BY_OPERATOR
                service = Service("aws", request.service, dialect)
                is_whole = part.is_whole and part.is_unchanged
                yield from service.check(request.method, part.path, part.source, part.value, is_whole)
