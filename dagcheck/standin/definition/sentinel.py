"""Airflow's marker for an argument that was left out."""


class ArgNotSet:
    def __repr__(self) -> str:
        return "NOTSET"

    def __reduce__(self) -> str:
        return "NOTSET"


NOTSET = ArgNotSet()
