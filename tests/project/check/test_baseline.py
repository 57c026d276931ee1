"""`fixtures/baseline/known.json` was written by dagcheck 0.1.0."""

import json

import pytest

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.project.check.baseline import Baseline


@pytest.fixture
def root(example):
    return example("baseline")


def entries(root):
    return json.loads((root / "known.json").read_text())["findings"]


def finding(root, rule, message, task_id):
    return Finding(Location(str(root / "dags/orders.py")), message, None, "orders", task_id, rule=rule)


def test_a_file_of_the_first_release_still_excuses_its_findings(root, cli):
    report = json.loads(cli("check --no-cache --baseline known.json --format json").stdout)

    assert report["in_baseline"] == len(entries(root))


@pytest.mark.parametrize(
    ("rule", "task_id", "message", "is_new"),
    [
        ("task-failure", "load", "the dry run ends in ValueError: known", False),
        ("task-failure", "load", "'load' of DAG 'orders' stops after 1 try with ValueError: known", False),
        ("task-failure", "load", "the dry run ends in ValueError: other", True),
        ("task-failure", "load", "the dry run ends in KeyError: known", True),
        ("task-failure", "report", "the dry run ends in ValueError: known", True),
        ("call-mismatch", "load", "task 'load' cannot call helper(): too many positional arguments", True),
        ("template-undefined", "report", "no `nope` exists for bash_command", False),
        ("template-undefined", "report", "no `other` exists for bash_command", True),
    ],
)
def test_an_entry_excuses_a_reworded_finding_and_no_other(root, rule, task_id, message, is_new):
    found = [finding(root, rule, message, task_id)]

    assert Baseline(root / "known.json", root).new(found) == (found if is_new else [])


def test_one_entry_excuses_one_finding_and_prefers_its_own_words(root):
    (entry,) = (each for each in entries(root) if each["rule"] == "task-failure")
    reworded, same = (finding(root, "task-failure", text, "load") for text in ("it fails", entry["message"]))

    assert Baseline(root / "known.json", root).new([reworded, same]) == [reworded]


def test_a_longer_list_in_the_same_words_is_a_new_finding(root):
    (entry,) = (each for each in entries(root) if each["rule"] == "template-undefined")
    longer = finding(root, entry["rule"], entry["message"].replace("'nope'", "'nope' and 'more'"), "report")

    assert Baseline(root / "known.json", root).new([longer]) == [longer]


def test_an_entry_of_this_release_needs_its_own_words_but_for_masking(root):
    baseline = Baseline(root / "new.json", root)
    baseline.write([finding(root, "task-failure", "'a' refused *** twice", "load")], lambda file: True)
    masked_less, reworded = (
        finding(root, "task-failure", text, "load") for text in ("'a' refused ana twice", "'a' fails")
    )

    assert (baseline.new([masked_less]), baseline.new([reworded])) == ([], [reworded])


@pytest.mark.parametrize("narrowing", ["--static", "--select template-undefined", "--ignore task-failure"])
def test_a_narrow_update_keeps_what_it_did_not_look_for(root, cli, narrowing):
    cli(f"check --no-cache --baseline known.json --update-baseline {narrowing}")

    assert "task-failure" in [entry["rule"] for entry in entries(root)]
    assert cli("check --no-cache --baseline known.json --fail-on note").exit_code == 0


@pytest.mark.parametrize("flags", ["", "--static", "--select template-undefined"])
def test_an_update_drops_what_was_fixed(root, cli, flags):
    update, file = f"check --no-cache --baseline new.json --update-baseline {flags}", root / "dags/orders.py"
    cli(update)
    assert "nope" in (root / "new.json").read_text()

    file.write_text(file.read_text().replace("nope", "ds"))
    cli(update)

    assert "nope" not in (root / "new.json").read_text()


def test_a_failed_update_leaves_the_file_whole(root, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = entries(root)
    monkeypatch.setattr("os.fsync", full_disk)

    with pytest.raises(UsageError, match="No space left"):
        Baseline(root / "known.json", root).write([], lambda file: True)
    assert entries(root) == before


def test_secrets_are_never_shown_to_a_baseline(root, cli):
    assert cli("check --baseline known.json --update-baseline --show-secrets").exit_code == 2


@pytest.mark.parametrize(
    ("exception", "rule", "problem", "is_new"),
    [
        ("TypeError: send() takes 1 positional argument", "call-mismatch", "cannot call send()", False),
        ("TypeError: send() takes 1 positional argument", "call-mismatch", "cannot call fetch()", True),
        ("AttributeError: 'str' object has no attribute 'uper'", "unknown-method", "uses ds.uper", False),
        ("AttributeError: 'str' object has no attribute 'uper'", "unknown-method", "uses str.lowr", True),
        ("TypeError: not enough arguments for format string", "format-mismatch", "formats wrongly", False),
        ("KeyError: 'day'", "format-mismatch", "is missing argument(s) for placeholder(s): day", False),
        ("KeyError: 'day'", "type-mismatch", "adds 1, of type int, to a str", True),
        ("TypeError: can only concatenate str", "type-mismatch", "adds 1, of type int, to a str", False),
        ("TypeError: 'NoneType' object is not iterable", "lost-result", "uses the result of sort()", False),
        ("ZeroDivisionError: division by zero", "lost-result", "uses the result of sort()", True),
    ],
)
def test_a_failures_entry_excuses_only_the_mistake_behind_it(root, exception, rule, problem, is_new):
    entry = {"file": "dags/orders.py", "rule": "task-failure", "dag_id": "orders", "task_id": "load"}
    document = {"version": 1, "findings": [entry | {"message": f"task 'load' fails: {exception}"}]}
    (root / "old.json").write_text(json.dumps(document))
    found = [finding(root, rule, f"task 'load' {problem}", "load")]

    assert Baseline(root / "old.json", root).new(found) == (found if is_new else [])
