! Sparse and dense products and solves, on views of the caller's arrays.
module weft_products
  use, intrinsic :: iso_c_binding
  use weft_api
  use weft_checks
  implicit none
  private
  public :: matrix_of_views, set_values_of_view, multiply_views, solve_views, gemm_on_views
  public :: weft_solve, weft_graph_add_multiply, weft_graph_add_gemm, spmm_on_views, move_views
  public :: weft_solver_create, weft_solve_several, solve_columns
  public :: multiply_in_order

  interface weft_solve
    module procedure solve_addresses
  end interface

  interface weft_solve_several
    module procedure solve_several_addresses
  end interface

  ! Addresses come last, which gfortran 12 tries first. It takes the result of a c_loc that came
  ! through another module for any type.
  interface weft_graph_add_multiply
    module procedure add_product_of_views, add_product_of_addresses
  end interface

  interface weft_graph_add_gemm
    module procedure add_gemm_of_views, add_gemm_of_addresses
  end interface

contains

  ! The last start is fetched, since it may be on a GPU. The library refuses starts that are null.
  integer(c_int64_t) function entries_of(ctx, row_start) result(entries)
    type(weft_context), intent(in) :: ctx
    integer(c_int32_t), intent(in), target :: row_start(:)
    integer(c_int32_t), target :: last
    entries = 0
    if (size(row_start) < 2) return
    if (weft_copy(ctx, c_loc(last), c_loc(row_start(size(row_start))), 4_c_size_t) == WEFT_OK) &
        entries = last - 1_c_int64_t
  end function

  ! This rank's rows, of a matrix with `cols` columns.
  integer(c_int) function matrix_of_views(ctx, cols, row_start, columns, values, options, matrix)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:), columns(:)
    type(weft_view), intent(in) :: values
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    type(weft_csr) :: csr
    type(weft_view) :: indices
    integer(c_int64_t) :: entries
    csr = weft_csr(rows=size(row_start) - 1, cols=cols, value_type=values%type)
    entries = entries_of(ctx, row_start)
    indices = dense_view(WEFT_I32, shape(columns, c_int64_t), .true.)
    if (size(row_start) > 0) csr%row_start = c_loc(row_start)
    if (size(columns) > 0) indices%array = c_loc(columns)
    csr%columns = vector(indices, "columns", WEFT_I32, entries)
    csr%values = vector(values, "values", values%type, entries)
    matrix_of_views = weft_matrix_from_csr(ctx, csr, options, matrix)
  end function

  ! A handle that has no info needs nothing, and the call itself then says what is wrong.
  type(weft_matrix_info) function info_of(matrix) result(info)
    type(weft_matrix), intent(in) :: matrix
    info = weft_matrix_info()
    if (weft_matrix_get_info(matrix, info) /= WEFT_OK) info = weft_matrix_info()
  end function

  integer(c_int) function set_values_of_view(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    type(weft_view), intent(in) :: values
    type(weft_matrix_info) :: info
    info = info_of(matrix)
    status = weft_matrix_set_values(matrix, &
        vector(values, "values", info%value_type, info%given_values))
  end function

  integer(c_int) function move_views(partition, given, moved, is_forward) result(status)
    type(weft_row_partition), intent(in) :: partition
    type(weft_view), intent(in) :: given, moved
    logical, intent(in) :: is_forward
    type(weft_row_partition_info) :: info
    type(c_ptr) :: at(2)
    info = weft_row_partition_info()
    if (weft_row_partition_get_info(partition, info) /= WEFT_OK) info = weft_row_partition_info()
    at(1) = vector(given, "given", info%value_type, info%given_rows)
    at(2) = vector(moved, "moved", info%value_type, info%local_rows)
    if (is_forward) then
      status = weft_row_partition_forward(partition, at(1), at(2))
    else
      status = weft_row_partition_backward(partition, at(2), at(1))
    end if
  end function

  function operands(matrix, x, y)
    type(weft_matrix), intent(in) :: matrix
    type(weft_view), intent(in) :: x, y
    type(c_ptr) :: operands(2)
    type(weft_matrix_info) :: info
    info = info_of(matrix)
    operands(1) = vector(x, "x", info%value_type, info%local_cols)
    operands(2) = vector(y, "y", info%value_type, info%local_rows)
  end function

  integer(c_int) function multiply_views(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_double), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: x, y
    type(c_ptr) :: at(2)
    at = operands(matrix, x, y)
    status = weft_matrix_multiply_complex(matrix, real(alpha), aimag(alpha), at(1), real(beta), &
        aimag(beta), at(2))
  end function

  ! Its callers take only real scalars.
  integer(c_int) function multiply_in_order(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_double), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: x, y
    type(c_ptr) :: at(2)
    at = operands(matrix, x, y)
    status = weft_matrix_multiply_ordered(matrix, real(alpha), at(1), real(beta), at(2))
  end function

  ! The first extent is the leading dimension, so it may have room to spare.
  type(c_ptr) function several(view, name, info, rows)
    type(weft_view), intent(in) :: view
    character(*), intent(in) :: name
    type(weft_spmm_info), intent(in) :: info
    integer(c_int64_t), intent(in) :: rows
    integer(c_int64_t) :: needed(2)
    needed = [rows, int(info%vectors, c_int64_t)]
    if (info%order == WEFT_ORDER_C) needed = needed(2:1:-1)
    several = spanning(view, name, info%value_type, product(needed))
    if (.not. c_associated(several) .or. product(needed) == 0) return
    if (view%dims == 2 .and. view%type == info%value_type .and. view%extent(1) >= needed(1) .and. &
        (view%extent(2) >= needed(2) .or. view%extent(2) < 0)) return
    if (.not. refused(shaped(name, view) // ", and must be at least " // text(needed) // &
        " in the matrix's type")) several = c_null_ptr
  end function

  integer(c_int) function spmm_on_views(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    complex(c_double), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: x, y
    type(weft_spmm_info) :: info
    type(c_ptr) :: at(2)
    if (weft_spmm_get_info(plan, info) /= WEFT_OK) info = weft_spmm_info()
    at(1) = several(x, "x", info, info%local_cols)
    at(2) = several(y, "y", info, info%local_rows)
    status = weft_spmm_run_complex(plan, real(alpha), aimag(alpha), at(1), x%extent(1), &
        real(beta), aimag(beta), at(2), y%extent(1))
  end function

  integer(c_int) function add_product_of_addresses(graph, name, matrix, alpha, x, beta, y, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_matrix), intent(in) :: matrix
    type(c_ptr), intent(in) :: alpha, x, beta, y
    integer(c_int), intent(inout), optional :: node
    add_product_of_addresses = c_weft_graph_add_multiply(graph, trim(name) // c_null_char, matrix, &
        alpha, x, beta, y, node)
  end function

  integer(c_int) function add_product_of_views(graph, name, matrix, alpha, x, beta, y, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_matrix), intent(in) :: matrix
    type(c_ptr), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: x, y
    integer(c_int), intent(inout), optional :: node
    type(c_ptr) :: at(2)
    at = operands(matrix, x, y)
    add_product_of_views = add_product_of_addresses(graph, name, matrix, alpha, at(1), beta, &
        at(2), node)
  end function

  ! Whether an array is a list or a table without gaps. A list is one row of a table.
  logical function is_table(a, name, extents, address)
    real(c_double), intent(in), target :: a(..)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(out) :: extents(2)
    type(c_ptr), intent(out) :: address
    type(weft_view) :: view
    view = dense_view(WEFT_F64, shape(a, c_int64_t), is_contiguous(a))
    extents = 1
    address = c_null_ptr
    is_table = (view%dims == 1 .or. view%dims == 2) .and. all(view%extent >= 0)
    if (.not. is_table) then
      is_table = refused(name // " must have one or two dimensions, of known extents")
    else if (has_gaps(view)) then
      is_table = refused(name // " is a section with gaps, and must be contiguous")
    else
      extents(1:view%dims) = view%extent(1:view%dims)
      if (all(extents > 0)) address = c_loc(a)
    end if
  end function

  logical function takes_coordinates(options, coordinates) result(fits)
    type(weft_solver_options), intent(inout) :: options
    real(c_double), intent(in), target :: coordinates(..)
    integer(c_int64_t) :: extents(2)
    fits = is_table(coordinates, "coordinates", extents, options%coordinates)
    if (rank(coordinates) == 1) extents = extents(2:1:-1)
    if (fits .and. (extents(1) < 1 .or. extents(1) > 3)) fits = refused("coordinates has shape " &
        // text(extents) // ", and must be (dimensions, nodes), with 1 to 3 dimensions")
    options%dimensions = int(extents(1), c_int)
    options%nodes = extents(2)
  end function

  logical function takes_near_null(options, near_null, rows) result(fits)
    type(weft_solver_options), intent(inout) :: options
    real(c_double), intent(in), target :: near_null(..)
    integer(c_int64_t), intent(in) :: rows
    integer(c_int64_t) :: extents(2)
    fits = is_table(near_null, "near_null", extents, options%near_null)
    if (fits .and. (extents(1) /= rows .or. extents(2) < 1)) fits = refused("near_null has shape " &
        // text(extents) // ", and must be (" // text(rows) // ", vectors)")
    options%near_null_count = int(extents(2), c_int)
  end function

  logical function takes_fields(options, fields, rows) result(fits)
    type(weft_solver_options), intent(inout) :: options
    integer(c_int32_t), intent(in), target :: fields(:)
    integer(c_int64_t), intent(in) :: rows
    fits = size(fields) == rows .and. is_contiguous(fields)
    if (.not. fits) fits = refused("fields must be contiguous, with " // text(rows) // " elements")
    if (fits .and. rows > 0) options%fields = c_loc(fields)
  end function

  ! One vector, or a column for each. They have the matrix's type, so they come as a view.
  logical function takes_null_space(options, null_space, info) result(fits)
    type(weft_solver_options), intent(inout) :: options
    type(weft_view), intent(in) :: null_space
    type(weft_matrix_info), intent(in) :: info
    options%null_space_count = merge(null_space%extent(2), 1_c_int64_t, null_space%dims == 2)
    options%null_space = columns(null_space, "null_space", info%value_type, info%local_rows, &
        options%null_space_count)
    fits = c_associated(options%null_space) .or. info%local_rows == 0
  end function

  integer(c_int) function weft_solver_create(matrix, options, solver, coordinates, near_null, &
      fields, null_space)
    type(weft_matrix), intent(in) :: matrix
    type(weft_solver_options), intent(in), optional :: options
    type(weft_solver), intent(inout) :: solver
    real(c_double), intent(in), optional, target :: coordinates(..), near_null(..)
    integer(c_int32_t), intent(in), optional, target :: fields(:)
    type(weft_view), intent(in), optional :: null_space
    type(weft_solver_options) :: whole
    type(weft_matrix_info) :: info
    logical :: fits
    whole = weft_solver_options()
    if (present(options)) whole = options
    info = info_of(matrix)
    fits = .true.
    if (present(coordinates)) fits = takes_coordinates(whole, coordinates)
    if (present(near_null) .and. fits) fits = takes_near_null(whole, near_null, info%local_rows)
    if (present(fields) .and. fits) fits = takes_fields(whole, fields, info%local_rows)
    if (present(null_space) .and. fits) fits = takes_null_space(whole, null_space, info)
    if (.not. fits) whole%size = 0
    weft_solver_create = c_weft_solver_create(matrix, whole, solver)
  end function

  ! Columns without gaps between them.
  type(c_ptr) function columns(view, name, type, rows, count)
    type(weft_view), intent(in) :: view
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: rows, count
    columns = spanning(view, name, type, rows * count)
    if (.not. c_associated(columns) .or. (view%dims == 1 .and. count == 1)) return
    if (view%dims == 2 .and. view%type == type .and. all(view%extent(1:2) == [rows, count])) return
    if (.not. refused(shaped(name, view) // ", and must be " // text([rows, count]) // &
        " in the matrix's type")) columns = c_null_ptr
  end function

  integer(c_int) function solve_several_addresses(solver, count, order, b, x, options, results) &
      result(status)
    type(weft_solver), intent(in) :: solver
    integer(c_int), intent(in) :: count, order
    type(c_ptr), intent(in) :: b, x
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    type(weft_solve_result) :: ended(max(count, 0))
    logical :: fits
    ended%row = -1
    fits = .true.
    if (present(results)) then
      if (size(results) < count) fits = refused("results must have one for each of b's " // &
          text(int(count, c_int64_t)) // " columns")
    end if
    status = c_weft_solve_several(solver, merge(count, -1, fits), order, b, x, options, ended)
    ended%row = ended%row + 1
    if (present(results) .and. fits) results(:size(ended)) = ended
  end function

  integer(c_int) function solve_columns(solver, b, x, options, results) result(status)
    type(weft_solver), intent(in) :: solver
    type(weft_view), intent(in) :: b, x
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    type(weft_solver_info) :: info
    type(c_ptr) :: at(2)
    integer(c_int64_t) :: count
    if (weft_solver_get_info(solver, info) /= WEFT_OK) info = weft_solver_info()
    count = merge(b%extent(2), 1_c_int64_t, b%dims == 2)
    at(1) = columns(b, "b", info%value_type, info%local_rows, count)
    at(2) = columns(x, "x", info%value_type, info%local_rows, count)
    status = solve_several_addresses(solver, int(count, c_int), WEFT_ORDER_FORTRAN, at(1), at(2), &
        options, results)
  end function

  integer(c_int) function solve_addresses(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    type(c_ptr), intent(in) :: b, x
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    type(weft_solve_result) :: ended
    ended%row = -1
    status = c_weft_solve(solver, b, x, options, ended)
    ended%row = ended%row + 1
    if (present(result)) result = ended
  end function

  integer(c_int) function solve_views(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    type(weft_view), intent(in) :: b, x
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    type(weft_solver_info) :: info
    type(c_ptr) :: at(2)
    if (weft_solver_get_info(solver, info) /= WEFT_OK) info = weft_solver_info()
    at(1) = vector(b, "b", info%value_type, info%local_rows)
    at(2) = vector(x, "x", info%value_type, info%local_rows)
    status = solve_addresses(solver, at(1), at(2), options, result)
  end function

  ! An array of several dimensions must have the plan's leading one.
  function factors(gemm, views)
    type(weft_gemm), intent(in) :: gemm
    type(weft_view), intent(in) :: views(3)
    type(c_ptr) :: factors(3)
    character, parameter :: names(3) = ["a", "b", "c"]
    type(weft_gemm_info) :: info
    integer :: i
    if (weft_gemm_get_info(gemm, info) /= WEFT_OK) info = weft_gemm_info()
    if (info%elements(3) == 0) info = weft_gemm_info() ! an empty product reads nothing
    do i = 1, 3
      factors(i) = spanning(views(i), names(i), info%types(i), info%elements(i))
      if (views(i)%dims < 2 .or. any(info%leading(i) == [0_c_int64_t, views(i)%extent(1)])) cycle
      if (.not. refused(shaped(names(i), views(i)) // ", but the plan's leading dimension is " // &
          text(info%leading(i)))) factors(i) = c_null_ptr
    end do
  end function

  integer(c_int) function gemm_on_views(gemm, alpha, a, b, beta, c) result(status)
    type(weft_gemm), intent(in) :: gemm
    real(c_double), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: a, b, c
    type(c_ptr) :: at(3)
    at = factors(gemm, [a, b, c])
    status = weft_gemm_run(gemm, alpha, at(1), at(2), beta, at(3))
  end function

  integer(c_int) function add_gemm_of_addresses(graph, name, gemm, alpha, a, b, beta, c, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_gemm), intent(in) :: gemm
    type(c_ptr), intent(in) :: alpha, a, b, beta, c
    integer(c_int), intent(inout), optional :: node
    add_gemm_of_addresses = c_weft_graph_add_gemm(graph, trim(name) // c_null_char, gemm, alpha, &
        a, b, beta, c, node)
  end function

  integer(c_int) function add_gemm_of_views(graph, name, gemm, alpha, a, b, beta, c, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_gemm), intent(in) :: gemm
    type(c_ptr), intent(in) :: alpha, beta
    type(weft_view), intent(in) :: a, b, c
    integer(c_int), intent(inout), optional :: node
    type(c_ptr) :: at(3)
    at = factors(gemm, [a, b, c])
    add_gemm_of_views = add_gemm_of_addresses(graph, name, gemm, alpha, at(1), at(2), beta, at(3), &
        node)
  end function
end module

