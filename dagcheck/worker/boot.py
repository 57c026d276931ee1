"""A worker's first lines. It runs as a script, since its interpreter may not have dagcheck installed.

The arguments are the worker's scratch folder, then the folders that hold dagcheck and its libraries.
"""

import sys

if __name__ == "__main__":
    scratch, *libraries = sys.argv[1:]
    sys.path += [folder for folder in libraries if folder not in sys.path]
    sys.argv[:] = ["airflow"]

    from dagcheck.worker.serve import serve

    serve(scratch)
