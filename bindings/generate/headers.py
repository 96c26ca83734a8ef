"""Reads the public headers, which keep to a small part of C."""

import ast
import ctypes
import re
from dataclasses import dataclass, field
from pathlib import Path

NUMBERS: dict[str, type] = {
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "double": ctypes.c_double,
}


@dataclass
class Variable:
    name: str
    base: str  # with "int" for every enum
    pointers: int
    is_const: bool
    length: int = 0  # of an array
    bound: str = ""  # that length, as the header has it
    default: list[int] = field(default_factory=list)  # of its first elements; the rest are 0


@dataclass
class Function:
    name: str
    result: Variable
    arguments: list[Variable]


@dataclass
class Api:
    constants: dict[str, int | float] = field(default_factory=dict)
    enums: dict[str, list[str]] = field(default_factory=dict)
    handles: list[str] = field(default_factory=list)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    callbacks: list[Function] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


def read_variables(api: Api, declaration: str) -> list[Variable]:
    """One declaration can have several names."""
    words = re.sub(r"\b(const|unsigned)\b", "", declaration)
    match = re.fullmatch(r"\s*(\w+)(.*)", words, re.S)
    assert match, declaration
    base = "int" if match[1] in api.enums else match[1]
    variables = []
    for declarator in match[2].split(","):
        name, *bound = re.findall(r"\w+", declarator)
        length = int(api.constants.get(bound[0], bound[0])) if bound else 0
        is_const = "const" in declaration.split()
        variables.append(Variable(name, base, declarator.count("*"), is_const, length, *bound))
    return variables


def read_function(api: Api, head: str, arguments: str) -> Function:
    result = read_variables(api, head)[0]
    listed = [] if arguments == "void" else arguments.split(",")
    return Function(result.name, result, [read_variables(api, text)[0] for text in listed])


def size_of(members: list[Variable]) -> int:
    fields = []
    for member in members:
        element = ctypes.c_void_p if member.pointers else NUMBERS[member.base]
        fields.append((member.name, element * max(member.length, 1)))  # type: ignore[operator]
    return ctypes.sizeof(type("Layout", (ctypes.Structure,), {"_fields_": fields}))


def read_defaults(api: Api, members: list[Variable], initialiser: str) -> None:
    text = re.sub(r"sizeof\(\w+\)", str(size_of(members)), initialiser).replace("NULL", "0")
    text = re.sub(r"WEFT_\w+", lambda name: str(api.constants[name[0]]), text)
    values = ast.literal_eval(text.replace("{", "[").replace("}", "]").strip())
    for member, value in zip(members, values, strict=True):
        member.default = value if isinstance(value, list) else [value]


def read_api(folder: Path) -> Api:
    paths = [path for path in sorted(folder.glob("*.h")) if path.name != "weft_mpi.h"]
    text = "".join(path.read_text() for path in paths)
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S).replace("\\\n", "")
    api = Api(handles=re.findall(r"typedef struct (\w+) \1;", text))
    for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", text, re.S):
        values = {key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", body)}
        assert len(values) == body.count(",") + 1, f"every value of {name} needs its number"
        api.enums[name] = list(values)
        api.constants |= values
    for name, value in re.findall(r"^#define (\w+) +\(?(-?[\d.]+)\)? *$", text, re.M):
        api.constants[name] = ast.literal_eval(value)
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
        members = [each for line in body.split(";")[:-1] for each in read_variables(api, line)]
        api.structs[name] = members
        if initialiser := re.search(rf"#define {name.upper()}_INIT (.*)", text):
            read_defaults(api, members, initialiser[1])
    for head, arguments in re.findall(r"^typedef ([\w ]+)\((.*?)\);", text, re.S | re.M):
        api.callbacks.append(read_function(api, head, arguments))
    for head, arguments in re.findall(r"^WEFT_API (.*?)\((.*?)\);", text, re.S | re.M):
        api.functions.append(read_function(api, head, arguments))
    return api
