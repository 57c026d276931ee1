"""Follows a reading of the clock through the syntax, to see whether it becomes nothing but a start date.

The value may be the time itself, or a dictionary that holds it, as `default_args` does. Each use of either
must be one that is known to be harmless. Across files and attributes, the value is followed by name alone.
"""

import ast
from collections.abc import Iterator, Sequence

from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source

# The names of the functions that tell the time end like this, as `utcnow` and `time_ns` do.
CLOCK_READERS = ("now", "today", "days_ago", "yesterday", "tomorrow", "time_ns", "gmtime", "localtime")
NO_OTHER_READERS = ("airflow.", "datetime.", "dateutil.", "os.", "pendulum.")
KEYS = ("start_date", "default_args")
DEFINERS = ("dag", "task", "task_group", "partial")
DEFINING_CLASSES = ("DAG", "Dag", "Operator", "Sensor", "TaskGroup")  # Their names end like this.
COPIERS = ("dict", "copy", "deepcopy")

READS_IT_BACK = regex(r"\b(dag|task)(['\"]\])?(\.|\[['\"])(start_date|default_args)")


def only_set_start_dates(
    lines: set[Location | None], sources: list[Source], others: Sequence[Source] = ()
) -> bool:
    """Whether no task can find out what these lines have read from the clock.

    `sources` are the modules of the load. `others` are further files, such as templates and late imports.
    """
    if any(map(_reads_a_start_date, sources)) or any(READS_IT_BACK.search(each.text) for each in others):
        return False
    uses = _Uses([*sources, *(each for each in others if each.file.endswith(".py"))])
    if not uses.are_harmless_by_name("default_args", is_held=True):
        return False
    for line in lines:
        reads = list(_clock_reads(source := Source.of(line.file), line.line)) if line else []
        if not (reads and all(uses.is_harmless(source, each, is_held=False) for each in reads)):
            return False
    return True


def _reads_a_start_date(source: Source) -> bool:
    """Airflow also hands the date to any operator's parameter of that name."""
    keys = {key for each in source.all(ast.Dict) for key in each.keys}
    texts = [text_of(node) or "" for node in source.all(ast.Constant) if node not in keys]
    names = [*(node.attr for node in source.all(ast.Attribute)), *(node.arg for node in source.all(ast.arg))]
    opened = [call for call in source.all(ast.Call) if last_name(call.func) == "vars"]
    opened_names = [last_name(each) for call in opened for each in call.args]
    opened_names += [last_name(node.value) for node in source.all(ast.Attribute) if node.attr == "__dict__"]
    in_text = any("start_date" in text or READS_IT_BACK.search(text) for text in texts)
    return in_text or "start_date" in names or not {"dag", "task"}.isdisjoint(opened_names)


def _clock_reads(source: Source, line: int) -> Iterator[ast.Call]:
    """Any call into a library may be the one that asked for the time, as `time.strftime` does."""
    libraries = {path.partition(".")[0] for path in source.imports.values()}
    libraries |= {alias.name.partition(".")[0] for node in source.all(ast.Import) for alias in node.names}
    for call in source.calls_at(line):
        path = source.dotted(call)
        is_foreign = path.partition(".")[0] in libraries and not path.startswith(NO_OTHER_READERS)
        if path.endswith(CLOCK_READERS) or (is_foreign and not _defines(call)):
            yield call


def _defines(call: ast.Call) -> bool:
    name = last_name(call.func) or ""
    return name in DEFINERS or name.endswith(DEFINING_CLASSES)


class _Uses:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._followed: set[object] = set()

    def is_harmless(self, source: Source, node: ast.AST, is_held: bool) -> bool:
        """`is_held` says that the node is a dictionary with the time in it, and not the time itself."""
        if (node, is_held) in self._followed:
            return True
        self._followed.add((node, is_held))
        match parent := source.parent(node):
            case ast.keyword(name) if isinstance(call := source.parent(parent), ast.Call):
                return self._is_harmless_argument(source, call, name, is_held)
            case ast.Call(args=arguments) if node in arguments:
                return self._is_harmless_argument(source, parent, arguments.index(node), is_held)
            case ast.Dict(keys, values) if node in values:
                key = keys[values.index(node)]
                return (key is None or text_of(key) in KEYS) and self.is_harmless(source, parent, True)
            case ast.Assign([target]) | ast.AnnAssign(target):
                return self._is_harmless_variable(source, target, is_held)
            case ast.Return():
                return self._is_harmless_result(source.function_around(node), is_held)
            case ast.BinOp() | ast.BoolOp() | ast.IfExp():
                return self.is_harmless(source, parent, is_held)
            case ast.Attribute() | ast.Call() if not is_held:
                return self.is_harmless(source, parent, False)
        return is_held and self._is_harmless_for_a_dictionary(source, parent)

    def _is_harmless_for_a_dictionary(self, source: Source, use: ast.AST | None) -> bool:
        match use, use and source.parent(use):
            case ast.Subscript(_, key, context), _:
                return isinstance(context, ast.Store) or text_of(key) not in (None, *KEYS)
            case ast.Attribute(attr="get" | "pop" | "setdefault"), ast.Call(args=[key, *_]):
                return text_of(key) not in (None, *KEYS)
            case ast.Attribute(attr="update" | "copy"), ast.Call() as call:
                return self.is_harmless(source, call, True)
        return isinstance(use, ast.Expr | ast.If | ast.UnaryOp | ast.Compare)

    def _is_harmless_result(self, function: ast.AST | None, is_held: bool) -> bool:
        """A function that the project does not call itself may be a task, whose result is an XCom."""
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return False
        called = (last_name(call.func) for source in self._sources for call in source.all(ast.Call))
        return function.name in called and self.are_harmless_by_name(function.name, is_held, is_called=True)

    def _is_harmless_argument(
        self, source: Source, call: ast.Call, slot: str | int | None, is_held: bool
    ) -> bool:
        name = last_name(call.func)
        functions = [(each, node) for each in self._sources for node in _functions_called(each, name)]
        if slot in (None, *KEYS) and _defines(call) and not any(node.name == name for _, node in functions):
            return True
        if name in COPIERS and (is_held or slot == "start_date"):
            return self.is_harmless(source, call, True)
        if name == "update" and isinstance(receiver := getattr(call.func, "value", None), ast.Name):
            targets = source.bindings(receiver) if is_held or slot == "start_date" else []
            return bool(targets) and all(self._is_harmless_variable(source, each, True) for each in targets)
        return bool(functions) and all(
            self._is_harmless_parameter(*each, slot, is_held) for each in functions
        )

    def _is_harmless_parameter(
        self, source: Source, function: ast.FunctionDef, slot: str | int | None, is_held: bool
    ) -> bool:
        declared = function.args
        named = [each for each in (*declared.posonlyargs, *declared.args) if each.arg not in ("self", "cls")]
        by_slot: dict[str | int, ast.arg] = {each.arg: each for each in (*named, *declared.kwonlyargs)}
        by_slot.update(enumerate(named))
        if slot is not None and slot in by_slot:
            return self._is_harmless_variable(source, by_slot[slot], is_held)
        spread_into = filter(None, [declared.kwarg, by_slot.get("default_args") if slot is None else None])
        return slot in (None, *KEYS) and all(
            self._is_harmless_variable(source, each, True) for each in spread_into
        )

    def _is_harmless_variable(self, source: Source, target: ast.AST, is_held: bool) -> bool:
        name = target.arg if isinstance(target, ast.arg) else last_name(target)
        if name is None or _may_look_up(source, name):
            return False
        reads = [each for each in source.named(name) if target in source.bindings(each)]
        if not all(self.is_harmless(source, each, is_held) for each in reads if type(each.ctx) is ast.Load):
            return False
        is_local = source.function_around(target) and target not in source.bindings_in(source.tree, name)
        return bool(is_local and type(target) is not ast.Attribute) or self.are_harmless_by_name(
            name, is_held
        )

    def are_harmless_by_name(self, name: str, is_held: bool, *, is_called: bool = False) -> bool:
        """Follow every attribute, import and function of that name."""
        for source in self._sources:
            if name not in KEYS and _may_look_up(source, name):
                return False
            for node in _mentions(source, name):
                value = source.parent(node) if is_called else node
                is_followed = not is_called or (isinstance(value, ast.Call) and value.func is node)
                if not (value and is_followed and self.is_harmless(source, value, is_held)):
                    return False
        return True


def _mentions(source: Source, name: str) -> Iterator[ast.expr]:
    """A variable may be called `now`, but `datetime.now` is no mention of it."""
    for node in source.all(ast.Attribute):
        if node.attr == name and type(node.ctx) is ast.Load and not _is_a_reader(source, node):
            yield node
    for spelling in {name, *(each.asname or name for each in source.all(ast.alias) if each.name == name)}:
        for read in (each for each in source.named(spelling) if type(each.ctx) is ast.Load):
            bindings = source.bindings(read)
            if not bindings or any(isinstance(each, ast.alias | ast.FunctionDef) for each in bindings):
                yield read


def _is_a_reader(source: Source, node: ast.Attribute) -> bool:
    return node.attr in CLOCK_READERS and source.dotted(node).startswith(NO_OTHER_READERS)


def _functions_called(source: Source, name: str | None) -> Iterator[ast.FunctionDef]:
    """Give the functions of that name, and the constructors of the classes that have it."""
    for function in source.all(ast.FunctionDef):
        owner = source.parent(function) if function.name == "__init__" else function
        if getattr(owner, "name", None) == name:
            yield function


def _may_look_up(source: Source, name: str) -> bool:
    """Whether the code may get at a variable through a text, or hands on all its globals."""
    uses = (call and source.parent(call) for call in map(source.parent, source.named("globals")))
    if not all(isinstance(each, ast.Subscript | ast.Attribute) for each in uses):
        return True
    if source.uses("eval", "exec", "locals", "vars"):
        return any(name in text for text in source.strings)
    return name in source.strings and name not in KEYS and source.uses("getattr", "globals")
