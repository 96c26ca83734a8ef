! Weft from Fortran. It has the names of the C headers, which are its reference; docs/fortran.md
! says what differs. It needs no module of MPI, and no preprocessor.
module weft
  use weft_api
  use weft_arrays
  use weft_checks, only: refused, text
  use weft_exchanges
  use weft_grids
  use weft_products
  use weft_sections
  use weft_stencils
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_funloc, c_int, &
      c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private :: c_char, c_double, c_f_pointer, c_funloc, c_int, &
      c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr
  private :: error_unit, MPI_Comm, add_node, array_in, refused, text
  private :: create_for_handle, create_for_f08, set_stream_by_number
  private :: add_kernel_procedure, add_host_procedure
  private :: matrix_of_views, set_values_of_view, multiply_views, solve_views, gemm_on_views
  private :: solve_columns
  private :: array_now, set_table_of_view, spmm_on_views, move_views, multiply_in_order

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

  interface weft_graph_add_kernel
    module procedure add_kernel_procedure
  end interface

  interface weft_graph_add_host
    module procedure add_host_procedure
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

  integer(c_int) function weft_history_write(path, residuals, count, tolerance) result(status)
    character(*), intent(in) :: path
    real(c_double), intent(in) :: residuals(:), tolerance
    integer(c_int64_t), intent(in) :: count
    logical :: fits
    fits = count <= size(residuals, kind=c_int64_t)
    if (.not. fits) fits = refused("residuals has " // text(size(residuals)) // &
        " elements, and needs " // text(count))
    status = c_weft_history_write(trim(path) // c_null_char, residuals, &
        merge(count, -1_c_int64_t, fits), tolerance)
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
