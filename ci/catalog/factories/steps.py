def count(table):
    return len(table)


def tables():
    return [["orders"], ["refunds"]]
