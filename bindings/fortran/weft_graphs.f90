! A graph's callbacks as Fortran procedures, and its fields with Fortran's lists.
module weft_graphs
  use weft_api
  use weft_checks, only: reaches
  use, intrinsic :: iso_c_binding, only: c_char, c_f_pointer, c_funloc, c_int, &
      c_int64_t, c_loc, c_null_char, c_ptr
  implicit none
  private
  public :: weft_node_fn, weft_graph_add_kernel, weft_graph_add_host, weft_graph_add_box_kernel
  public :: weft_graph_add_mesh_kernel, weft_graph_add_fields, weft_graph_add_mesh_fields
  public :: weft_graph_get_solve_result, weft_read_array, weft_written_array

  abstract interface
    ! Returns 0, or any code of failure.
    integer(c_int) function weft_node_fn(call) bind(C)
      import
      type(weft_call), intent(in) :: call
    end function
  end interface

  ! A node, with the name and the views that it points to.
  type :: draft
    type(weft_node) :: node
    type(weft_view), allocatable :: views(:)
    character(kind=c_char), allocatable :: letters(:)
  end type

  interface weft_graph_add_kernel
    module procedure add_kernel_procedure
  end interface

  interface weft_graph_add_host
    module procedure add_host_procedure
  end interface

contains

  subroutine describe(d, name, run, reads, writes, user, flags)
    type(draft), intent(inout), target :: d
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(in), optional :: flags
    allocate (d%letters(len_trim(name) + 1))
    d%letters(:) = transfer(trim(name) // c_null_char, d%letters)
    d%node%name = c_loc(d%letters)
    d%node%run = c_funloc(run)
    if (present(user)) d%node%user = user
    if (present(flags)) d%node%flags = flags
    if (present(reads)) d%node%read_count = size(reads)
    if (present(writes)) d%node%write_count = size(writes)
    allocate (d%views(d%node%read_count + d%node%write_count + 1))
    if (present(reads)) d%views(1:size(reads)) = reads
    if (present(writes)) d%views(d%node%read_count + 1:size(d%views) - 1) = writes
    d%node%reads = c_loc(d%views(1))
    d%node%writes = c_loc(d%views(d%node%read_count + 1))
  end subroutine

  integer(c_int) function add_kernel_procedure(graph, name, run, reads, writes, user, flags, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(in), optional :: flags
    integer(c_int), intent(inout), optional :: node
    type(draft), target :: d
    call describe(d, name, run, reads, writes, user, flags)
    add_kernel_procedure = c_weft_graph_add_kernel(graph, d%node, node)
  end function

  integer(c_int) function add_host_procedure(graph, name, run, reads, writes, user, node)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(inout), optional :: node
    type(draft), target :: d
    call describe(d, name, run, reads, writes, user)
    add_host_procedure = c_weft_graph_add_host(graph, d%node, node)
  end function

  ! The box is from `first` to `last`, where the first owned point is 1. The library refuses the
  ! node if a list is short.
  integer(c_int) function weft_graph_add_box_kernel(graph, name, run, reads, writes, reach, first, &
      last, user, flags, node) result(status)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    integer(c_int), intent(in), optional, contiguous :: reach(:)
    integer, intent(in), optional :: first(:), last(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(in), optional :: flags
    integer(c_int), intent(inout), optional :: node
    integer(c_int64_t), allocatable :: offset(:), extent(:)
    type(draft), target :: d
    call describe(d, name, run, reads, writes, user, flags)
    if (present(reach)) then
      if (.not. reaches("reach", size(reach), d%node%read_count)) d%node%read_count = -1
    end if
    if (present(first)) offset = int([first - 1, 0, 0, 0], c_int64_t)
    if (present(last)) extent = int([last, -1, -1, -1], c_int64_t)
    if (present(first) .and. present(last)) extent(:3) = extent(:3) - offset(:3)
    status = c_weft_graph_add_box_kernel(graph, d%node, reach, offset, extent, node)
  end function

  integer(c_int) function weft_graph_add_mesh_kernel(graph, name, run, reads, writes, points, &
      neighbours, user, flags, node) result(status)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    procedure(weft_node_fn) :: run
    type(weft_view), intent(in), optional :: reads(:), writes(:)
    integer, intent(in) :: points
    type(weft_view), intent(in), optional, contiguous :: neighbours(:)
    type(c_ptr), intent(in), optional :: user
    integer(c_int), intent(in), optional :: flags
    integer(c_int), intent(inout), optional :: node
    type(draft), target :: d
    call describe(d, name, run, reads, writes, user, flags)
    if (present(neighbours)) then
      if (.not. reaches("neighbours", size(neighbours), d%node%read_count)) d%node%read_count = -1
    end if
    status = c_weft_graph_add_mesh_kernel(graph, d%node, neighbours, int(points, c_int64_t), node)
  end function

  integer(c_int) function weft_graph_add_fields(graph, halo, fields)
    type(weft_graph), intent(in) :: graph
    type(weft_halo), intent(in) :: halo
    type(weft_view), intent(in) :: fields(:)
    weft_graph_add_fields = c_weft_graph_add_fields(graph, halo, fields, size(fields))
  end function

  integer(c_int) function weft_graph_add_mesh_fields(graph, ghosts, fields)
    type(weft_graph), intent(in) :: graph
    type(weft_ghosts), intent(in) :: ghosts
    type(weft_view), intent(in) :: fields(:)
    weft_graph_add_mesh_fields = c_weft_graph_add_mesh_fields(graph, ghosts, fields, size(fields))
  end function

  integer(c_int) function weft_graph_get_solve_result(graph, node, result) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int), intent(in) :: node
    type(weft_solve_result), intent(out) :: result
    status = c_weft_graph_get_solve_result(graph, node, result)
    if (status == WEFT_OK) result%row = result%row + 1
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


