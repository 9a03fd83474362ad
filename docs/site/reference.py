"""The reference's pages: the commands from their options, and each public name from its docstring."""

import inspect
import re
from functools import cached_property

from typer.main import get_command

import hannan
from hannan.cli import app

# These are exported for the package's own use, mostly in compiled code.
_INTERNAL = {"at_level", "cost", "excess_costs", "is_for_probabilities", "slope", "tangent_at"}


def public_modules():
    return [hannan, *filter(inspect.ismodule, (getattr(hannan, name) for name in hannan.__all__))]


def public_names(module):
    """Its functions and then its classes, each in alphabetical order."""
    found = {name: getattr(module, name) for name in module.__all__ if name not in _INTERNAL}
    order = sorted(found, key=lambda name: (name[0].isupper(), name))
    return {name: found[name] for name in order if callable(found[name])}


def write_reference(folder):
    folder.mkdir(exist_ok=True)
    (folder / "commands.md").write_text("\n".join(_commands()), "utf-8")
    for module in public_modules():
        (folder / f"{module.__name__}.rst").write_text("\n".join(_module(module)), "utf-8")


def _module(module):
    yield f"{module.__name__}\n{'=' * len(module.__name__)}\n\n.. automodule:: {module.__name__}\n"
    for name, value in public_names(module).items():
        yield f".. auto{'class' if inspect.isclass(value) else 'function'}:: {name}"
        if inspect.isclass(value) and (members := _members(value)):
            yield f"   :members: {', '.join(members)}\n   :inherited-members:\n   :undoc-members:"
        yield ""


def _members(cls):
    """What a class has for its callers: its properties and fields, and the methods that it or a base describes."""
    found = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("hannan"):
            for name, member in vars(base).items():
                if isinstance(member, property | cached_property) or (inspect.isfunction(member) and member.__doc__):
                    found[name] = True
            found |= dict.fromkeys(_described_fields(base), True)
    return [name for name in found if not name.startswith("_")]


def _described_fields(cls):
    """Those with a docstring on the next line."""
    return re.findall(r'^ +(?:self\.)?(\w+)(?::| =) .*[^:]\n +"""', inspect.getsource(cls), re.M)


def _commands():
    yield "# Commands\n\nResults go to standard output, and progress to standard error. Bad input exits with 2.\n"
    for name, command in get_command(app).commands.items():
        arguments = " ".join(_usage(each) for each in command.params if each.param_type_name == "argument")
        yield f"## {name}\n\n```\nhannan {name} [OPTIONS] {arguments}\n```\n\n{command.help}\n"
        yield "| give | meaning |\n|---|---|"
        for each in command.params:
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{_usage(each)}`", each.help or "")) + " |"
        yield ""


def _usage(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    return f"{', '.join([*parameter.opts, *parameter.secondary_opts])} {parameter.metavar or ''}".strip()
