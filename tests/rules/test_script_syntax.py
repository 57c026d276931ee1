"""The syntax errors of shell scripts, with Bash itself as the judge where it is installed."""

import random
import shutil
import subprocess

import pytest

from dagcheck.rules.analysis.shell.syntax import python_error, shell_error

PIECES = (
    *("if", "then", "else", "elif", "fi", "for x in a", "do", "done", "while", "{", "}", "(", ")", "!", "#"),
    *(";", ";", "\n", "\\\n", "&&", "||", "|", "&", ">", "<", "2>&1"),
    *("load", "a", "x=1", "'('", '"$z"', "$(ls)"),
)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("while load; do sleep 1", "it ends where done is needed"),
        ("if load; then; fi", "no command comes before ;"),
        ("load; done", "done is out of place"),
        ("load &&\n", "it ends where a command is needed"),
        ("load <table>", "> names no file"),
        ("psql -c SELECT count(id)", "it has a ( that is not in quotes"),
        ("load &&\n  check; { echo done; } > $(dirname $LOG)/out 2>&1", None),
        ("tidy() {\n  if load; then\n    rm a\n}\ntidy", "} is out of place"),
        ("function tidy {\n  rm a\n}\ntidy", None),
        ("case $1 in a) load;; esac", None),
        ("names=(a b); retry() { load; }; diff <(ls) b", None),
        ("cat <<END\nif (\nEND", None),
        ('python -c "print($COUNT"', None),
    ],
)
def test_a_shell_script(script, error):
    assert shell_error(script) == error


@pytest.mark.parametrize("program", ["print 'old'", "type Day = str", "  import os\n  os.sync()"])
def test_a_program_that_another_python_takes_is_passed(program):
    assert python_error(program) is None


@pytest.mark.skipif(not shutil.which("bash"), reason="needs Bash")
def test_bash_refuses_every_random_script_that_is_reported():
    draw = random.Random(1)
    scripts = {" ".join(draw.choices(PIECES, k=draw.randint(1, 5))) for _ in range(150)}
    reported = [script for script in scripts if shell_error(script)]

    def is_taken(script):
        return subprocess.run(["bash", "-n", "-c", script], capture_output=True, check=False).returncode == 0

    assert len(reported) > 50
    assert list(filter(is_taken, reported)) == []
