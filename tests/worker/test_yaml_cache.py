"""A YAML text is parsed once, and user code cannot tell."""

import pytest


@pytest.mark.parametrize("call", ["yaml.safe_load(TEXT)", "yaml.load(open(FILE), Loader=yaml.FullLoader)"])
def test_each_call_gets_its_own_document_with_its_aliases(bench, call):
    text = "a: &rows [1]\nb: *rows\nday: 2027-01-05"
    above = f"import yaml\nTEXT, FILE = {text!r}, {bench.write('rows.yml', text)!r}\n"
    body = f"""
        first, second, third = [{call} for _ in range(3)]
        first["a"].append(2)
        second["a"].append(3)
        return [first["b"], second["b"], third["b"], third["day"].year]
    """

    assert bench.value(body, above=above) == [[1, 2], [1, 3], [1], 2027]


def test_the_same_text_is_scanned_once(bench):
    body = """
        import sys, yaml
        calls = []
        sys.setprofile(lambda frame, event, _: calls.append((event, frame.f_code.co_name)))
        documents = [yaml.safe_load(text) for text in ("once: 1", "once: 1", "once: 2")]
        sys.setprofile(None)
        return [documents, calls.count(("call", "get_single_node"))]
    """

    assert bench.value(body) == [[{"once": 1}, {"once": 1}, {"once": 2}], 2]


def test_a_stream_of_documents_is_scanned_once_it_has_been_read_to_its_end(bench):
    body = """
        import sys, yaml
        text, calls = "- first\\n---\\n- second", []
        next(yaml.safe_load_all(text)).append("changed")
        whole = list(yaml.safe_load_all(text))
        sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name))
        again = list(yaml.safe_load_all(text))
        sys.setprofile(None)
        return [whole, again, "get_node" in calls]
    """

    assert bench.value(body) == [[["first"], ["second"]], [["first"], ["second"]], False]


def test_a_stream_of_documents_is_no_single_one(bench):
    body = "import yaml\ntext = 'a\\n---\\nb'\nlist(yaml.safe_load_all(text))\nyaml.safe_load(text)"

    assert bench.task(body).failure.type == "ComposerError"


def test_documents_are_read_only_when_they_are_asked_for(bench):
    file = bench.write("rows.yml", "a: 1")
    body = f"import yaml\nwith open({file!r}) as file:\n    rows = yaml.safe_load_all(file)\nlist(rows)"

    assert "closed file" in bench.task(body).failure.message


def test_a_constructor_of_the_users_runs_each_time(bench):
    body = """
        import itertools, yaml
        before, numbers = yaml.safe_load("a: 1"), itertools.count(7)
        yaml.SafeLoader.add_constructor("tag:yaml.org,2002:int", lambda *_: next(numbers))
        return [before, yaml.safe_load("a: 1"), yaml.safe_load("a: 1")]
    """

    assert bench.value(body) == [{"a": 1}, {"a": 7}, {"a": 8}]


def test_an_error_names_the_file(bench):
    file = bench.write("broken.yml", "a: [1")

    assert "broken.yml" in bench.task(f"import yaml\nyaml.safe_load(open({file!r}))").failure.message


def test_a_changed_word_for_true_counts(bench):
    body = """
        import yaml
        before = yaml.safe_load("on")
        yaml.constructor.SafeConstructor.bool_values["on"] = "on"
        return [before, yaml.safe_load("on")]
    """

    assert bench.value(body) == [True, "on"]


def test_a_wrong_keyword_is_refused(bench):
    task = bench.task("import yaml\nyaml.load('a: 1', Loader=yaml.SafeLoader, encoding='utf-8')")

    assert task.failure.type == "TypeError"
