from textwrap import dedent

from ci.catalog.modules import read_modules
from dagcheck.catalog.records import (
    Alias,
    Argument,
    Deprecation,
    FirstOf,
    Handover,
    Items,
    Pairs,
    Parameter,
    Reference,
    Spread,
)


def read(source, name="airflow.things", is_package=False):
    return read_modules(dedent(source).encode(), name, is_package)


def members(source):
    return read(source)["airflow.things"].members


def test_a_constructor_takes_hands_over_and_stores():
    (record,) = members("""
        from airflow.base import Base

        class Query(Base):
            template_fields = (*Base.template_fields, "table")

            def __init__(self, *, table, db_conn_id="db", options=None, **kwargs):
                schema = kwargs.pop("schema", "public")
                super().__init__(conn_id=db_conn_id, **kwargs)
                self._table = table
                self.options = options or {}
    """)["Query"]
    assert record.bases == ("airflow.base.Base",)
    inherited = Spread(Reference("airflow.base.Base.template_fields"))
    assert record.attributes == (("template_fields", Items("tuple", (inherited, "table"))),)
    assert record.constructor.parameters == (
        Parameter("table", required=True),
        Parameter("db_conn_id", "db"),
        Parameter("options"),
        Parameter("schema", "public"),
    )
    assert record.constructor.handovers == (
        Handover((), (("conn_id", Argument("db_conn_id")),), False, True),
    )
    assert dict(record.constructor.attributes) == {
        "_table": Argument("table"),
        "options": FirstOf((Argument("options"), Pairs())),
    }


def test_attrs_fields_are_parameters():
    (record,) = members("""
        @attrs.define(kw_only=True)
        class DAG:
            dag_id: str = attrs.field(kw_only=False)
            tags: set = attrs.field(factory=set)
            timezone: str = attrs.field(init=False)
            registry: ClassVar[dict] = {}
    """)["DAG"]
    assert record.constructor.parameters == (
        Parameter("dag_id", required=True, positional=True),
        Parameter("tags", Items("set")),
    )


def test_only_an_argument_that_always_warns_is_deprecated():
    (record,) = members("""
        class Job:
            def __init__(self, old=None, mode="a"):
                if old is not None:
                    warnings.warn("`old` is deprecated. Please use `new_name`.", DeprecationWarning)
                if mode == "b":
                    warnings.warn("This mode is deprecated.", DeprecationWarning)
    """)["Job"]
    assert [each.deprecation for each in record.constructor.parameters] == [Deprecation("new_name"), None]


def test_guarded_imports_are_candidates_and_type_checking_imports_are_not_there():
    assert members("""
        if TYPE_CHECKING:
            from airflow.utils import Context
        try:
            from airflow.sdk import Hook
        except ImportError:
            from .hooks import Hook
    """) == {"Hook": (Alias("airflow.sdk.Hook"), Alias("airflow.hooks.Hook"))}


def test_a_table_of_moves_makes_up_modules():
    source = """
        moves = {"old": {"Thing": "airflow.new.Thing"}, "gone": {"*": "airflow.elsewhere"}}
        add_deprecated_classes(moves, __name__)
    """
    modules = read(source, is_package=True)
    assert modules["airflow.things.old"].members == {"Thing": (Alias("airflow.new.Thing", deprecated=True),)}
    assert modules["airflow.things.gone"].header.stars == ("airflow.elsewhere",)
