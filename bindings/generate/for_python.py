"""The headers as ctypes declarations."""

from headers import Api, Function, Variable

HEAD = '''\
"""The C API. Written by bindings/generate from include/weft; do not edit."""
# fmt: off
# ruff: noqa: E501

import ctypes as c

from ._library import Struct, declare

'''


def type_of(variable: Variable) -> str:
    if variable.pointers:
        is_text = variable.base == "char" and variable.pointers == 1 and not variable.length
        name = "c.c_char_p" if is_text else "c.c_void_p"
    elif variable.base == "void":
        name = "None"
    else:
        name = "c.c_" + variable.base.replace("64_t", "64")
    return f"{name} * {variable.length}" if variable.length else name


def struct(name: str, members: list[Variable]) -> str:
    fields = "".join(f'        ("{member.name}", {type_of(member)}),\n' for member in members)
    defaults = {
        member.name: tuple(member.default) if member.length else member.default[0]
        for member in members
        if any(member.default)
    }
    return (
        f"\n\nclass {name}(Struct):\n    _fields_ = [\n{fields}    ]\n    defaults = {defaults}\n"
    )


def signature(function: Function) -> str:
    return ", ".join(type_of(variable) for variable in [function.result, *function.arguments])


def module(api: Api) -> str:
    text = HEAD + "".join(f"{name} = {value}\n" for name, value in api.constants.items())
    text += "".join(struct(name, members) for name, members in api.structs.items()) + "\n\n"
    text += "".join(f"{f.name} = c.CFUNCTYPE({signature(f)})\n" for f in api.callbacks) + "\n"
    return text + "".join(
        f'{f.name} = declare("{f.name}", {signature(f)})\n' for f in api.functions
    )
