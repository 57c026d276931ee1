from airflow import __version__

AIRFLOW_V_3_0_PLUS = __version__.startswith("3.")
