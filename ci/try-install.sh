#!/usr/bin/env bash
# Installs the last commit as users do, outside the checkout, and runs the example projects with it:
# from a wheel, from a git URL, and beside real Airflow. Needs uv and the package index.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache UV_CACHE_DIR=${UV_CACHE_DIR:-$(uv cache dir)}

git clone --quiet "$repository" clone
uv build --quiet --wheel --out-dir dist clone
mv clone/fixtures projects
rm -rf clone

try() {
  local name=$1
  shift
  echo "-- $name"
  uv venv --quiet --python "$(command -v python3)" "$name"
  uv pip install --quiet --python "$name" "$@"
  for project in current legacy elt; do
    (cd "projects/$project" && "$scratch/$name/bin/pytest" --dagcheck --quiet | tail -n 1)
  done
}

cat >test_real_airflow.py <<'PYTHON'
import airflow


def test_the_users_own_tests_import_the_real_airflow(dagcheck):
    assert dagcheck.dag("settlement").simulate("2027-01-01").skipped == {"settle", "export"}
    assert airflow.DAG.__module__.startswith("airflow.")
    assert "site-packages/airflow/" in airflow.__file__
PYTHON

try wheel dist/*.whl
try git "git+file://$repository"
for release in 2.11.2 3.3.2; do
  try "beside-$release" dist/*.whl "apache-airflow==$release"
  cp test_real_airflow.py projects/current/
  (cd projects/current && AIRFLOW_HOME=$scratch/home-$release "$scratch/beside-$release/bin/pytest" --quiet test_real_airflow.py | tail -n 1)
  rm projects/current/test_real_airflow.py
done
