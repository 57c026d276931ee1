# Both hooks always run and take files of any kind: a DAG may read any file, and
# pre-commit starts no other hook for a commit that only deletes.
- id: dagcheck
  name: dagcheck
  description: Check the Airflow DAGs that a commit affects, without running any task.
  entry: dagcheck check --static --pre-commit
  language: python
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: dagcheck-system
  name: dagcheck
  description: The same check by the dagcheck on PATH, which sees the project's own packages.
  entry: dagcheck check --static --pre-commit
  language: system
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
