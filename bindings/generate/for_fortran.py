"""The headers as a Fortran module, and weft_view_of for each type and rank."""

import textwrap
from collections.abc import Callable

from headers import Api, Function, Variable, size_of

NOTICE = "! Written by bindings/generate from include/weft; do not edit."

NUMBERS = {
    "int": "integer(c_int)",
    "int32_t": "integer(c_int)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "double": "real(c_double)",
}

# Not passed on to users: gfortran 12 crashes on some uses of a c_loc that came through a module.
FROM_C = "c_associated, c_char, c_double, c_f_pointer, c_funptr, c_int, c_int64_t, c_null_char, "
FROM_C += "c_null_funptr, c_null_ptr, c_ptr, c_size_t"

# Where Fortran's habits differ from C's.
DEFAULTS = {"base": 1, "order": 1, "first": 1, "row": 0}

# The other modules have these under their own names, to count from 1 or to check their arrays.
WRAPPED = {"weft_explain_failure", "weft_grid_load", "weft_history_write", "weft_solve"}
WRAPPED |= {f"weft_exchange_create_{name}" for name in ["allgather", "alltoall", "ghosts", "halo"]}
WRAPPED |= {f"weft_graph_add_{name}" for name in ["gemm", "multiply", "rotation", "stencil"]}
WRAPPED |= {f"weft_stencil_{name}" for name in ["apply", "compose", "create", "plan_create"]}
WRAPPED |= {"weft_stencil_time", "weft_stencil_tune", "weft_view_dense", "weft_view_part"}
WRAPPED |= {f"weft_graph_add_{kind}fields" for kind in ["", "mesh_"]}
WRAPPED |= {f"weft_graph_add_{kind}_kernel" for kind in ["box", "mesh"]}
WRAPPED |= {"weft_solver_create", "weft_solve_several", "weft_graph_get_solve_result"}
WRAPPED |= {"weft_diffusion_create", "weft_diffusion_apply", "weft_graph_add_diffusion"}

# C's declarations do not tell which pointers are arrays, or may be null.
ARRAYS = {"extent", "first", "sources", "starts", "residuals", "fields", "ghost_fields", "inputs"}
ARRAYS |= {"outputs", "arrays", "sent_counts", "sent_starts", "received_counts", "received_starts"}
ARRAYS |= {"reach", "offset", "neighbours"}
FILLED_ARRAYS = {"numbers", "results", "rows", "values"}
OPTIONAL = {"options", "node", "result", "ghost_fields", "sources", "starts", "inputs", "outputs"}
OPTIONAL |= {"sent_counts", "sent_starts", "received_counts", "received_starts"}
# Likewise, in one call only.
OPTIONAL_IN = {
    "weft_graph_add_box_kernel": {"reach", "offset", "extent"},
    "weft_graph_add_mesh_kernel": {"neighbours"},
    "weft_graph_add_update": {"a", "x", "b", "y"},
    "weft_graph_add_hadamard": {"a"},
}
# Numbers in the device's memory.
ADDRESSES = {"alpha", "beta", "scalar"}


def folded(lines: list[str], indent: int) -> list[str]:
    parts = [textwrap.wrap(" " * indent + line, 98, subsequent_indent=" " * 8) for line in lines]
    return [" &\n".join(part) for part in parts]


def default_of(member: Variable) -> str:
    """A real without a kind would be rounded to single precision."""
    numbers = [DEFAULTS[member.name]] if member.name in DEFAULTS else member.default or [0]
    words = [f"{number}_c_double" if number % 1 else str(int(number)) for number in numbers]
    if len(set(words)) == 1:
        return words[0]
    return f"[{NUMBERS[member.base]} :: {', '.join(words)}]"


def member_of(member: Variable) -> str:
    if member.pointers:
        is_function = member.base.endswith("_fn")
        kind, value = ("c_funptr", "c_null_funptr") if is_function else ("c_ptr", "c_null_ptr")
        kind = f"type({kind})"
    else:
        kind, value = NUMBERS[member.base], default_of(member)
    bounds = "(0:2)" if member.bound == "WEFT_POINT_SETS" else f"({member.length})"
    return f"{kind} :: {member.name}{bounds if member.length else ''} = {value}"


def struct(name: str, members: list[Variable]) -> list[str]:
    members[0].default = [size_of(members)]
    return [f"type, bind(C) :: {name}", *(f"  {member_of(m)}" for m in members), "end type", ""]


def argument_of(api: Api, function: Function, argument: Variable) -> str:
    name, base, pointers = argument.name, argument.base, argument.pointers
    is_handle = base in api.handles
    if not pointers:
        return f"{NUMBERS[base]}, value :: {name}"
    if base.endswith("_fn"):
        return f"type(c_funptr), value :: {name}"
    if base == "char":
        return f"character(kind=c_char), intent(in) :: {name}(*)"
    if pointers == 1 and (is_handle or base == "void" or name in ADDRESSES):
        return f"type({base if is_handle else 'c_ptr'}), value :: {name}"
    kind = f"type({base})" if is_handle or pointers == 1 else "type(c_ptr)"
    kind = NUMBERS[base] if base in NUMBERS and pointers == 1 else kind
    is_read = argument.is_const and (pointers == 1 or base != "void") or name in ARRAYS
    is_optional = name in OPTIONAL and (is_read or name != "options")
    is_optional |= name in OPTIONAL_IN.get(function.name, ())
    attributes = f"intent({'in' if is_read else 'inout'}){', optional' if is_optional else ''}"
    is_array = name in ARRAYS or (name in FILLED_ARRAYS and pointers == 1)
    return f"{kind}, {attributes} :: {name}{'(*)' if is_array else ''}"


def has_text(function: Function) -> bool:
    return any(each.base == "char" for each in [function.result, *function.arguments])


def procedure(function: Function, name: str, suffix: str, body: list[str]) -> list[str]:
    kind = "subroutine" if function.result.base == "void" else "function"
    names = ", ".join(argument.name for argument in function.arguments)
    suffix = f"{' result(answer)' if kind == 'function' else ''}{suffix}"
    return [f"{kind} {name}({names}){suffix}", *(f"  {line}" for line in body), f"end {kind}"]


def interface(api: Api, function: Function) -> list[str]:
    """A generic of one procedure, so that the other modules can add to it."""
    is_own = not has_text(function) and function.name not in WRAPPED
    name = function.name if is_own else f"c_{function.name}"
    body = ["import", *(argument_of(api, function, each) for each in function.arguments)]
    if function.result.base != "void":
        body.append(f"{'type(c_ptr)' if function.result.pointers else 'integer(c_int)'} :: answer")
    inner = procedure(function, f"c_{function.name}", f' bind(C, name="{function.name}")', body)
    lines = ["interface" + (f" {name}" if is_own else ""), *(f"  {line}" for line in inner)]
    return [*lines, "end interface", ""]


def with_text(api: Api, function: Function) -> list[str]:
    """Takes and gives Fortran's strings."""
    body, passed = [], []
    for each in function.arguments:
        is_text = each.base == "char"
        declared = f"character(*), intent(in) :: {each.name}"
        body.append(declared if is_text else argument_of(api, function, each))
        passed.append(f"trim({each.name}) // c_null_char" if is_text else each.name)
    call = f"c_{function.name}({', '.join(passed)})"
    if function.result.pointers:
        body += ["character(:), allocatable :: answer", f"answer = weft_text({call})"]
    else:
        body += ["integer(c_int) :: answer", f"answer = {call}"]
    return [*procedure(function, function.name, "", body), ""]


TEXT = """\
! A string of the library's, such as the description in an info.
function weft_text(address) result(text)
  type(c_ptr), intent(in) :: address
  character(:), allocatable :: text
  character(kind=c_char), pointer :: letters(:)
  integer :: i
  if (.not. c_associated(address)) then
    text = ""
    return
  end if
  call c_f_pointer(address, letters, [c_weft_length(address)])
  allocate (character(size(letters)) :: text)
  do i = 1, size(letters)
    text(i:i) = letters(i)
  end do
end function"""

LENGTH = """\
interface
  integer(c_size_t) function c_weft_length(text) bind(C, name="strlen")
    import
    type(c_ptr), value :: text
  end function
end interface
"""


def module(name: str, purpose: str, head: list[str], procedures: list[str]) -> str:
    lines = [f"! {purpose}", NOTICE, f"module {name}", *folded(head, 2), "contains", ""]
    return "\n".join([*lines, *folded(procedures, 2), "end module", "", ""])


def api_module(api: Api) -> str:
    head = [f"use, intrinsic :: iso_c_binding, only: {FROM_C}", "implicit none"]
    head += [f"private :: {FROM_C}", ""]
    for name, value in api.constants.items():
        kind = "real(c_double)" if isinstance(value, float) else "integer(c_int)"
        head.append(f"{kind}, parameter :: {name} = {value}")
    head.append("")
    for handle in api.handles:
        head += [
            f"type, bind(C) :: {handle}",
            "  type(c_ptr) :: handle = c_null_ptr",
            "end type",
            "",
        ]
    for name, members in api.structs.items():
        head += struct(name, members)
    for function in api.functions:
        head += interface(api, function)
    with_strings = [f for f in api.functions if has_text(f) and f.name not in WRAPPED]
    procedures = [line for f in with_strings for line in with_text(api, f)]
    purpose = "The C API, with Fortran's strings and defaults."
    return module("weft_api", purpose, head + LENGTH.split("\n"), procedures + TEXT.split("\n"))


ELEMENTS = {
    "F64": "real(c_double)",
    "F32": "real(c_float)",
    "I32": "integer(c_int32_t)",
    "I64": "integer(c_int64_t)",
}

DESCRIBE = """\
! `next` has the addresses of the second element along each dimension, or of the only one.
subroutine place(view, bytes, first, next, within)
  type(weft_view), intent(inout) :: view
  integer, intent(in) :: bytes
  type(c_ptr), intent(in) :: first, next(:)
  type(c_ptr), intent(in), optional :: within
  integer :: i
  view%array = first
  if (present(within)) view%array = within
  view%offset = (transfer(first, 0_c_intptr_t) - transfer(view%array, 0_c_intptr_t)) / bytes
  do i = 1, size(next)
    view%stride(i) = (transfer(next(i), 0_c_intptr_t) - transfer(first, 0_c_intptr_t)) / bytes
  end do
end subroutine"""


def view_of(element: str, rank: int) -> list[str]:
    """The pointer makes the compiler demand a target, and so refuse most copies. Where it copies or
    misplaces a component such as d%v all the same, its two ways to the last element disagree."""

    def address(array: str, index: Callable[[int], str]) -> str:
        return f"c_loc({array}({','.join(index(dim + 1) for dim in range(rank))}))"

    def second(along: int) -> str:
        return address("b", lambda dim: f"n({dim})" if dim == along else "1")

    def last(array: str) -> str:
        return address(array, lambda dim: f"ubound({array},{dim})")

    seconds = ", ".join(second(dim + 1) for dim in range(rank))
    return [
        f"type(weft_view) function view_{element}_{rank}(a, within) result(view)",
        f"  {ELEMENTS[element]}, intent(in), pointer :: a({','.join(':' * rank)})",
        "  type(c_ptr), intent(in), optional :: within",
        f"  view = weft_view(type=WEFT_{element}, dims={rank})",
        f"  view%extent(1:{rank}) = shape(a, c_int64_t)",
        f"  if (all(view%extent(1:{rank}) > 0)) call locate(a, {last('a')})",
        "contains",
        "  subroutine locate(b, last)",
        f"    {ELEMENTS[element]}, intent(in), target :: b({','.join(':' * rank)})",
        "    type(c_ptr), intent(in) :: last",
        f"    integer(c_int64_t) :: n({rank})",
        f"    n = min(view%extent(1:{rank}), 2_c_int64_t)",
        f"    call place(view, {int(element[1:]) // 8}, {second(0)}, [{seconds}], within)",
        f"    if (.not. c_associated(last, {last('b')})) view%dims = -1",
        "  end subroutine",
        "end function",
        "",
    ]


def sections_module() -> str:
    cases = [(element, rank) for element in ELEMENTS for rank in range(1, 7)]
    head = ["use, intrinsic :: iso_c_binding", "use weft_api", "implicit none", "private"]
    head += ["public :: weft_view_of", ""]
    names = ", ".join(f"view_{element}_{rank}" for element, rank in cases)
    head += ["interface weft_view_of", f"  module procedure {names}", "end interface", ""]
    procedures = [line for case in cases for line in view_of(*case)] + DESCRIBE.split("\n")
    return module("weft_sections", "Views of array sections, without copies.", head, procedures)
