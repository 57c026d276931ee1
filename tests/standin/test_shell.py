import shutil
import subprocess

import pytest

from dagcheck.standin.operators.shell import predict

TRIVIAL = [
    "",
    "echo a  'b  c' \"d\"",
    "echo 'a;b' && echo c\n\necho",
    "false && echo a && echo b; echo c",
    "false &&\n echo a",
    "echo a; exit 300; echo b",
    "true && false",
    "false || echo a; true || echo b && echo c",
    "set -euo pipefail\nfalse && true\necho a # why\nfalse\necho b",
    """echo "Done (at last)!" '$HOME' {a: [1, 2}""",
    'echo $DAY "${DAY}T0 $GAP"; export DAY=2; X=$DAY; echo $X',
    '[ "$DAY" -ge 6 ] || test -z "$GAP" || exit 3',
    "true || { echo a; exit 1; }; echo b",
    "set -e\nif false; then ls; elif [ 1 = 1 ]; then\n echo a >&2\n false\nelse exit 2; fi\necho b",
    "if false; then exit 1; fi",
    '[[ "$DAY" == 6 ]] || exit 99',
]
ENV = {"DAY": "5", "GAP": "a  b"}


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("command", TRIVIAL)
def test_a_trivial_command_gives_what_bash_gives(command):
    arguments = [shutil.which("bash"), "-c", command]
    real = subprocess.run(
        arguments, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    result = predict(command, ENV.get)
    assert (result.exit_code, result.output) == (real.returncode, real.stdout)


@pytest.mark.parametrize(
    "command",
    [
        *("echo $HOME", "echo a > b", "echo -n a", "ls", "echo 'a", "echo a &", "echo *", "echo [ab]"),
        *("echo {a,b}", "echo $GAP", "echo a | cat", "true &&", "set -x", "[ -f a ]", "echo $(date)"),
        *("if true; then echo a", "exit 0; fi", "true || for i in 1; do exit 1; done"),
    ],
)
def test_anything_else_is_not_guessed(command):
    assert predict(command, ENV.get) is None
