# ---
# python_callable: main
# dependencies: [extract]
# ---


def main():
    return 1
