"""`--format html`: one page that holds its data, script and style, and may request nothing."""
