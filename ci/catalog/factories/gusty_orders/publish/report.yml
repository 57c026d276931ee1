operator: airflow.operators.empty.EmptyOperator
dependencies: [clean]
external_dependencies:
  - factory_orders: extract
