"""How Airflow and its providers check and rewrite the URI of an asset."""

from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from dagcheck.catalog.archives import PROVIDER_PREFIX
from dagcheck.model.cause import Cause
from dagcheck.model.observation import Observed
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.signatures import is_known_text
from dagcheck.standin.exceptions import mistake
from dagcheck.standin.installed import catalog


class Scheme(NamedTuple):
    name: str
    provider: str
    path: str  # The provider demands a host, and as many parts as this has.
    port: int | None = None
    module: str | None = None  # If only some releases for Airflow 3 check the scheme, those have this module.


POSTGRES = Scheme("postgres", "postgres", "/DATABASE/SCHEMA/TABLE", 5432)
MYSQL = Scheme("mysql", "mysql", "/DATABASE/TABLE", 3306)
OTHERS = (
    Scheme("bigquery", "google", "/DATASET/TABLE"),
    Scheme("trino", "trino", "/CATALOG/SCHEMA/TABLE", 8080),
    Scheme("databricks", "databricks", "/CATALOG/SCHEMA/TABLE", module="databricks.assets.databricks"),
    Scheme("hive", "apache-hive", "/DATABASE/TABLE", module="apache.hive.assets.hive"),
    Scheme("mongodb", "mongo", "/DATABASE/COLLECTION", module="mongo.assets.mongo"),
    Scheme("oracle", "oracle", "/SERVICE/SCHEMA/TABLE", module="oracle.assets.oracle"),
    Scheme("presto", "presto", "/CATALOG/SCHEMA/TABLE", module="presto.assets.presto"),
    Scheme("redshift", "amazon", "/DATABASE/SCHEMA/TABLE", module="amazon.aws.assets.redshift"),
    Scheme("snowflake", "snowflake", "/DATABASE/SCHEMA/TABLE", module="snowflake.assets.snowflake"),
    Scheme("teradata", "teradata", "/DATABASE/TABLE", module="teradata.assets.teradata"),
    Scheme("vertica", "vertica", "/DATABASE/SCHEMA/TABLE", module="vertica.assets.vertica"),
)
SCHEMES = {each.name: each for each in (POSTGRES, MYSQL, *OTHERS)} | {
    "postgresql": POSTGRES,
    "mariadb": MYSQL,
}


def checked_uri(uri: str) -> str:
    """Refuse a URI or rewrite it as Airflow does, so that two spellings of it name one asset."""
    airflow, parts = current().airflow, urlsplit(uri)
    if parts.scheme == "airflow":
        raise mistake(ValueError(f"the scheme of {uri!r} is reserved for Airflow"), Cause.INVALID_ARGUMENT)
    if not uri.isascii() and versions.ASSET_URIS_MUST_BE_ASCII[airflow]:
        message = f"the dataset URI {uri!r} may hold only ASCII characters"
        raise mistake(ValueError(message), Cause.INVALID_ARGUMENT)
    if not (versions.NORMALISES_ASSET_URIS[airflow] and parts.scheme) or parts.scheme.startswith("x-"):
        return uri
    keeps_user = versions.ASSET_URIS_KEEP_A_USER_NAME[airflow] and not parts.password
    parts = parts._replace(
        netloc=parts.netloc if keeps_user else parts.netloc.rpartition("@")[2],
        path=parts.path.rstrip("/") or "/",
        query=urlencode(sorted(parse_qsl(parts.query))),
        fragment="",
    )
    scheme = SCHEMES.get(parts.scheme)
    return (_normalised_by_provider(parts, scheme) if scheme and is_known_text(uri) else parts).geturl()


def _normalised_by_provider(parts: SplitResult, scheme: Scheme) -> SplitResult:
    """A provider checks a URI only where it is installed, and only the requirements make that certain."""
    sandbox = current()
    is_certain = scheme.provider in sandbox.setup.named_providers and not scheme.module
    if parts.netloc and parts.path.count("/") == scheme.path.count("/"):
        port = f":{scheme.port}" if scheme.port and ":" not in parts.netloc else ""
        return parts._replace(scheme=scheme.name, netloc=parts.netloc + port) if is_certain else parts
    if versions.REFUSES_MALFORMED_ASSET_URIS[sandbox.airflow]:
        message = f"the asset URI {parts.geturl()!r} lacks the form {parts.scheme}://HOST{scheme.path}"
        if is_certain:
            hint = f"write it in full, or use a scheme that nobody checks, such as x-{parts.scheme}://"
            raise mistake(ValueError(message), Cause.INVALID_ARGUMENT, hint, subject="uri")
        if not scheme.module or catalog().find(f"airflow.providers.{scheme.module}.sanitize_uri"):
            detail = f"{message}, which {PROVIDER_PREFIX}{scheme.provider} demands if it is installed"
            sandbox.observe(Observed.REFUSED_BY_NEWER_RELEASE, "uri", detail)
    return parts
