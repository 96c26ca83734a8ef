"""Fortran's calls that take arrays, for each type. They only describe those, and pass them on."""

from for_fortran import ELEMENTS, module

DECLARED = ELEMENTS | {"C128": "complex(c_double_complex)", "C64": "complex(c_float_complex)"}
SCALARS = {"F64": "c_double", "F32": "c_float", "C128": "c_double", "C64": "c_float"}

# An array of any rank is never `contiguous` where it may be on a GPU, since gfortran 12 then copies
# every pointer and every dummy of assumed shape.
WHOLE = """\
type(weft_view) function whole_{type}(a) result(view)
  {array}, intent(in), target :: a(..)
  view = dense_view(WEFT_{type}, shape(a, c_int64_t), is_contiguous(a))
  if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
end function
"""

# A vector with gaps goes by way of a copy, which is put back if the call writes it.
COPIES = """\
type(weft_view) function packed_{type}(a, copy) result(view)
  {array}, intent(in), target :: a(..)
  {array}, intent(inout), allocatable, target :: copy(:)
  view = whole_{type}(a)
  if (.not. has_gaps(view)) return
  select rank (a)
  rank (1)
    copy = a
    view = whole_{type}(copy)
  end select
end function

subroutine put_back_{type}(copy, a)
  {array}, intent(in) :: copy(:)
  {array}, intent(inout) :: a(..)
  select rank (a)
  rank (1)
    a = copy
  end select
end subroutine
"""

FROM_CSR = """\
integer(c_int) function {name}(ctx, cols, row_start, columns, values, options, matrix) \
result(status)
  type(weft_context), intent(in) :: ctx
  integer, intent(in) :: cols
  integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
  {array}, intent(in), target :: values(..)
  type(weft_matrix_options), intent(in), optional :: options
  type(weft_matrix), intent(out) :: matrix
  {array}, allocatable, target :: copy(:)
  status = matrix_of_views(ctx, cols, row_start, columns, packed_{type}(values, copy), options, \
matrix)
end function
"""

SET_VALUES = """\
integer(c_int) function {name}(matrix, values) result(status)
  type(weft_matrix), intent(in) :: matrix
  {array}, intent(in), target :: values(..)
  {array}, allocatable, target :: copy(:)
  status = set_values_of_view(matrix, packed_{type}(values, copy))
end function
"""

MULTIPLY = """\
integer(c_int) function {name}(matrix, alpha, x, beta, y) result(status)
  type(weft_matrix), intent(in) :: matrix
  real({scalar}), intent(in) :: alpha, beta
  {array}, intent(in), target :: x(..)
  {array}, intent(inout), target :: y(..)
  {array}, allocatable, target :: x_copy(:), y_copy(:)
  status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_{type}(x, x_copy), \
cmplx(beta, kind=c_double), packed_{type}(y, y_copy))
  if (allocated(y_copy)) call put_back_{type}(y_copy, y)
end function
"""

MULTIPLY_ORDERED = MULTIPLY.replace("multiply_views", "multiply_in_order")

SPMM = """\
integer(c_int) function {name}(plan, alpha, x, beta, y) result(status)
  type(weft_spmm), intent(in) :: plan
  real({scalar}), intent(in) :: alpha, beta
  {array}, intent(in), target :: x(..)
  {array}, intent(inout), target :: y(..)
  status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_{type}(x), \
cmplx(beta, kind=c_double), whole_{type}(y))
end function"""

MOVE = """\
integer(c_int) function {name}(partition, SOURCE, TARGET) result(status)
  type(weft_row_partition), intent(in) :: partition
  {array}, intent(in), target :: SOURCE(..)
  {array}, intent(inout), target :: TARGET(..)
  {array}, allocatable, target :: SOURCE_copy(:), TARGET_copy(:)
  status = move_views(partition, packed_{type}(given, given_copy), \
packed_{type}(moved, moved_copy), FORWARD)
  if (allocated(TARGET_copy)) call put_back_{type}(TARGET_copy, TARGET)
end function
"""

SOLVE = """\
integer(c_int) function {name}(solver, b, x, options, result) result(status)
  type(weft_solver), intent(in) :: solver
  {array}, intent(in), target :: b(..)
  {array}, intent(inout), target :: x(..)
  type(weft_solve_options), intent(in), optional :: options
  type(weft_solve_result), intent(out), optional :: result
  {array}, allocatable, target :: b_copy(:), x_copy(:)
  status = solve_views(solver, packed_{type}(b, b_copy), packed_{type}(x, x_copy), options, result)
  if (allocated(x_copy)) call put_back_{type}(x_copy, x)
end function
"""

SOLVE_SEVERAL = """\
integer(c_int) function {name}(solver, b, x, options, results) result(status)
  type(weft_solver), intent(in) :: solver
  {array}, intent(in), target :: b(..)
  {array}, intent(inout), target :: x(..)
  type(weft_solve_options), intent(in), optional :: options
  type(weft_solve_result), intent(out), optional :: results(:)
  status = solve_columns(solver, whole_{type}(b), whole_{type}(x), options, results)
end function
"""

GEMM = """\
integer(c_int) function {name}(gemm, alpha, a, b, beta, c) result(status)
  type(weft_gemm), intent(in) :: gemm
  real({scalar}), intent(in) :: alpha, beta
  {array}, intent(in), target :: a(..), b(..)
  {array}, intent(inout), target :: c(..)
  status = gemm_on_views(gemm, real(alpha, c_double), whole_{type}(a), whole_{type}(b), \
real(beta, c_double), whole_{type}(c))
end function
"""

APPLY = """\
integer(c_int) function {name}(plan, input, output) result(status)
  type(weft_stencil_plan), intent(in) :: plan
  {array}, target :: input(..)
  {array}, intent(inout), target :: output(..)
  status = weft_stencil_apply(plan, [whole_{type}(input)], [whole_{type}(output)])
end function
"""

SET_TABLE = """\
integer(c_int) function {name}(grid, name, entries) result(status)
  type(weft_grid), intent(in) :: grid
  integer(c_int), intent(in) :: name
  {array}, intent(in), contiguous, target :: entries(..)
  status = set_table_of_view(grid, name, whole_{type}(entries))
end function
"""

SET_BLOCKED_TABLE = """\
integer(c_int) function {name}(grid, name, entries, blocks) result(status)
  type(weft_grid), intent(in) :: grid
  integer(c_int), intent(in) :: name
  {array}, intent(in), contiguous, target :: entries(..), blocks(..)
  status = set_table_of_view(grid, name, whole_{type}(entries), whole_{type}(blocks))
end function
"""

# These keep the addresses, so they take pointers, as weft_view_of does.
SWAP = """\
integer(c_int) function {name}(OWNER, array, other) result(status)
  type(HANDLE), intent(in) :: OWNER
  {array}, intent(in), pointer :: array({colons}), other({colons})
  status = HANDLE_swap(OWNER, weft_view_of(array), weft_view_of(other))
end function
"""

GET_ARRAY = """\
integer(c_int) function {name}(graph, recorded, array) result(status)
  type(weft_graph), intent(in) :: graph
  {array}, intent(in), pointer :: recorded({colons})
  {array}, intent(out), pointer :: array({colons})
  type(c_ptr) :: address
  status = array_now(graph, weft_view_of(recorded), address)
  array => recorded
  if (.not. c_associated(address)) return
  call c_f_pointer(address, array, shape(recorded))
  array({bounds}) => array
end function
"""


def swap(owner: str, handle: str) -> str:
    return SWAP.replace("OWNER", owner).replace("HANDLE", handle)


def with_complex_scalars(text: str) -> str:
    return text.replace("real({scalar})", "complex({scalar})")


def move(source: str, target: str) -> str:
    is_forward = ".true." if source == "given" else ".false."
    return MOVE.replace("SOURCE", source).replace("TARGET", target).replace("FORWARD", is_forward)


ANY_RANK, RANKS = [0], list(range(1, 7))
VALUES, REALS, COMPLEXES = list(SCALARS), ["F64", "F32"], ["C128", "C64"]

# The generic name, its text, and the types and ranks that it takes.
CALLS = [
    ("matrix_from_csr", FROM_CSR, VALUES, ANY_RANK),
    ("matrix_set_values", SET_VALUES, VALUES, ANY_RANK),
    ("matrix_multiply", MULTIPLY, VALUES, ANY_RANK),
    ("matrix_multiply_ordered", MULTIPLY_ORDERED, VALUES, ANY_RANK),
    ("matrix_multiply", with_complex_scalars(MULTIPLY), COMPLEXES, ANY_RANK),
    ("spmm_run", SPMM, VALUES, ANY_RANK),
    ("spmm_run", with_complex_scalars(SPMM), COMPLEXES, ANY_RANK),
    ("row_partition_forward", move("given", "moved"), VALUES, ANY_RANK),
    ("row_partition_backward", move("moved", "given"), VALUES, ANY_RANK),
    ("solve", SOLVE, VALUES, ANY_RANK),
    ("solve_several", SOLVE_SEVERAL, VALUES, ANY_RANK),
    ("gemm_run", GEMM, REALS, ANY_RANK),
    ("stencil_apply", APPLY, REALS, ANY_RANK),
    ("grid_set_table", SET_TABLE, list(ELEMENTS), ANY_RANK),
    ("grid_set_table", SET_BLOCKED_TABLE, ["I32", "I64"], ANY_RANK),
    ("exchange_swap", swap("plan", "weft_exchange"), list(ELEMENTS), RANKS),
    ("graph_swap", swap("graph", "weft_graph"), list(ELEMENTS), RANKS),
    ("graph_get_array", GET_ARRAY, list(ELEMENTS), RANKS),
]


def written(text: str, name: str, element: str, rank: int) -> list[str]:
    return text.format(
        name=name,
        type=element,
        array=DECLARED[element],
        scalar=SCALARS.get(element),
        colons=",".join(":" * rank),
        bounds=", ".join(f"lbound(recorded,{dim + 1}):" for dim in range(rank)),
    ).split("\n")


def arrays_module() -> str:
    used = ["api", "checks", "exchanges", "grids", "products", "sections", "stencils"]
    head = ["use, intrinsic :: iso_c_binding", *(f"use weft_{name}" for name in used)]
    generics: dict[str, list[str]] = {}
    procedures = [line for element in DECLARED for line in written(WHOLE, "", element, 0)]
    procedures += [line for element in VALUES for line in written(COPIES, "", element, 0)]
    for generic, text, elements, ranks in CALLS:
        names = generics.setdefault(f"weft_{generic}", [])
        for element, rank in [(element, rank) for element in elements for rank in ranks]:
            names.append(f"{generic}_{len(names) + 1}")
            procedures += written(text, names[-1], element, rank)
    head += ["implicit none", "private", f"public :: {', '.join(generics)}", ""]
    for generic, names in generics.items():
        head += [f"interface {generic}", f"  module procedure {', '.join(names)}"]
        head += ["end interface", ""]
    return module("weft_arrays", "The calls that take arrays, for each type.", head, procedures)
