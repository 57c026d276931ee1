#!/bin/sh
# Lets pre-commit build the `dagcheck` hook from HEAD, which needs the package index, and tries it on an
# example project. tests/cli/test_pre_commit.py covers the rest offline, through `dagcheck-system`.
set -eu

repository="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
export PRE_COMMIT_HOME="$scratch/home"

cp -R "$repository/fixtures/current" "$scratch/project"
cd "$scratch/project"
cat > .pre-commit-config.yaml <<EOF
repos:
  - repo: "$repository"
    rev: $(git -C "$repository" rev-parse HEAD)
    hooks: [{id: dagcheck}]
EOF
git init --quiet
git add .
pre-commit run --verbose

echo "{{ ds" >> dags/sql/insert_partner.sql
git add dags/sql/insert_partner.sql
if pre-commit run --files dags/sql/insert_partner.sql > "$scratch/output"; then
    echo "the hook passed a broken template" >&2
    exit 1
fi
grep "error: .*\[template-syntax\]" "$scratch/output"
