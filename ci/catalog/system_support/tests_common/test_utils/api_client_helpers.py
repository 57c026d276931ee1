def create_airflow_connection(*args, **kwargs):
    """Only tasks call it, and no task is run."""


delete_airflow_connection = make_authenticated_rest_api_request = create_airflow_connection
