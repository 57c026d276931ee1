"""The arguments and methods under which a task has a function of the user's."""

CALLABLE = "python_callable"
METHODS = ("choose_branch", "poke", "execute")
WORK = (*METHODS, CALLABLE)  # the first that a task has gives its result
