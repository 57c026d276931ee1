operator: airflow.operators.bash.BashOperator
bash_command: echo extract
