factory_orders:
  default_args: {owner: data, start_date: 2024-01-01, retries: 1}
  schedule: "0 3 * * *"
  catchup: false
  task_groups:
    - {group_name: publish, tooltip: Outputs}
  tasks:
    - task_id: extract
      operator: airflow.operators.bash.BashOperator
      bash_command: "echo {{ ds }}"
    - task_id: count
      operator: airflow.operators.python.PythonOperator
      python_callable: steps.count
      op_kwargs: {table: orders}
      dependencies: [extract]
    - task_id: tables
      decorator: airflow.decorators.task
      python_callable: steps.tables
      dependencies: [extract]
    - task_id: count_each
      operator: airflow.operators.python.PythonOperator
      python_callable: steps.count
      expand: {op_args: [[orders], [refunds]]}
      dependencies: [tables]
    - task_id: report
      operator: airflow.operators.empty.EmptyOperator
      task_group_name: publish
      trigger_rule: none_failed
      dependencies: [count, count_each]
