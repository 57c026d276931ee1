import shutil
import subprocess

import pytest

from dagcheck.standin.operators.shell import foresee

TRIVIAL = [
    "",
    "echo a  'b  c' \"d\"",
    "echo 'a;b' && echo c\n\necho",
    "false && echo a && echo b; echo c",
    "false &&\n echo a",
    "echo a; exit 300; echo b",
    "true && false",
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("command", TRIVIAL)
def test_a_trivial_command_gives_what_bash_gives(command):
    real = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False)
    result = foresee(command)
    assert (result.exit_code, result.output) == (real.returncode, real.stdout)


@pytest.mark.parametrize(
    "command", ["echo $HOME", "echo a > b", "echo -n a", "ls", "echo 'a", "echo a &", "echo *"]
)
def test_anything_else_is_not_guessed(command):
    assert foresee(command) is None
