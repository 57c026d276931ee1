import random

import pytest

COMPLETE = {"complete": ["files"]}


def read(path):
    with open(path) as file:
        return file.read()


def operate(root, steps):
    """Apply each step under `root`, and give every outcome and the tree that is left."""
    import os
    import shutil
    from pathlib import Path

    def append(a, b):
        with open(a, "a") as file:
            file.write("more")

    operations = {
        "write": lambda a, b: Path(a).write_text(os.path.basename(b)),
        "append": append,
        "read": lambda a, b: Path(a).read_text(),
        "create": lambda a, b: open(a, "x").close(),
        "remove": lambda a, b: os.remove(a),
        "mkdir": lambda a, b: os.mkdir(a),
        "makedirs": lambda a, b: Path(a).mkdir(parents=True, exist_ok=True),
        "rmdir": lambda a, b: os.rmdir(a),
        "rmtree": lambda a, b: shutil.rmtree(a),
        "rename": os.rename,
        "copy": lambda a, b: bool(shutil.copy2(a, b)),
        "copytree": lambda a, b: b.startswith(a) or bool(shutil.copytree(a, b)),
        "list": lambda a, b: sorted(os.listdir(a)),
        "glob": lambda a, b: sorted(path.name for path in Path(a).rglob("*")),
        "link": lambda a, b: os.symlink(os.path.relpath(a, os.path.dirname(b)), b),
        "readlink": lambda a, b: os.readlink(a),
        "size": lambda a, b: os.path.isfile(a) and os.path.getsize(a),
    }
    outcomes = []
    for name, a, b in steps:
        try:
            outcomes.append(operations[name](f"{root}/{a}", f"{root}/{b}"))
        except OSError:
            outcomes.append("error")
    left = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            content = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_text()
            left[str(path.relative_to(root))] = content
    return [outcomes, left]


@pytest.mark.parametrize("seed", range(25))
def test_the_overlay_behaves_as_a_real_folder_does(guarded, tmp_path, seed):
    (tmp_path / "sub").mkdir()
    for name, text in {"kept.txt": "kept", "sub/deep.txt": "deep", "sub/given.txt": "given"}.items():
        (tmp_path / name).write_text(text)
    names = "write append read create remove mkdir makedirs rmdir rmtree rename copy copytree list glob size"
    paths = ["kept.txt", "sub", "sub/deep.txt", "sub/given.txt", "new", "new/a", "new/a/b", "sub/new"]
    choose = random.Random(seed).choice
    steps = [(choose(names.split()), choose(paths), choose(paths)) for _ in range(40)]
    files = {"/opt/airflow/data/sub/given.txt": {"text": "given"}}
    faked = guarded.certain(operate, "/opt/airflow/data", steps, files=files, **COMPLETE)
    assert faked.value == operate(str(tmp_path), steps)


@pytest.mark.parametrize("seed", range(25))
def test_links_behave_as_real_ones_do(guarded, tmp_path, seed):
    names = "link link link readlink write append read create remove mkdir rmdir rmtree rename copy list size"
    paths = ["a", "b", "c", "a/a", "a/b", "b/a", "c/b"]
    choose = random.Random(seed).choice
    steps = [(choose(names.split()), choose(paths), choose(paths)) for _ in range(60)]
    faked = guarded.certain(operate, "/srv/in/here", steps, files={"/srv/in/here/": {}}, **COMPLETE)
    (root := tmp_path / "in/here").mkdir(parents=True)
    assert faked.value == operate(str(root), steps)


def swap_links(root):
    import os
    from pathlib import Path

    for release in ("a", "b"):
        Path(root, release).mkdir()
        Path(root, release, "name").write_text(release)
        os.symlink(f"{root}/{release}", f"{root}/next")
        os.replace(f"{root}/next", f"{root}/latest")
    os.symlink(f"{root}/a/name", f"{root}/b/previous")
    os.symlink(f"{root}/a/name", f"{root}/b/replaced")
    Path(root, "new").write_text("new")
    os.replace(f"{root}/new", f"{root}/b/replaced")
    latest = Path(root, "latest/name").read_text()
    os.rename(f"{root}/b", f"{root}/c")
    texts = [Path(root, name).read_text() for name in ("a/name", "c/previous", "c/replaced")]
    return [latest, texts, sorted(os.listdir(root))]


def test_a_rename_moves_or_replaces_a_link_and_not_its_target(guarded, tmp_path):
    faked = guarded.certain(swap_links, "/srv", files={"/srv/": {}})
    assert faked.value == swap_links(tmp_path) == ["b", ["a", "a", "new"], ["a", "c", "latest"]]


def follow_links(root):
    import errno
    import os
    from pathlib import Path

    os.makedirs(f"{root}/releases/b")
    links = {"newest": "latest", "latest": "releases/b", "releases/b/own": "name", "loop": "loop"}
    for path, target in links.items():
        os.symlink(target, f"{root}/{path}")
    Path(root, "newest/own").write_text("through three links")
    found = [Path(root, "releases/b/name").read_text(), os.readlink(f"{root}/newest")]
    found += [os.listdir(f"{root}/newest/.."), os.path.relpath(os.path.realpath(f"{root}/newest/own"), root)]
    os.rename(f"{root}/releases/b", f"{root}/releases/c")
    os.remove(f"{root}/latest")
    os.symlink("releases/c", f"{root}/latest")
    found.append(Path(root, "newest/own").read_text())
    try:
        Path(root, "loop").read_text()
    except OSError as error:
        found.append(errno.errorcode[error.errno])
    return found


def test_a_link_is_resolved_each_time_it_is_used(guarded, tmp_path):
    expected = ["through three links", "latest", ["b"], "releases/b/name", "through three links", "ELOOP"]
    faked = guarded.certain(follow_links, "/srv", files={"/srv/": {}}, **COMPLETE)
    assert faked.value == follow_links(tmp_path) == expected


def test_a_run_leaves_nothing_for_the_next(guarded):
    def write_once():
        from pathlib import Path

        for path in (Path("/tmp/note"), Path.home() / "note", Path("data/note")):
            path.touch(exist_ok=False)

    guarded.certain(write_once)
    guarded.certain(write_once)


@pytest.mark.parametrize("path", ["/srv/in/a.csv", "data/absent.csv"])
@pytest.mark.parametrize(
    ("world", "is_unknown"), [({}, True), (COMPLETE, False), ({**COMPLETE, "opaque_upstream": "bash"}, True)]
)
def test_a_missing_file_is_an_unknown_unless_its_absence_is_a_fact(guarded, path, world, is_unknown):
    outcome = guarded(read, path, **world)
    assert outcome.error == f"FileNotFoundError: [Errno 2] No such file or directory: '{path}'"
    remedies = [unknown["remedy"] for unknown in outcome.unknowns]
    assert remedies == [f'files: {{"{path}": {{text: "..."}}}}'] * is_unknown


def test_a_file_that_the_run_removed_is_certainly_gone(guarded):
    def task():
        import os

        os.remove("data/kept.txt")
        return os.path.exists("/opt/airflow/data/kept.txt")

    assert guarded.certain(task).value is False


def test_a_project_folder_with_nothing_in_it_yet_is_an_unknown(guarded):
    def task():
        import glob

        return glob.glob("inbox/*.csv")[0]

    assert [unknown["name"] for unknown in guarded(task).unknowns] == ["inbox/"]
    assert guarded(task, **COMPLETE).unknowns == []


def test_the_home_folder_is_named_by_its_tilde(guarded):
    def task():
        from pathlib import Path

        (Path.home() / "out").write_text((Path.home() / "in").read_text())

    assert [unknown["name"] for unknown in guarded(task).unknowns] == ["~/in"]
    assert guarded.certain(task, files={"~/in": {}}).effects[0]["path"] == "~/out"


def test_the_remedy_for_a_missing_folder_lists_a_folder(guarded):
    def task():
        import os

        return os.listdir("/srv/inbox")

    assert [unknown["remedy"] for unknown in guarded(task).unknowns] == ['files: {"/srv/inbox/": {}}']
    assert guarded.certain(task, files={"/srv/inbox/": {}}).value == []


def test_an_append_shows_only_what_it_added(guarded):
    def task():
        with open("data/kept.txt", "a") as file:
            file.write("more")

    [effect] = guarded.certain(task).effects
    assert (effect["action"], effect["text"], effect["size"]) == ("append", "more", 4)


def test_a_late_file_appears_on_the_runs_clock(guarded):
    def task():
        import os
        import time

        early = os.listdir("/srv/in"), os.path.exists("/srv/in/a")
        time.sleep(900)
        return early, os.listdir("/srv/in"), time.time() - os.path.getmtime("/srv/in/a")

    outcome = guarded.certain(task, files={"/srv/in/a": {"appears_after": 600}})
    assert outcome.value == [[[], False], ["a"], 300]


def test_a_listed_file_may_come_from_outside_the_project(guarded, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b")
    outcome = guarded.certain(
        read, "/srv/rows.csv", files={"/srv/rows.csv": {"source": tmp_path / "rows.csv"}}
    )
    assert (outcome.value, outcome.inputs["files"]) == ("a,b", [str(tmp_path / "rows.csv")])


def test_writing_into_a_folder_that_the_world_omits_goes_on_as_an_unknown(guarded):
    def task():
        from pathlib import Path

        Path("/srv/out/a").write_text("x")
        return Path("/srv/out/a").read_text()

    outcome = guarded(task)
    assert (outcome.value, [unknown["name"] for unknown in outcome.unknowns]) == ("x", ["/srv/out/"])
    assert guarded(task, **COMPLETE).error.startswith("FileNotFoundError")
    assert guarded.certain(task, files={"/srv/out/": {}}).value == "x"


def test_making_folders_and_copying_raise_no_doubt(guarded):
    def task():
        import os
        import shutil
        from pathlib import Path

        os.makedirs("/srv/a/b", exist_ok=True)
        Path("/var/c/d").resolve().mkdir(parents=True)
        shutil.move(shutil.copy("data/kept.txt", "/srv/a/b"), "/var/c/d/moved.txt")
        shutil.unpack_archive(shutil.make_archive("/srv/a/packed", "bztar", "/var/c"), "/srv/a/unpacked")
        return Path("/srv/a/unpacked/d/moved.txt").read_text()

    assert guarded.certain(task).value == "kept"


def test_effects_say_what_was_written(guarded):
    def task():
        import os

        open("/tmp/a.json", "w").write('{"n": 1}')  # noqa: SIM115  (closed when it is dropped)
        os.rename("/tmp/a.json", "/tmp/b.json")
        os.remove("/tmp/b.json")

    assert guarded.certain(task).effects == [
        {
            "kind": "file",
            "action": "write",
            "path": "/tmp/a.json",
            "size": 8,
            "text": '{"n": 1}',
            "json": {"n": 1},
        },
        {"kind": "file", "action": "rename", "path": "/tmp/a.json", "to": "/tmp/b.json"},
        {"kind": "file", "action": "remove", "path": "/tmp/b.json"},
    ]


def test_temporary_files_work_and_are_no_effects(guarded):
    def task():
        import os
        import tempfile
        from pathlib import Path

        with tempfile.NamedTemporaryFile("w") as named, tempfile.TemporaryFile() as nameless:
            print("a", file=named, flush=True)
            nameless.write(b"b")
            text = Path(named.name).read_text()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Path("x").write_text("c")
            seen = os.getcwd() == folder, os.listdir(), os.path.exists("y")
        return text, seen, os.path.exists(named.name), os.path.exists(folder)

    outcome = guarded.certain(task)
    assert (outcome.value, outcome.effects) == (["a\n", [True, ["x"], False], False, False], [])


def test_project_paths_that_were_looked_at_are_inputs(guarded):
    def task():
        import os

        return os.path.exists("data/absent"), os.listdir("/opt/airflow/data/sub"), os.path.exists("/srv/x")

    inputs = guarded.certain(task, **COMPLETE).inputs
    assert {str(guarded.root / "data/absent")} <= set(inputs["files"])
    assert all(path.startswith(str(guarded.root)) for path in inputs["files"])
    assert inputs["folders"] == [str(guarded.root / "data/sub")]


def test_a_deployment_path_imports_from_the_mounted_folder(guarded):
    def task():
        import importlib.util
        import sys

        sys.path.insert(0, "/opt/airflow/dags/lib")
        import helper

        spec = importlib.util.spec_from_file_location("again", "/opt/airflow/dags/lib/helper.py")
        spec.loader.exec_module(again := importlib.util.module_from_spec(spec))
        return helper.ANSWER, again.ANSWER

    assert guarded.certain(task).value == [42, 42]
    assert not (guarded.root / "dags/lib/__pycache__").exists()


def test_sqlite_and_python_see_the_same_file(guarded):
    def task():
        import shutil
        import sqlite3

        with sqlite3.connect("data/shop.db") as database:
            database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (7)")
        shutil.copy("data/shop.db", "/tmp/copy.db")
        return sqlite3.connect("file:/tmp/copy.db?mode=ro", uri=True).execute("SELECT a FROM t").fetchall()

    assert guarded.certain(task, **COMPLETE).value == [[7]]


@pytest.mark.parametrize("folder", ["/tmp", "s3://lake", "gs://lake"])
@pytest.mark.parametrize(
    ("name", "kind"), [("a.csv", "csv"), ("a.csv.gz", "csv"), ("a.json", "json"), ("a.pq", "parquet")]
)
def test_pandas_reads_back_what_it_wrote(guarded, folder, name, kind):
    def task(path, kind):
        import pandas

        getattr(pandas.DataFrame({"n": [1, 2]}), f"to_{kind}")(path)
        return getattr(pandas, f"read_{kind}")(path)["n"].tolist()

    outcome = guarded.certain(task, f"{folder}/{name}", kind)
    assert outcome.value == [1, 2]
    assert {effect["path"] for effect in outcome.effects} == {f"{folder}/{name}"}


def misname(root, call):
    import os
    import shutil
    from pathlib import Path

    file = f"{root}/a"
    Path(file).touch()
    os.symlink("nowhere", f"{root}/link")
    calls = {
        "makedirs": lambda: os.makedirs(os.path.dirname("a.csv"), exist_ok=True),
        "open": lambda: open("", "w").close(),
        "link": lambda: os.symlink(file, f"{root}/link"),
        "copy": lambda: shutil.copy(file, f"{root}/archive/"),
        "rename": lambda: os.rename(file, f"{root}/archive/"),
    }
    try:
        calls[call]()
    except OSError as error:
        return type(error).__name__


@pytest.mark.parametrize("call", ["makedirs", "open", "link", "copy", "rename"])
def test_a_path_that_no_new_file_can_have_fails_as_on_a_real_disk(guarded, tmp_path, call):
    assert guarded.certain(misname, "/tmp", call, **COMPLETE).value == misname(tmp_path, call)


def test_a_copy_into_a_folder_that_the_world_lacks_is_unknown_and_makes_no_file_of_that_name(guarded):
    outcome = guarded(misname, "/tmp", "copy")
    assert [unknown["name"] for unknown in outcome.unknowns] == ["/tmp/archive/"]
    assert "/tmp/archive" not in [effect["path"] for effect in outcome.effects]
