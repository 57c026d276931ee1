"""Random expressions over awkward values, to find answers that differ."""

import random
import re
from importlib.resources import files

VALUES = {
    "int4": ["0", "1", "2", "-3", "7", "100000", "quantity", "customer_id", "NULL::int", "2::smallint"],
    "int8": ["id", "3000000000", "(-1)::bigint"],
    "numeric": ["0.0", "2.5", "-1.005", "12345.678", "0.0007", "amount", "rate", "(1 / 3.0)"],
    "float8": ["weight", "2.5::float", "(-0.5)::float", "1e10::float", "0.1::real"],
    "text": [
        "status",
        "''::text",
        "' a,B é '::text",
        "'12'::text",
        "'a'",
        "','",
        "'%a_'",
        "NULL::text",
        "'2'",
    ],
    "bool": ["true", "(amount > 6)"],
    "date": ["placed_at::date", "date '2024-02-29'", "date '1969-12-31'", "'2027-01-31'"],
    "time": ["time '23:30:00.5'"],
    "timestamp": ["placed_at", "timestamp '2027-03-31 12:00'", "timestamp '1969-12-31 23:59:59.5'"],
    "timestamptz": ["paid_at"],
    "interval": [
        "interval '1 month'",
        "interval '-36 hours'",
        "interval '1 year 40 days'",
        "(paid_at - placed_at)",
    ],
    "jsonb": [
        """'{"a": {"a": [1, "a", null]}, "2": 2.5}'::jsonb""",
        "'[1, [2], true]'::jsonb",
        "'\"a\"'::jsonb",
    ],
    "text[]": ["ARRAY['a', NULL]", "'{}'::text[]", "ARRAY['a', '2']", "NULL::text[]"],
    "int4[]": ["ARRAY[1, 2]", "ARRAY[quantity]"],
}
FAMILIES = {"INT": "int4", "MOMENT": "timestamp", "JSON": "jsonb"}
PATTERNS = [
    "'a'",
    r"'\w+'",
    "'[^a-c]'",
    "'(.)a'",
    r"'\s*,\s*'",
    "'^'",
    "'a*'",
    "'(B)?'",
    "'.$'",
    "'Asia/Seoul'",
]
FORMS = [
    *(
        f"({{}} {operator} {{}})"
        for operator in ("+", "-", "*", "/", "%", "=", "<", "||", "IS DISTINCT FROM")
    ),
    *("coalesce({}, {})", "nullif({}, {})", "greatest({}, {})", "concat({}, {})", "({} IN ({}, NULL))"),
    *("CASE WHEN id > 11 THEN {} ELSE {} END", "round({}, 1)", "trunc({}, 2)", "to_jsonb({})", "(- {})"),
    *(f"({{}})::{name}" for name in (*VALUES, "numeric(6, 2)", "varchar(3)", "real", "smallint")),
]


def statements(count: int, seed: int) -> list[str]:
    dice = random.Random(seed)
    text = files("dagcheck.fakes.sql.embedded").joinpath("signatures.txt").read_text()
    calls = re.findall(r"^(?!#) ?([^(\n]+)\((.*?)\) -> (.*)", text, re.M)
    calls = [call for call in calls if not re.search("random|uuid|unnest|within", "".join(call))]
    return [f"SELECT {_expression(dice, calls)} AS x FROM orders ORDER BY id" for _ in range(count)]


def _expression(dice: random.Random, calls: list[tuple[str, str, str]]) -> str:
    if dice.random() < 0.6:
        return _call(dice, *dice.choice(calls))
    kind = dice.choice([*VALUES, "numeric", "numeric", "int4"])
    operands = [_expression(dice, calls) if dice.random() < 0.25 else _value(dice, kind) for _ in range(2)]
    return dice.choice(FORMS).format(*operands)


def _call(dice: random.Random, name: str, parameters: str, rest: str) -> str:
    name = name.replace("JSON", "jsonb")
    arguments = [_value(dice, parameter) for parameter in parameters.split(", ") if parameter]
    if not name[0].isalpha():
        return f"({' '.join([*arguments[:-1], name, arguments[-1]])})"
    window = " OVER (ORDER BY id)" if "{over}" in rest else ""
    return f'"{name}"({", ".join(arguments) or "*" * (name == "count")}){window}'


def _value(dice: random.Random, parameter: str) -> str:
    if parameter.startswith("<"):
        return dice.choice(PATTERNS)
    if parameter.startswith("'"):
        choice = dice.choice(parameter.strip("'").split("|"))
        return f"'{choice}'" if choice.isalpha() else dice.choice(["1", "-1", "2", "','"])
    kind = FAMILIES.get(parameter, parameter.replace("T[]", "text[]"))
    return dice.choice(VALUES[kind if kind in VALUES and dice.random() < 0.8 else dice.choice(list(VALUES))])
