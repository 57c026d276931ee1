def get_test_run(dag, **options):
    """The examples only keep the result, for pytest to find."""
