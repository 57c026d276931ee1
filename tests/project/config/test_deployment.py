from dagcheck.project.config import configure

COMPOSE = """
    environment:
      AIRFLOW_VAR_TOKEN: hunter2
      AIRFLOW_CONN_LAKE: s3://lake
      # AIRFLOW_VAR_RETIRED: x
"""


def test_the_names_of_secrets_in_the_deployments_environment_are_read(write):
    root = write({"dags/a.py": "from airflow import DAG", "docker-compose.yml": COMPOSE})
    assert configure(root).setup.deployed_env == ["AIRFLOW_CONN_LAKE", "AIRFLOW_VAR_TOKEN"]
