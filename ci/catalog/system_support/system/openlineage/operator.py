from airflow.models import BaseOperator


class OpenLineageTestOperator(BaseOperator):
    def __init__(self, file_path=None, event_templates=None, **kwargs):
        super().__init__(**kwargs)
