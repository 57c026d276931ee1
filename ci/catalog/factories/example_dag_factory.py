"""An Airflow DAG that dag-factory builds from YAML."""

from pathlib import Path

from dagfactory import load_yaml_dags

load_yaml_dags(globals_dict=globals(), config_filepath=str(Path(__file__).with_name("orders.yml")))
