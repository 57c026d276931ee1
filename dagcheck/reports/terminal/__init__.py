"""Reports for a person. They always carry colour, which whoever prints them may strip."""
