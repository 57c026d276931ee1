"""A worker's first lines. It runs as a script, since its interpreter may not have dagcheck installed.

The arguments are the worker's scratch folder, then the folders in which to find dagcheck's libraries.
"""

import gc
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def import_the_hosts_dagcheck() -> None:
    """This very copy, whichever the interpreter has, and without what lies beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    spec = PathFinder.find_spec("dagcheck", [os.path.dirname(package)])
    assert spec is not None
    assert spec.loader is not None
    sys.modules["dagcheck"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["dagcheck"])


if __name__ == "__main__":
    gc.disable()  # until the imports are done
    scratch, *libraries = sys.argv[1:]
    sys.path += [folder for folder in dict.fromkeys(libraries) if folder not in sys.path]
    sys.argv[:] = ["airflow"]
    import_the_hosts_dagcheck()

    from dagcheck.worker.serve import serve

    serve(scratch)
