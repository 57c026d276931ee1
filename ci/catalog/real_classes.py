"""Run by a real Airflow's interpreter: `real_classes.py OUTPUT PROVIDER ...` describes what it can import."""

import enum
import importlib
import inspect
import json
import sys
import warnings
from importlib.metadata import distributions
from pathlib import Path

import airflow

# What no DAG imports, and what starts servers or migrations when it is imported.
SKIPPED = {
    "__main__",
    "_vendor",
    "api_connexion",
    "api_fastapi",
    "bin",
    "cli",
    "example_dags",
    "migrations",
    "www",
}
SKIPPED |= {"www_rbac", "get_provider_info", "cli_commands"}


def module_names(providers):
    root = Path(airflow.__file__).parent
    wanted = tuple(f"airflow.providers.{name.replace('-', '.')}." for name in providers)
    for file in sorted(root.rglob("*.py")):
        parts = file.relative_to(root.parent).with_suffix("").parts
        name = ".".join(parts)
        if SKIPPED.isdisjoint(parts) and ("providers" not in parts or name.startswith(wanted)):
            yield name.removesuffix(".__init__")


def describe_module(name):
    module = sys.modules.get(name) or importlib.import_module(name)
    lazy = [*getattr(module, "__all__", ()), *vars(module).get("__lazy_imports", ())]
    hook = vars(module).get("__getattr__")
    moved = hook.args[0] if hasattr(hook, "args") and isinstance(hook.args[0], dict) else ()
    members = {}
    for member in sorted({*vars(module), *lazy, *moved}):
        try:
            value = getattr(module, member)
        except Exception:
            continue
        is_feature = type(value).__module__ == "__future__"
        if member.isidentifier() and not (member.startswith("_") or inspect.ismodule(value) or is_feature):
            is_own = inspect.isclass(value) and value.__module__ == name and value.__name__ == member
            members[member] = describe_class(value) if is_own else None
    return members


def describe_class(cls):
    if issubclass(cls, enum.Enum):
        values = {name: member.value for name, member in cls.__members__.items()}
        is_plain = all(isinstance(value, (str, int)) for value in values.values())
        return {"members": {name: str(value) for name, value in values.items()}} if is_plain else None
    ancestors = [base.__name__ for base in cls.__mro__]
    if not {"BaseOperator", "BaseHook", "DAG", "TaskGroup"} & set(ancestors):
        return None
    own = list(inspect.signature(cls.__init__).parameters.values())[1:]
    named = [each for each in own if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    facts = {
        "parameters": [each.name for each in named],
        "required": [each.name for each in named if each.default is each.empty],
    }
    if "BaseOperator" in ancestors:
        for name in ("template_fields", "template_ext"):
            if not isinstance(getattr(cls, name), property):
                facts[name] = sorted(getattr(cls, name))
    return facts


def main(output, *providers):
    warnings.simplefilter("ignore")
    modules = {}
    names = list(module_names(providers))
    for name in names:
        try:
            modules[name] = describe_module(name)
        except Exception:  # it needs a package that is not installed
            continue
    made_up = [
        name for name, module in sys.modules.items() if name.startswith("airflow.") and not module.__spec__
    ]
    modules.update({name: describe_module(name) for name in made_up})
    installed = {each.metadata["Name"].replace("_", "-"): each.version for each in distributions()}
    pins = {name: f"=={version}" for name, version in installed.items() if name.startswith("apache-airflow")}
    Path(output).write_text(json.dumps({"airflow": airflow.__version__, "pins": pins, "modules": modules}))


main(*sys.argv[1:])
