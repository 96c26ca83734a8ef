! Weft from Fortran. It has the names of the C headers, which are its reference; docs/fortran.md
! says what differs. It needs no module of MPI, and no preprocessor.
module weft
  use weft_api
  use weft_sections
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_float, &
      c_funloc, c_int, c_int32_t, c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private :: c_associated, c_char, c_double, c_f_pointer, c_float, &
      c_funloc, c_int, c_int32_t, c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr
  private :: error_unit, MPI_Comm, add_node, array_in, points_of
  private :: create_for_handle, create_for_f08, set_stream_by_number
  private :: matrix_f64, matrix_f32, matrix_from_arrays, set_values_f64, set_values_f32
  private :: multiply_f64, multiply_f32, solve_addresses, solve_f64, solve_f32
  private :: add_kernel_procedure, add_host_procedure, copy_neighbours, copy_numbers

  ! Interoperable types that are declared alike are one type, so this is mpi_f08's.
  type, bind(C) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  abstract interface
    ! Returns 0, or any code of failure.
    integer(c_int) function weft_node_fn(call) bind(C)
      import
      type(weft_call), intent(in) :: call
    end function
  end interface

  interface weft_context_create_mpi
    module procedure create_for_handle, create_for_f08
  end interface

  interface weft_context_set_stream
    module procedure set_stream_by_number
  end interface

  interface weft_matrix_from_csr
    module procedure matrix_f64, matrix_f32
  end interface

  interface weft_matrix_set_values
    module procedure set_values_f64, set_values_f32
  end interface

  interface weft_matrix_multiply
    module procedure multiply_f64, multiply_f32
  end interface

  interface weft_solve
    module procedure solve_addresses, solve_f64, solve_f32
  end interface

  interface weft_graph_add_kernel
    module procedure add_kernel_procedure
  end interface

  interface weft_graph_add_host
    module procedure add_host_procedure
  end interface

  ! Copies of a grid's tables, as (slot, point).
  interface weft_grid_get_table
    module procedure copy_neighbours, copy_numbers
  end interface

contains

  ! Ends the program with the library's sentence, unless all is well.
  subroutine weft_check(status)
    integer(c_int), intent(in) :: status
    if (status == WEFT_OK) return
    write (error_unit, "(2a)") "weft: ", weft_last_error()
    error stop 1
  end subroutine

  integer(c_int) function create_for_handle(comm, options, ctx) result(status)
    integer, intent(in) :: comm
    type(weft_context_options), intent(in), optional :: options
    type(weft_context), intent(out) :: ctx
    status = weft_context_create_fortran(int(comm, c_int), options, ctx)
  end function

  integer(c_int) function create_for_f08(comm, options, ctx) result(status)
    type(MPI_Comm), intent(in) :: comm
    type(weft_context_options), intent(in), optional :: options
    type(weft_context), intent(out) :: ctx
    status = weft_context_create_fortran(comm%MPI_VAL, options, ctx)
  end function

  ! NVIDIA's acc_get_cuda_stream gives an integer.
  integer(c_int) function set_stream_by_number(ctx, stream) result(status)
    type(weft_context), intent(in) :: ctx
    integer(c_intptr_t), intent(in) :: stream
    status = weft_context_set_stream(ctx, transfer(stream, c_null_ptr))
  end function

  ! For whole_dims, with the dimensions counted from 1.
  pure integer(c_int64_t) function weft_dim(dimension)
    integer, intent(in) :: dimension
    weft_dim = ishft(1_c_int64_t, dimension - 1)
  end function

  ! For the sources of weft_stencil_compose, counted from 1.
  pure integer(c_int) function weft_output(number)
    integer, intent(in) :: number
    weft_output = number - 1
  end function

  pure integer(c_int) function weft_input(number)
    integer, intent(in) :: number
    weft_input = -number
  end function

  integer(c_int) function weft_view_part(whole, first, extent, part) result(status)
    type(weft_view), intent(in) :: whole
    integer, intent(in) :: first(whole%dims), extent(whole%dims)
    type(weft_view), intent(out) :: part
    status = c_weft_view_part(whole, int(first - 1, c_int64_t), int(extent, c_int64_t), part)
  end function

  ! This rank's rows, of a matrix with `cols` columns.
  integer(c_int) function matrix_f64(ctx, cols, row_start, columns, values, options, matrix)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    real(c_double), intent(in), target :: values(*)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    matrix_f64 = matrix_from_arrays(ctx, weft_csr(rows=size(row_start) - 1, cols=cols, &
        values=c_loc(values), value_type=WEFT_F64), row_start, columns, options, matrix)
  end function

  integer(c_int) function matrix_f32(ctx, cols, row_start, columns, values, options, matrix)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    real(c_float), intent(in), target :: values(*)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    matrix_f32 = matrix_from_arrays(ctx, weft_csr(rows=size(row_start) - 1, cols=cols, &
        values=c_loc(values), value_type=WEFT_F32), row_start, columns, options, matrix)
  end function

  integer(c_int) function matrix_from_arrays(ctx, draft, row_start, columns, options, matrix)
    type(weft_context), intent(in) :: ctx
    type(weft_csr), intent(in) :: draft
    integer(c_int32_t), intent(in), target :: row_start(*), columns(*)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    type(weft_csr) :: csr
    csr = draft
    csr%row_start = c_loc(row_start)
    csr%columns = c_loc(columns)
    matrix_from_arrays = weft_matrix_from_csr(ctx, csr, options, matrix)
  end function

  integer(c_int) function set_values_f64(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in), target :: values(*)
    status = weft_matrix_set_values(matrix, c_loc(values))
  end function

  integer(c_int) function set_values_f32(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in), target :: values(*)
    status = weft_matrix_set_values(matrix, c_loc(values))
  end function

  integer(c_int) function multiply_f64(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: alpha, beta
    real(c_double), intent(in), target :: x(*)
    real(c_double), intent(inout), target :: y(*)
    status = weft_matrix_multiply(matrix, alpha, c_loc(x), beta, c_loc(y))
  end function

  integer(c_int) function multiply_f32(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in) :: alpha, beta
    real(c_float), intent(in), target :: x(*)
    real(c_float), intent(inout), target :: y(*)
    status = weft_matrix_multiply(matrix, real(alpha, c_double), c_loc(x), real(beta, c_double), &
        c_loc(y))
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

  integer(c_int) function solve_f64(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_double), intent(in), target :: b(*)
    real(c_double), intent(inout), target :: x(*)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    status = solve_addresses(solver, c_loc(b), c_loc(x), options, result)
  end function

  integer(c_int) function solve_f32(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_float), intent(in), target :: b(*)
    real(c_float), intent(inout), target :: x(*)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    status = solve_addresses(solver, c_loc(b), c_loc(x), options, result)
  end function

  ! options%first and options%end are the first and the last point, counted from 1.
  integer(c_int) function weft_stencil_plan_create(stencil, options, plan) result(status)
    type(weft_stencil), intent(in) :: stencil
    type(weft_stencil_options), intent(in), optional :: options
    type(weft_stencil_plan), intent(out) :: plan
    type(weft_stencil_options) :: from_zero
    if (present(options)) from_zero = options
    from_zero%first = from_zero%first - 1
    status = c_weft_stencil_plan_create(stencil, from_zero, plan)
  end function

  ! A missing neighbour is 0, and one that is not on this rank is negative.
  integer(c_int) function copy_neighbours(grid, name, neighbours) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    integer(c_int32_t), allocatable, intent(out) :: neighbours(:, :)
    real(c_double), allocatable :: numbers(:, :)
    status = copy_numbers(grid, name, numbers)
    if (status == WEFT_OK) neighbours = int(numbers, c_int32_t)
  end function

  integer(c_int) function copy_numbers(grid, name, numbers) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    real(c_double), allocatable, intent(out) :: numbers(:, :)
    real(c_double), pointer :: reals(:, :)
    integer(c_int32_t), pointer :: integers(:, :)
    type(weft_table) :: table
    type(weft_grid_info) :: info
    status = weft_grid_get_table(grid, name, table)
    if (status == WEFT_OK) status = weft_grid_get_info(grid, info)
    if (status /= WEFT_OK) return
    allocate (numbers(table%point_stride, info%points(points_of(name))))
    if (size(numbers) == 0) return
    if (table%type == WEFT_I32) then
      call c_f_pointer(table%entries, integers, shape(numbers))
      numbers = integers + 1
    else
      call c_f_pointer(table%entries, reals, shape(numbers))
      numbers = reals
    end if
  end function

  pure integer(c_int) function points_of(name)
    integer(c_int), intent(in) :: name
    select case (name)
    case (WEFT_V2E, WEFT_RBF_COEFF_1, WEFT_RBF_COEFF_2, WEFT_DUAL_AREA, WEFT_EDGE_ORIENTATION, &
        WEFT_VERTEX_COORDINATES)
      points_of = WEFT_VERTICES
    case (WEFT_C2E, WEFT_C2V, WEFT_CELL_AREA, WEFT_ORIENTATION_OF_NORMAL, WEFT_CELL_COORDINATES)
      points_of = WEFT_CELLS
    case default
      points_of = WEFT_EDGES
    end select
  end function

  ! Of this rank's points. Where the grid was given none, there are none.
  integer(c_int) function weft_grid_get_global_indices(grid, points, indices) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: points
    integer(c_int64_t), allocatable, intent(out) :: indices(:)
    integer(c_int64_t), pointer :: from_zero(:)
    type(weft_grid_info) :: info
    allocate (indices(0))
    status = weft_grid_get_info(grid, info)
    if (status /= WEFT_OK .or. .not. c_associated(info%global_indices(points))) return
    call c_f_pointer(info%global_indices(points), from_zero, [info%points(points)])
    indices = from_zero + 1
  end function

  integer(c_int) function add_kernel_procedure(graph, name, run, reads, writes, user, flags, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(in), optional :: flags
    integer(c_int), intent(inout), optional :: node
    type(weft_node) :: draft
    draft%run = c_funloc(run)
    if (present(user)) draft%user = user
    if (present(flags)) draft%flags = flags
    add_kernel_procedure = add_node(graph, .false., draft, name, reads, writes, node)
  end function

  integer(c_int) function add_host_procedure(graph, name, run, reads, writes, user, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(inout), optional :: node
    type(weft_node) :: draft
    draft%run = c_funloc(run)
    if (present(user)) draft%user = user
    add_host_procedure = add_node(graph, .true., draft, name, reads, writes, node)
  end function

  integer(c_int) function add_node(graph, is_host, draft, name, reads, writes, node) result(status)
    type(weft_graph), intent(in) :: graph
    logical, intent(in) :: is_host
    type(weft_node), intent(inout) :: draft
    character(*), intent(in) :: name
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    integer(c_int), intent(inout), optional :: node
    type(weft_view), allocatable, target :: views(:)
    character(kind=c_char), target :: letters(len_trim(name) + 1)
    letters = transfer(trim(name) // c_null_char, letters)
    draft%name = c_loc(letters)
    if (present(reads)) draft%read_count = size(reads)
    if (present(writes)) draft%write_count = size(writes)
    allocate (views(draft%read_count + draft%write_count + 1))
    if (present(reads)) views(1:size(reads)) = reads
    if (present(writes)) views(draft%read_count + 1:size(views) - 1) = writes
    draft%reads = c_loc(views(1))
    draft%writes = c_loc(views(draft%read_count + 1))
    if (is_host) then
      status = weft_graph_add_host(graph, draft, node)
    else
      status = weft_graph_add_kernel(graph, draft, node)
    end if
  end function

  ! In a callback: the `array` that its read view `number` has in this step.
  type(c_ptr) function weft_read_array(call, number)
    type(weft_call), intent(in) :: call
    integer, intent(in) :: number
    weft_read_array = array_in(call%reads, number)
  end function

  type(c_ptr) function weft_written_array(call, number)
    type(weft_call), intent(in) :: call
    integer, intent(in) :: number
    weft_written_array = array_in(call%writes, number)
  end function

  type(c_ptr) function array_in(views, number)
    type(c_ptr), intent(in) :: views
    integer, intent(in) :: number
    type(c_ptr), pointer :: addresses(:)
    type(weft_view), pointer :: view
    call c_f_pointer(views, addresses, [number])
    call c_f_pointer(addresses(number), view)
    array_in = view%array
  end function
end module
