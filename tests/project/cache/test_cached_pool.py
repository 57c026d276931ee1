"""A cached answer is the one that a worker would give."""

import os
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from dagcheck.model.jobs import Check, Load
from dagcheck.model.setup import Limits, RuleSettings
from dagcheck.model.world import Connection, World
from dagcheck.project.cache import CachedPool, cached_pool, fingerprints
from dagcheck.worker.host.pool import WorkerPool

HOST = Path(__file__).parents[2] / "support/host_process.py"
TASK = "PythonOperator(task_id='t_' + str({}), python_callable=print, dag=dag)"
READERS = {
    "imports.py": "import helper\n" + TASK.format("helper.VALUE"),
    "package.py": "from lib.deep import VALUE\n" + TASK.format("VALUE"),
    "reads.py": TASK.format("open('dags/data.txt').read()[-1]"),
    "tests.py": "import os\n" + TASK.format("os.path.exists('dags/data.txt')"),
    "lists.py": "import glob\n" + TASK.format("len(glob.glob('dags/conf/*'))"),
    "variable.py": "from airflow.models import Variable\n" + TASK.format("Variable.get('name', 0)"),
    "template.py": "from airflow.operators.bash import BashOperator\n"
    "BashOperator(task_id='b', bash_command='job.sh', dag=dag)",
}
EDITABLE = [
    *("helper.py", "helper/__init__.py", "lib/__init__.py", "lib/deep.py", "airflow_local_settings.py"),
    *("data.txt", "conf/a", "conf/b", "job.sh", "plain.py"),
]


@pytest.fixture(autouse=True)
def own_key(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user")))
    monkeypatch.setattr(fingerprints, "_own_sources", list)  # so that editing dagcheck spoils no test


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache") / ".dagcheck_cache"


class NoWorkers(WorkerPool):
    def submit(self, job, patch=None):
        raise LookupError(f"not cached: {job.file}")


def from_cache(setup, folder, jobs):
    return list(CachedPool(NoWorkers(setup), folder).map(jobs))


def edit(file, chance):
    """Edits keep the size and the time, which is the hardest case."""
    if file.exists() and chance.random() < 0.3:
        file.unlink()
        return
    file.parent.mkdir(exist_ok=True)
    file.write_text(chance.choice(["VALUE = 1", "VALUE = 2", "VALUE = 3", "{{ VALUE}"]))
    os.utime(file, (1e9, 1e9))


@pytest.mark.parametrize("seed", range(2))
def test_cached_equals_uncached_after_any_edit(new_bench, folder, seed):
    chance, bench = random.Random(seed), new_bench()
    files = [*(bench.write_dag(text, name) for name, text in READERS.items()), bench.write("plain.py", "")]
    for _ in range(30):
        edit(bench.dags / chance.choice(EDITABLE), chance)
        world = World(variables={"name": chance.choice("aaab")})
        jobs = [Check(file, world, static=True) for file in files if os.path.exists(file)]

        assert list(CachedPool(bench.pool, folder).map(jobs)) == list(bench.pool.map(jobs))


def test_a_warm_cache_needs_no_worker_and_knows_the_guard(bench, folder):
    jobs = [kind(bench.write_dag(""), World()) for kind in (Load, Check)]
    answers = list(CachedPool(bench.pool, folder).map(jobs))
    bench.write("unrelated.py", "")

    assert from_cache(bench.setup, folder, jobs) == answers
    assert CachedPool(NoWorkers(bench.setup), folder).guard == bench.pool.guard


def test_an_old_file_is_read_only_if_its_stamp_has_changed(bench, folder, monkeypatch):
    monkeypatch.setattr(fingerprints, "COARSEST_CLOCK_NS", 0)
    job = Load(bench.write("old.py", "raise KeyError"), World())
    answer, read, of_file = CachedPool(bench.pool, folder).run(job), [], fingerprints.of_file
    monkeypatch.setattr(fingerprints, "of_file", lambda path: read.append(path) or of_file(path))

    assert from_cache(bench.setup, folder, [job]) == [answer]
    assert job.file not in read

    os.utime(job.file, (1e9, 1e9))  # as after a fresh checkout

    assert from_cache(bench.setup, folder, [job]) == [answer]
    assert job.file in read


def test_a_file_that_was_just_written_has_no_stamp(tmp_path):
    (file := tmp_path / "young.py").touch()
    written = file.stat().st_ctime_ns

    assert fingerprints.stamp(str(file), written + 10**9) is None
    assert fingerprints.stamp(str(file), written + 3 * 10**9) == fingerprints.stamp(str(file)) is not None


def test_other_settings_miss(bench, folder):
    job = Load(bench.write_dag(""), World())
    CachedPool(bench.pool, folder).run(job)

    with pytest.raises(LookupError):
        from_cache(replace(bench.setup, limits=Limits(timeout=5)), folder, [job])


def test_a_new_package_misses(bench, folder, tmp_path, monkeypatch):
    (packages := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(packages)
    job = Load(bench.write_dag(""), World())
    CachedPool(bench.pool, folder).run(job)

    (packages / "pandas-3.0.dist-info").mkdir()

    with pytest.raises(LookupError):
        from_cache(bench.setup, folder, [job])


def test_a_member_of_an_archive_follows_the_archive(bench, folder):
    job, seen = Load(str(bench.dags / "packed.zip" / "member.py"), World()), []
    for text in ("raise KeyError", "raise OSError"):
        with zipfile.ZipFile(bench.dags / "packed.zip", "w") as archive:
            archive.writestr("member.py", text)
        seen.append(CachedPool(bench.pool, folder).run(job).failure.type)

    assert seen == ["KeyError", "OSError"]


def test_a_lost_worker_is_not_remembered(bench, folder):
    job = Load(bench.write("dies.py", "import os; os._exit(1)"), World())
    CachedPool(bench.pool, folder).run(job)

    with pytest.raises(LookupError):
        from_cache(bench.setup, folder, [job])


def test_an_edit_during_the_job_is_not_missed(bench, folder, monkeypatch):
    job = Load(bench.write("edited.py", "import time\nsum(range(10**6))\nraise KeyError"), World())
    wait = bench.pool.wait

    def wait_then_edit(submission):
        answer = wait(submission)
        bench.write("edited.py", "raise OSError")
        return answer

    with monkeypatch.context() as patched:
        patched.setattr(bench.pool, "wait", wait_then_edit)
        assert CachedPool(bench.pool, folder).run(job).failure.type == "KeyError"

    assert CachedPool(bench.pool, folder).run(job).failure.type == "OSError"


def entries(folder):
    return [file for file in folder.glob("answers-*/*") if len(file.name) == 32]


def test_nothing_in_it_is_readable_or_usable_without_the_users_key(bench, folder, tmp_path, monkeypatch):
    world = World(connections={"db": Connection(password="hunter2-secret")})
    job = Load(bench.write("tells.py", "raise ValueError('hard-coded-token')"), world)
    CachedPool(bench.pool, folder).run(job)

    (entry,) = entries(folder)
    assert not any(word in entry.read_bytes() for word in (b"hunter2", b"hard-coded", b"tells.py"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    CachedPool(bench.pool, folder).run(job)
    assert len({file.name for file in entries(folder)}) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[::-1]),
        lambda file: (file.unlink(), file.mkdir()),
        lambda file: (file.unlink(), file.with_suffix(".draft").write_text("99999999")),
        lambda file: (file.unlink(), file.with_suffix(".draft").write_text("no process id")),
        lambda file: (file.unlink(), file.with_suffix(".draft").mkdir()),
        lambda file: (shutil.rmtree(file.parent), file.parent.write_text("")),
        lambda file: (shutil.rmtree(file.parents[1]), file.parents[1].write_text("")),
    ],
)
def test_a_damaged_or_unwritable_cache_does_no_harm(bench, folder, damage):
    job = Load(bench.write_dag(""), World())
    answer = CachedPool(bench.pool, folder).run(job)

    damage(*entries(folder))

    assert CachedPool(bench.pool, folder).run(job) == answer


def test_with_no_place_for_a_key_nothing_is_cached(bench, folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", __file__)

    assert CachedPool(bench.pool, folder).run(Load(bench.write_dag(""), World())).dags
    assert not folder.exists()


def test_git_ignores_it(bench, folder):
    subprocess.run(["git", "init", "-q"], cwd=folder.parent, check=True)

    CachedPool(bench.pool, folder).run(Load(bench.write_dag(""), World()))

    assert entries(folder)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=folder.parent) == b""


def test_processes_that_share_it_load_each_file_once(bench, folder):
    text = "import os\nsum(range(200_000))\nraise ValueError(os.urandom(8).hex())"
    files = [bench.write(f"once_{number}.py", text) for number in range(30)]
    command = [sys.executable, HOST, "--cache", folder, *files]

    hosts = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {host.communicate()[0] for host in hosts}

    assert [len(set(output.split())) for output in outputs] == [30]


@pytest.mark.parametrize(
    "reading",
    [
        "io.FileIO('dags/current/name').read().decode()",
        "(pathlib.Path('dags/current').resolve() / 'name').read_text()",
    ],
)
def test_a_read_around_the_overlay_or_through_a_link_is_followed(new_bench, folder, reading):
    bench = new_bench()
    job = Load(bench.write("reads.py", f"import io, pathlib\nraise ValueError({reading})"), World())
    seen = []
    for target, text in ("one", "a"), ("two", "b"), ("two", "c"):
        bench.write(f"{target}/name", text)
        (bench.dags / "current").unlink(missing_ok=True)
        (bench.dags / "current").symlink_to(target)
        seen.append(CachedPool(bench.pool, folder).run(job).failure.message)

    assert seen == ["a", "b", "c"]


def test_the_claims_of_a_stuck_process_cost_one_wait_in_all(new_bench, folder, monkeypatch):
    bench = new_bench(limits=Limits(timeout=5))
    jobs = [Load(bench.write(f"file_{number}.py", ""), World()) for number in range(4)]
    list(CachedPool(bench.pool, folder).map(jobs))
    for entry in folder.glob("answers-*/" + "?" * 32):
        entry.with_suffix(".draft").write_text(str(os.getppid()))
        entry.unlink()
    pauses = []
    monkeypatch.setattr(cached_pool, "time", SimpleNamespace(sleep=pauses.append))

    assert len(list(CachedPool(bench.pool, folder).map(jobs))) == 4
    assert sum(pauses) == pytest.approx(5, abs=0.1)


def test_entries_that_are_a_month_behind_the_newest_go(bench, folder):
    old, recent, new = (Load(bench.write(f"{name}.py", ""), World()) for name in ("old", "recent", "new"))
    CachedPool(bench.pool, folder).run(old)
    (entry,) = folder.glob("answers-*/" + "?" * 32)
    os.utime(entry, (1e9, 1e9))

    list(CachedPool(bench.pool, folder).map([recent, new]))

    assert not entry.exists()
    assert len(from_cache(bench.setup, folder, [recent, new])) == 2


@pytest.mark.parametrize("text", ["import duckdb", "import os\nos.path.getmtime(__file__)"])
def test_an_answer_that_may_hang_on_more_than_its_inputs_is_not_kept(bench, folder, text):
    job = Load(bench.write("opaque.py", text), World())
    CachedPool(bench.pool, folder).run(job)

    with pytest.raises(LookupError):
        from_cache(bench.setup, folder, [job])


@pytest.mark.parametrize("edited", ["inhouse/rates.py", "base.py"])
def test_an_edit_inside_an_installed_package_is_noticed(new_bench, tmp_path, folder, edited):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    packages = next(tmp_path.glob(".venv/**/site-packages"))
    (packages / "inhouse").mkdir()
    (packages / "inhouse/__init__.py").write_text("from . import rates")
    (packages / "inhouse/rates.py").write_text("import base")
    (packages / "base.py").write_text("")

    def failure():
        bench = new_bench(python=str(tmp_path / ".venv/bin/python"))
        return (
            CachedPool(bench.pool, folder).run(Load(bench.write("a.py", "import inhouse"), World())).failure
        )

    assert failure() is None
    (packages / edited).write_text("raise ValueError('edited')")
    assert failure().message == "edited"


def test_code_that_takes_a_files_time_from_a_tuple_is_not_cached(bench):
    assert not bench.load("import os\nos.stat(__file__)[8]").inputs.complete


OWN_RULE = """
from dagcheck.rules import Finding, rule

BANNED = open("dags/choice.txt").read()


@rule("banned-owner", "error")
def banned_owner(dag):
    '''A DAG has a banned owner.'''
    yield Finding(dag.location, f"{BANNED} is banned")
"""
OWN_FAKE = "from dagcheck.fakes.custom import fake\nfake('crm.OWNER')(open('dags/choice.txt').read())"


@pytest.mark.parametrize("kind", ["rule", "fake"])
def test_what_the_teams_own_rules_and_fakes_read_counts_for_every_file(bench, folder, kind):
    own = [bench.write("own.py", OWN_RULE if kind == "rule" else OWN_FAKE)]
    setup = replace(bench.setup, **{"rules": RuleSettings(custom=own)} if kind == "rule" else {"fakes": own})
    text = "import crm\n" + TASK.format("crm.OWNER")
    jobs = [Check(bench.write_dag(text, name), World(), static=True) for name in ("a.py", "b.py")]

    for choice in ("first_owner", "second_owner"):
        bench.write("choice.txt", choice)
        with WorkerPool(setup, 1) as pool:
            assert all(choice in repr(each) for each in CachedPool(pool, folder).map(jobs))
