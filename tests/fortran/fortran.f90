! The Fortran module, on the device that WEFT_DEVICE names. Device memory gets Fortran pointers,
! which is how an array looks within OpenACC's host_data.
module fortran_tests
  use, intrinsic :: iso_c_binding
  use fortran_harness
  implicit none
  type(weft_context) :: ctx
  integer :: host_calls = 0
contains

  type(c_ptr) function on_device(values)
    real(dp), intent(in), target, contiguous :: values(:)
    call weft_check(weft_malloc(ctx, 8 * size(values, kind=c_size_t), on_device))
    call weft_check(weft_copy(ctx, on_device, c_loc(values), 8 * size(values, kind=c_size_t)))
  end function

  function fetched(memory, count) result(values)
    type(c_ptr), intent(in) :: memory
    integer, intent(in) :: count
    real(dp), target :: values(count)
    call weft_check(weft_copy(ctx, c_loc(values), memory, 8_c_size_t * count))
  end function

  subroutine sections_become_views()
    real(c_float), target :: a(5, 6, 7)
    integer(i8), target :: six(2, 2, 2, 2, 2, 2)
    real(dp), allocatable, target :: shifted(:, :)
    type(weft_view) :: view, part
    view = weft_view_of(a(2:4, 6:1:-2, 3:3))
    call expect(c_associated(view%array, c_loc(a(2, 6, 3))) .and. view%offset == 0, "no copy")
    call expect(all(view%extent(1:3) == [3, 3, 1]) .and. all(view%stride(1:2) == [1, -10]), "shape")
    call expect(view%type == WEFT_F32 .and. view%order == WEFT_ORDER_FORTRAN, "type and order")
    call expect(view%size == c_sizeof(view), "size")
    view = weft_view_of(a(2, :, 3:), within=c_loc(a))
    call expect(c_associated(view%array, c_loc(a)) .and. view%offset == 61, "within")
    call weft_check(weft_view_part(weft_view_of(a), [2, 1, 3], [1, 6, 5], part))
    call expect(part%offset == 61, "a part counts from 1")
    view = weft_view_of(a(3:2, :, 1))
    call expect(view%extent(1) == 0 .and. .not. c_associated(view%array), "empty")
    allocate (shifted(-3:1, 0:1))
    view = weft_view_of(shifted)
    call expect(c_associated(view%array, c_loc(shifted)) .and. view%stride(2) == 5, "lower bounds")
    view = weft_view_of(six)
    call expect(all(view%stride == [1, 2, 4, 8, 16, 32]) .and. view%type == WEFT_I64, "rank 6")
  end subroutine

  ! Compilers differ in this, but none may describe a copy.
  subroutine a_component_is_right_or_refused()
    type wind
      real(dp) :: u = 0, v = 0
    end type
    type(wind), target :: winds(4)
    type(weft_view) :: view
    type(weft_transfer_info) :: needs
    view = weft_view_of(winds%v)
    if (weft_view_get_needs(ctx, view, needs) == WEFT_OK) then
      call expect(c_associated(view%array, c_loc(winds(1)%v)) .and. view%stride(1) == 2, "winds%v")
    else
      call expect(index(weft_last_error(), "component") > 0, "the sentence on components")
    end if
  end subroutine

  subroutine a_row_travels_round_a_ring()
    real(dp), pointer :: field(:, :)
    real(dp) :: expected(4, 3)
    type(c_ptr) :: memory
    type(weft_exchange) :: plan
    integer :: i, before
    before = mod(rank + ranks - 1, ranks)
    expected = reshape([(100 * rank + i, i=1, 12)], [4, 3])
    memory = on_device(reshape(expected, [12]))
    call c_f_pointer(memory, field, [4, 3])
    call weft_check(weft_exchange_create(ctx, plan=plan))
    call weft_check(weft_exchange_add_send(plan, weft_view_of(field(2, :)), mod(rank + 1, ranks), 7))
    call weft_check(weft_exchange_add_receive(plan, weft_view_of(field(4, 3:1:-1)), before, 7))
    call weft_check(weft_exchange_commit(plan))
    call weft_check(weft_exchange_begin(plan))
    call weft_check(weft_exchange_end(plan, WEFT_NO_TIMEOUT))
    expected(4, :) = 100 * before + [10, 6, 2]
    call expect(same(fetched(memory, 12), reshape(expected, [12])), "the ring")
    call weft_exchange_destroy(plan)
    call expect(.not. c_associated(plan%handle), "a cleared handle")
    call weft_free(ctx, memory)
  end subroutine

  subroutine ghosts_count_from_one()
    integer(c_int32_t), target :: wanted(2), field(5, 2)
    type(weft_exchange) :: plan
    integer :: i
    wanted = [3 * ranks, 1]
    field = 0
    field(1:3, 1) = [(3 * rank + i, i=1, 3)]
    field(:, 2) = -field(:, 1)
    call weft_check(weft_exchange_create_ghosts(ctx, weft_ghosts(owned=3, ghosts=2, &
        ghost_indices=c_loc(wanted), whole_dims=weft_dim(2)), [weft_view_of(field)], &
        field_count=1, plan=plan))
    call weft_check(weft_exchange_run(plan))
    call expect(all(field(4:, 1) == wanted) .and. all(field(4:, 2) == -wanted), "the ghosts")
    call weft_exchange_destroy(plan)
  end subroutine

  ! Two rows a rank, of the matrix with `diagonal` between two -1.
  subroutine make_matrix(diagonal, matrix, count)
    real(dp), intent(in) :: diagonal
    type(weft_matrix), intent(out) :: matrix
    integer, intent(out) :: count
    integer :: row_start(3), columns(6), row, column
    real(dp) :: values(6)
    count = 0
    row_start(1) = 1
    do row = 2 * rank + 1, 2 * rank + 2
      do column = max(1, row - 1), min(2 * ranks, row + 1)
        count = count + 1
        columns(count) = column
        values(count) = merge(diagonal, -1.0_dp, column == row)
      end do
      row_start(row - 2 * rank + 1) = count + 1
    end do
    call weft_check(weft_matrix_from_csr(ctx, 2 * ranks, row_start, columns, values, matrix=matrix))
  end subroutine

  subroutine products_and_solves()
    type(weft_matrix) :: matrix
    type(weft_solver) :: solver
    type(weft_solve_result) :: ended
    type(weft_solver_info) :: info
    type(weft_level_info) :: level
    real(dp) :: x(2), y(2), expected(2), solved(2), zeros(6)
    integer :: count
    call make_matrix(4.0_dp, matrix, count)
    x = 2 * rank + [1, 2]
    expected = 2 * x
    if (rank == ranks - 1) expected(2) = expected(2) + x(2) + 1
    call weft_check(weft_matrix_multiply(matrix, 1.0_dp, x, 0.0_dp, y))
    call expect(same(y, expected), "the product")
    call weft_check(weft_solver_create(matrix, weft_solver_options(precond=WEFT_PRECOND_AMG), &
        solver))
    call weft_check(weft_solve(solver, y, solved, weft_solve_options(rtol=1e-14_dp)))
    call weft_check(weft_solver_get_info(solver, info))
    call expect(same(solved, x) .and. info%operator_complexity >= 1, "multigrid")
    call weft_check(weft_solver_get_level(solver, 0, level))
    call expect(level%rows == 2 * ranks .and. level%ranks == ranks, "its finest level")
    call expect(weft_solver_get_level(solver, info%levels, level) == WEFT_ERR_ARGUMENT, "no more")
    call weft_solver_destroy(solver)
    call weft_check(weft_solver_create(matrix, weft_solver_options(precond=WEFT_PRECOND_JACOBI), &
        solver))
    call weft_check(weft_solve(solver, y, solved, weft_solve_options(rtol=1e-12_dp), ended))
    call expect(same(solved, x) .and. ended%row == 0 .and. ended%iterations > 0, "the solve")
    call weft_check(weft_solver_get_info(solver, info))
    call expect(index(weft_text(info%description), "CG with Jacobi") == 1, "a string")
    zeros = 0
    zeros(2) = 1
    call weft_check(weft_matrix_set_values(matrix, zeros(1:count)))
    call expect(weft_solve(solver, y, solved, result=ended) == WEFT_ERR_NOT_CONVERGED, "a failure")
    call expect(weft_reason_name(ended%reason) == "zero-diagonal" .and. ended%row == 1, "its row")
    call expect(index(weft_last_error(), "diagonal") > 0, "its sentence")
    call weft_solver_destroy(solver)
    call weft_matrix_destroy(matrix)
  end subroutine

  integer(c_int) function count_call(call) bind(C)
    type(weft_call), intent(in) :: call
    real(dp), pointer :: seen(:)
    call c_f_pointer(weft_read_array(call, 1), seen, [2])
    if (seen(2) > 0) host_calls = host_calls + 1
    count_call = 0
  end function

  subroutine a_graph_with_a_product()
    type(weft_matrix) :: matrix
    type(weft_graph) :: graph
    type(weft_node_info) :: info
    type(c_ptr) :: x, y
    real(dp), pointer :: x_array(:), y_array(:)
    real(dp), target :: seen(2)
    integer :: count, node
    call make_matrix(3.0_dp, matrix, count)
    x = on_device([1.0_dp, 1.0_dp])
    y = on_device([0.0_dp, 0.0_dp])
    call c_f_pointer(y, y_array, [2])
    call c_f_pointer(x, x_array, [2])
    call weft_check(weft_matrix_multiply(matrix, 2.0_dp, x_array, 0.0_dp, y_array))
    call expect(same(fetched(y, 2), 2.0_dp + merge(2, 0, [rank == 0, rank == ranks - 1])), "2 A x")
    call weft_check(weft_graph_create(ctx, graph))
    call weft_check(weft_graph_add_multiply(graph, "A x", matrix, c_null_ptr, x, c_null_ptr, y))
    call weft_check(weft_graph_add_multiply(graph, "A x again", matrix, c_null_ptr, &
        weft_view_of(x_array), c_null_ptr, weft_view_of(y_array)))
    call weft_check(weft_graph_add_copy(graph, "fetch", weft_view_of(y_array), weft_view_of(seen)))
    call weft_check(weft_graph_add_host(graph, "look  ", count_call, [weft_view_of(seen)], node=node))
    call weft_check(weft_graph_build(graph, weft_graph_options(streams=2)))
    call weft_check(weft_graph_run(graph, 3_i8))
    call weft_check(weft_context_wait(ctx))
    call weft_check(weft_graph_get_node(graph, node, info))
    call expect(host_calls == 3 .and. len(weft_text(info%name)) == 4, "the host node")
    call expect(same(seen, 1.0_dp + merge(1, 0, [rank == 0, rank == ranks - 1])), "the graph")
    call weft_graph_destroy(graph)
    call weft_matrix_destroy(matrix)
    call weft_free(ctx, x)
    call weft_free(ctx, y)
  end subroutine

  integer(c_int) function average(call) bind(C)
    type(weft_call), intent(in) :: call
    real(dp), pointer :: u(:), v(:)
    integer(i8) :: i
    call c_f_pointer(weft_read_array(call, 1), u, [6])
    call c_f_pointer(weft_written_array(call, 1), v, [6])
    do i = call%offset(1) + 2, call%offset(1) + call%extent(1) + 1
      v(i) = (u(i - 1) + 2 * u(i) + u(i + 1)) / 4
    end do
    average = 0
  end function

  ! Smooths a periodic field until it is flat, and then solves with a part of it as b.
  subroutine a_whole_step_in_a_graph()
    type(weft_context) :: host
    type(weft_graph) :: graph, body
    type(weft_matrix) :: matrix
    type(weft_solver) :: solver
    type(weft_solve_result) :: ended
    type(c_ptr) :: peak
    real(dp), target :: u(0:5), v(0:5), x(1)
    real(dp) :: value
    integer :: node
    call weft_check(weft_context_create_mpi(MPI_COMM_WORLD, &
        weft_context_options(device=WEFT_DEVICE_CPU), host))
    call weft_check(weft_matrix_from_csr(host, ranks, [1, 2], [rank + 1], [4.0_dp], &
        matrix=matrix))
    call weft_check(weft_solver_create(matrix, solver=solver))
    u = [0, 8, 0, 0, 0, 0]
    call weft_check(weft_graph_create(host, graph))
    call weft_check(weft_graph_add_scalar(graph, 0.0_dp, peak))
    call weft_check(weft_graph_add_fields(graph, weft_halo(dims=1, ranks=ranks, periodic=1), &
        [weft_view_of(u), weft_view_of(v)]))
    call weft_check(weft_graph_add_until(graph, "flat", peak, WEFT_AT_MOST, 2 + 1e-13_dp, 99_i8, &
        body))
    call weft_check(weft_graph_add_box_kernel(body, "average", average, [weft_view_of(u)], &
        [weft_view_of(v)], reach=[1], first=[1], last=[4]))
    call weft_check(weft_graph_add_update(body, "back", x=weft_view_of(v(1:4)), &
        w=weft_view_of(u(1:4))))
    call weft_check(weft_graph_add_reduction(body, "peak", weft_view_of(u(1:4)), WEFT_MAX, peak))
    call weft_check(weft_graph_add_solve(graph, "solve", solver, weft_view_of(u(4:4)), &
        weft_view_of(x), node=node))
    call weft_check(weft_graph_build(graph))
    call weft_check(weft_graph_run(graph, 1_i8))
    call weft_check(weft_graph_get_scalar(graph, peak, value))
    call weft_check(weft_graph_get_solve_result(graph, node, ended))
    call expect(abs(value - 2) < 1e-12_dp .and. abs(x(1) - 0.5_dp) < 1e-12_dp, "the step")
    call expect(ended%iterations == 1 .and. ended%row == 0, "the step's solve")
    call weft_graph_destroy(graph)
    call weft_solver_destroy(solver)
    call weft_matrix_destroy(matrix)
    call weft_context_destroy(host)
  end subroutine

  ! Against a loop over the grid's own tables, on the second to the fifth edge.
  subroutine a_gradient_on_some_edges()
    type(weft_grid) :: grid
    type(weft_stencil) :: stencil
    type(weft_stencil_plan) :: plan
    integer(c_int32_t), allocatable :: e2c(:, :)
    integer(i8), allocatable :: cells(:)
    real(dp), allocatable :: dual(:, :), expected(:)
    type(c_ptr) :: psi, gradient
    real(dp), pointer :: psi_array(:), gradient_array(:)
    call weft_check(weft_grid_load(ctx, "torus:8x6", grid=grid))
    call weft_check(weft_grid_get_table(grid, WEFT_E2C, e2c))
    call weft_check(weft_grid_get_table(grid, WEFT_DUAL_EDGE_LENGTH, dual))
    call weft_check(weft_grid_get_global_indices(grid, WEFT_CELLS, cells))
    call expect(minval(cells) >= 1 .and. (ranks > 1 .or. maxval(cells) == 96), "global indices")
    call weft_check(weft_stencil_from_operator(grid, WEFT_NORMAL_GRADIENT, stencil))
    call weft_check(weft_stencil_plan_create(stencil, weft_stencil_options(first=2, end=5), plan))
    allocate (expected(size(e2c, 2)), source=7.0_dp)
    psi = on_device(real(cells, dp))
    gradient = on_device(expected)
    call c_f_pointer(psi, psi_array, shape(cells))
    call c_f_pointer(gradient, gradient_array, shape(expected))
    call weft_check(weft_stencil_apply(plan, [psi], [gradient]))
    call weft_check(weft_stencil_apply(plan, psi_array, gradient_array))
    expected(2:5) = (cells(e2c(2, 2:5)) - cells(e2c(1, 2:5))) / dual(1, 2:5)
    call expect(same(fetched(gradient, size(expected)), expected), "the gradient")
    call weft_stencil_plan_destroy(plan)
    call weft_stencil_destroy(stencil)
    call weft_grid_destroy(grid)
    call weft_free(ctx, psi)
    call weft_free(ctx, gradient)
  end subroutine
end module

program fortran
  use fortran_arrays
  use fortran_tests
  implicit none
  character(8) :: device
  integer :: provided, status, needs_gpu
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_environment_variable("WEFT_DEVICE", device)
  call get_environment_variable("WEFT_TEST_NEEDS_GPU", length=needs_gpu)
  call expect(weft_context_create_mpi(MPI_COMM_NULL, ctx=ctx) == WEFT_ERR_ARGUMENT, "no ranks")
  status = weft_context_create_mpi(MPI_COMM_WORLD, &
      weft_context_options(device=merge(WEFT_DEVICE_CUDA, WEFT_DEVICE_CPU, device == "cuda")), ctx)
  if (status == WEFT_ERR_NO_DEVICE .and. needs_gpu == 0) then
    call MPI_Finalize()
    stop 77
  end if
  call weft_check(status)
  call weft_check(weft_context_set_stream(ctx, 0_c_intptr_t))
  call sections_become_views()
  call a_component_is_right_or_refused()
  call a_row_travels_round_a_ring()
  call ghosts_count_from_one()
  call products_and_solves()
  call a_graph_with_a_product()
  call a_whole_step_in_a_graph()
  call a_gradient_on_some_edges()
  call weft_context_destroy(ctx)
  call test_arrays()
  call MPI_Finalize()
end program
