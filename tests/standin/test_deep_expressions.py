"""A DAG file is compiled from its syntax tree, which Python lets nest less deeply than text."""


def test_one_expression_may_chain_more_tasks_than_the_recursion_limit(with_dag):
    chain = " >> ".join(f'EmptyOperator(task_id="t{n}")' for n in range(1500))
    (file,) = with_dag(chain).files
    assert file.failure is None
    assert len(file.dags[0].tasks) == 1500
