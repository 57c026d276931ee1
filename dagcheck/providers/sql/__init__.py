"""What all databases share: `DbApiHook`, and the operators and the sensor that run SQL."""

OBJECTS = {
    "fetch_all_handler": "handlers.fetch_all_handler",
    "fetch_one_handler": "handlers.fetch_one_handler",
    "return_single_query_results": "handlers.return_single_query_results",
}

MODELS = {
    "DbApiHook": "hooks.DbApi",
    "JdbcHook": "hooks.WithoutEngine",
    "OdbcHook": "hooks.WithoutEngine",
    "OracleHook": "hooks.WithoutEngine",
    "VerticaHook": "hooks.WithoutEngine",
    "BaseSQLOperator": "operators.queries.SqlTask",
    "SQLExecuteQueryOperator": "operators.queries.Query",
    "BranchSQLOperator": "operators.queries.Branch",
    "SqlSensor": "sensors.Sensor",
    "SQLInsertRowsOperator": "transfers.InsertRows",
    "GenericTransfer": "transfers.GenericTransfer",
    "SQLCheckOperator": "operators.checks.Check",
    "SQLValueCheckOperator": "operators.checks.ValueCheck",
    "SQLIntervalCheckOperator": "operators.checks.IntervalCheck",
    "SQLThresholdCheckOperator": "operators.checks.ThresholdCheck",
    "SQLColumnCheckOperator": "operators.table_checks.ColumnCheck",
    "SQLTableCheckOperator": "operators.table_checks.TableCheck",
}
