"""The path explorer: what can happen in a DAG, over all branch choices, skips and failures."""
