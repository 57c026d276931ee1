"""Starts a scratch server, compares every statement, tests the `real:` opt-in, and stops the server."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import psycopg2

from ci.postgres import corpus, fuzz
from ci.postgres.server import scratch_server


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ci.postgres", description=__doc__)
    parser.add_argument("--record", action="store_true", help="save the server's answers as the fixture")
    parser.add_argument("--unknown", action="store_true", help="list the statements that are unknown")
    parser.add_argument("--fuzz", type=int, default=1000, metavar="N", help="how many random expressions")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with scratch_server() as uri:
        load_schema(uri)
        real = real_answers(uri, corpus.cases())
        if options.record:
            corpus.record(real)
        agrees = compare(real, list_unknown=options.unknown)
        random_answers = real_answers(uri, fuzz.statements(options.fuzz, options.seed))
        agrees &= compare(random_answers, list_unknown=False)
        tests = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("test_real_server.py"))]
        opt_in = subprocess.run(tests, env={**os.environ, "DAGCHECK_TEST_SERVER": uri}, check=False)
    return int(not agrees or opt_in.returncode != 0)


def load_schema(uri: str) -> None:
    with closing(psycopg2.connect(uri)) as connection:
        print(f"PostgreSQL {connection.info.parameter_status('server_version')}")
        connection.cursor().execute(corpus.SCHEMA.read_text(encoding="utf-8"))
        connection.commit()


def real_answers(uri: str, statements: list[str]) -> dict[str, corpus.Answer]:
    with closing(psycopg2.connect(uri)) as connection:
        return {sql: corpus.ask(connection, sql, psycopg2.Error) for sql in statements}


def compare(real: dict[str, corpus.Answer], *, list_unknown: bool) -> bool:
    counts: Counter[str] = Counter()
    for sql, answer in corpus.embedded_answers(list(real)):
        verdict = "unknown" if "unknown" in answer else "equal" if answer == real[sql] else "different"
        counts[verdict] += 1
        if verdict == "different":
            print(f"DIFFERENT {sql}\n  postgres: {real[sql]}\n  dagcheck: {answer}")
        elif verdict == "unknown" and list_unknown:
            print(f"unknown   {sql}\n  {answer['unknown']}")
    print(
        f"{counts['equal']} equal, {counts['unknown']} unknown, {counts['different']} different", flush=True
    )
    return not counts["different"]


if __name__ == "__main__":
    sys.exit(main())
