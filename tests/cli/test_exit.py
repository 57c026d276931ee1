"""The command skips Python's own exit, but not where a tool around it has yet to write its results."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("tool", [["cProfile", "-o", "result"], ["coverage", "run", "--data-file=result"]])
def test_a_tool_that_runs_the_command_gets_to_write_its_results(tmp_path, tool):
    subprocess.run([sys.executable, "-m", *tool, "-m", "dagcheck", "--version"], cwd=tmp_path, check=True)

    assert list(tmp_path.glob("result*"))
