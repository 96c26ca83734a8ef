! The calls that take arrays: their results, and that a wrong array on one rank fails on all.
! Its c_loc comes through another module, where gfortran 12 can mistake that for an array.
module fortran_arrays
  use fortran_harness
  implicit none
  private
  public :: test_arrays
  type(weft_context) :: host
  logical :: last
contains

  subroutine expect_error(status, words)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: words
    call expect(status == WEFT_ERR_ARGUMENT .and. index(weft_last_error(), words) > 0, &
        words // " | " // weft_last_error())
  end subroutine

  ! Where ranks do not agree, those that needed the last one's data only learn that it failed.
  subroutine expect_abstention(status, words)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: words
    if (last) call expect_error(status, words)
    if (.not. last) call expect(status == WEFT_ERR_PEER, "a peer of: " // words)
  end subroutine

  ! Four rows a rank: twice its own x, plus the last element of all.
  integer(c_int) function make_matrix(matrix, columns_given, values_given)
    type(weft_matrix), intent(out) :: matrix
    integer, intent(in) :: columns_given, values_given
    integer :: columns(8), i
    real(dp) :: values(8)
    columns = [(4 * rank + i, 4 * ranks, i=1, 4)]
    values = [(2, 1, i=1, 4)]
    make_matrix = weft_matrix_from_csr(host, 4 * ranks, [1, 3, 5, 7, 9], columns(:columns_given), &
        values(:values_given), weft_matrix_options(mode=WEFT_MODE_OVERLAP), matrix)
  end function

  subroutine of_assumed_size(matrix, x, y)
    type(weft_matrix), intent(in) :: matrix
    real(dp) :: x(*), y(*)
    call weft_check(weft_matrix_multiply(matrix, 1.0_dp, x, 0.0_dp, y))
  end subroutine

  subroutine vectors_are_checked()
    type(weft_matrix) :: a
    type(weft_solver) :: solver
    real(c_float) :: single(16), other(16)
    real(dp), target :: x(8), y(8), several(4, 2)
    real(dp), pointer :: same_memory(:)
    call expect_error(make_matrix(a, merge(7, 8, last), 8), "columns has 7 elements, and needs 8")
    call expect_error(make_matrix(a, 8, merge(0, 8, last)), "values has 0 elements, and needs 8")
    call weft_check(make_matrix(a, 8, 8))
    x = 1
    several = 1
    call expect_error(weft_solver_create(a, solver=solver, coordinates=several), "(4, 2), and must")
    call expect_error(weft_solver_create(a, solver=solver, near_null=x(:merge(3, 4, last))), &
        "near_null has shape (3, 1), and must be (4, vectors)")
    call expect_error(weft_solver_create(a, solver=solver, coordinates=x(:3)), "whole nodes")
    call weft_check(weft_solver_create(a, solver=solver, near_null=several))
    call weft_solver_destroy(solver)
    call weft_check(weft_solver_create(a, solver=solver, coordinates=reshape(x(:4), [2, 2])))
    call weft_solver_destroy(solver)
    call weft_check(weft_solver_create(a, solver=solver))
    single = 1
    other = -7
    x = 1
    y = -7
    call expect_error(weft_matrix_multiply(a, 1.0, single, 0.0, other), "x is real(c_float), and")
    call expect_error(weft_solve(solver, single, other), "must be real(c_double)")
    call expect_error(weft_matrix_set_values(a, single), "values is real(c_float)")
    call expect_error(weft_matrix_set_values(a, x(:merge(7, 8, last))), "values has 7 elements")
    call expect_error(weft_solve(solver, x, y(:merge(3, 4, last))), "x has 3 elements, and needs 4")
    call expect_error(weft_solve(solver, x, several), "x has shape (4, 2)")
    call expect(same(real(other, dp), spread(-7.0_dp, 1, 16)) .and. all(y < -6), "nothing written")
    call expect_abstention(weft_matrix_multiply(a, 1.0_dp, x, 0.0_dp, y(:merge(3, 4, last))), &
        "y has 3 elements")
    same_memory => x
    call expect_error(weft_matrix_multiply(a, 1.0_dp, same_memory, 0.0_dp, x), "x and y overlap")
    y = -7
    x = [1, 0, 2, 0, 3, 0, 4, 0]
    call weft_check(weft_matrix_multiply(a, 1.0_dp, x(1::2), 0.0_dp, y(2::2)))
    call expect(same(y, [real(dp) :: -7, 6, -7, 8, -7, 10, -7, 12]), "vectors with gaps")
    call weft_check(weft_solve(solver, y(2::2), x(2::2), weft_solve_options(rtol=1e-12_dp)))
    call expect(same(x(2::2), x(1::2)), "a solution with gaps")
    call of_assumed_size(a, x, y)
    call expect(same(y(:4), [real(dp) :: 4, 4, 6, 6]), "vectors of assumed size")
    call weft_check(weft_matrix_multiply(a, 2.0_dp, c_loc(x), 0.0_dp, c_loc(y)))
    call weft_check(weft_solve(solver, c_loc(y), c_loc(several), weft_solve_options(rtol=1e-12_dp)))
    call expect(same(several(:, 1), 2 * x(:4)), "a product and a solve on addresses")
    call several_right_sides(a, solver)
    call several_vectors_at_once(a)
    call weft_check(weft_matrix_set_values(a, c_loc(x)))
    call weft_solver_destroy(solver)
    call weft_matrix_destroy(a)
  end subroutine

  subroutine several_right_sides(a, solver)
    type(weft_matrix), intent(in) :: a
    type(weft_solver), intent(in) :: solver
    type(weft_solver) :: other
    type(weft_solve_result) :: results(3)
    real(dp), target :: right(4, 3), b(4, 3), x(4, 3)
    integer :: i
    right = reshape([(i, i = 1, 12)], shape(right))
    do i = 1, 3
      call weft_check(weft_matrix_multiply(a, 1.0_dp, right(:, i), 0.0_dp, b(:, i)))
    end do
    call weft_check(weft_solve_several(solver, b, x, weft_solve_options(rtol=1e-12_dp), results))
    call expect(same([x], [right]) .and. all(results%row == 0), "several right-hand sides")
    call expect_error(weft_solve_several(solver, b, x(:, :2)), "x has 8 elements")
    call expect_error(weft_solve_several(solver, b, x, results=results(:2)), "b's 3 columns")
    call expect_error(weft_solver_create(a, solver=other, fields=[0, 1]), "with 4 elements")
    call expect_error(weft_solver_create(a, solver=other, fields=[0, 1, 0, 7]), "is 7")
    call weft_check(weft_solver_create(a, solver=other, null_space=weft_view_of(right)))
    call expect_error(weft_solve(other, b(:, 1), x(:, 1)), "null vector 0")
    call weft_solver_destroy(other)
  end subroutine

  subroutine several_vectors_at_once(a)
    type(weft_matrix), intent(in) :: a
    type(weft_spmm) :: plan
    real(dp) :: x(5, 3), y(4, 3), each(4, 3), interleaved(3, 4)
    integer :: i
    x = reshape([(i, i = 1, 15)], shape(x))
    do i = 1, 3
      call weft_check(weft_matrix_multiply(a, 2.0_dp, x(:, i), 0.0_dp, each(:, i)))
    end do
    call weft_check(weft_spmm_create(a, 3, WEFT_ORDER_FORTRAN, plan))
    call weft_check(weft_spmm_run(plan, 2.0_dp, x, 0.0_dp, y))
    call expect(same([y], [each]), "several vectors with a leading dimension")
    call expect_error(weft_spmm_run(plan, 2.0_dp, x, 0.0_dp, interleaved), "y has shape (3, 4)")
    call weft_spmm_destroy(plan)
    call weft_check(weft_spmm_create(a, 3, WEFT_ORDER_C, plan))
    call weft_check(weft_spmm_run(plan, 2.0_dp, reshape([transpose(x)], [3, 5]), 0.0_dp, &
        interleaved))
    call expect(same([transpose(interleaved)], [each]), "interleaved vectors")
    call weft_spmm_destroy(plan)
  end subroutine

  subroutine complex_vectors_and_pairs_of_reals()
    type(weft_matrix) :: a
    complex(dp) :: z(1)
    real(dp) :: pair(2)
    call weft_check(weft_matrix_from_csr(host, ranks, [1, 2], [rank + 1], [(0.0_dp, 2.0_dp)], &
        matrix=a))
    call weft_check(weft_matrix_multiply(a, 1.0_dp, [(3.0_dp, 1.0_dp)], 0.0_dp, z))
    call weft_check(weft_matrix_multiply(a, 1.0_dp, [3.0_dp, 1.0_dp], 0.0_dp, pair))
    call expect(same([real(z), aimag(z), pair], [real(dp) :: -2, 6, -2, 6]), "complex products")
    call weft_check(weft_matrix_multiply(a, (0.0_dp, 1.0_dp), [(3.0_dp, 1.0_dp)], &
        (1.0_dp, 2.0_dp), z))
    call expect(same([real(z), aimag(z)], [real(dp) :: -20, 0]), "complex scalars")
    call expect_error(weft_matrix_multiply(a, 1.0_dp, [3.0_dp], 0.0_dp, pair), "and needs 2")
    call weft_matrix_destroy(a)
  end subroutine

  subroutine dense_factors_are_checked()
    type(weft_gemm) :: gemm
    type(weft_graph) :: graph
    real(dp), target :: a(3, 2), b(2, 4), c(3, 4)
    real(c_float) :: single(24), product(24)
    integer :: i
    a = reshape([(i, i=1, 6)], shape(a))
    b = reshape([(i * i, i=1, 8)], shape(b))
    single = 1
    call weft_check(weft_gemm_create(host, weft_gemm_problem(m=3, n=4, k=2), gemm=gemm))
    call weft_check(weft_gemm_run(gemm, 2.0_dp, a, b, 0.0_dp, c))
    call expect(same([c], [2 * matmul(a, b)]), "the dense product")
    call weft_check(weft_gemm_run(gemm, 3.0_dp, c_loc(a), c_loc(b), 0.0_dp, c_loc(c)))
    call expect(same([c], [3 * matmul(a, b)]), "the dense product on addresses")
    call expect_error(weft_gemm_run(gemm, 1.0, single, single, 0.0, product), "a is real(c_float)")
    call expect_error(weft_gemm_run(gemm, 1.0_dp, a, b, 0.0_dp, c(:, :3)), "c has 9 elements")
    call expect_error(weft_gemm_run(gemm, 1.0_dp, b, b, 0.0_dp, c), "leading dimension is 3")
    call weft_check(weft_graph_create(host, graph))
    call weft_check(weft_graph_add_gemm(graph, "a b", gemm, c_null_ptr, weft_view_of(a), &
        weft_view_of(b), c_null_ptr, weft_view_of(c)))
    call weft_check(weft_graph_build(graph))
    call weft_check(weft_graph_run(graph, 1_i8))
    call expect(same([c], [matmul(a, b)]), "the recorded product")
    call weft_graph_destroy(graph)
    call weft_gemm_destroy(gemm)
  end subroutine

  subroutine lists_are_held_against_their_counts()
    real(dp), target :: u(6), v(6), all_ranks(6 * ranks)
    type(weft_view) :: views(3), part
    type(weft_exchange) :: plan
    type(weft_halo) :: ring
    integer(i8) :: starts(ranks)
    ring = weft_halo(dims=1, ranks=[ranks, 1, 1], periodic=1)
    views(1:2) = [weft_view_of(u), weft_view_of(v)]
    starts = 0
    call expect_error(weft_exchange_create_halo(host, ring, views(:2), merge(1, 2, last), &
        plan=plan), "fields has 2 elements, but their count is 1")
    call expect_error(weft_exchange_create_halo(host, ring, views(:merge(1, 2, last)), 2, &
        plan=plan), "fields has 1 elements, and needs 2")
    call expect_error(weft_exchange_create_ghosts(host, weft_ghosts(owned=6), views(:2), &
        views(:1), plan=plan), "ghost_fields has 1 elements")
    call expect_error(weft_exchange_create_allgather(host, views(1), weft_view_of(all_ranks), &
        starts(merge(2, 1, last):), plan=plan), "starts has")
    call expect_error(weft_exchange_create_alltoall(host, views(1), received=views(2), &
        received_counts=starts(merge(2, 1, last):), plan=plan), "received_counts has")
    call expect_error(weft_view_part(views(1), [integer ::], [1], part), "first has 0 elements")
    call expect_error(weft_view_dense(c_loc(u), WEFT_F64, WEFT_ORDER_FORTRAN, 2, [6_i8], part), &
        "extent has 1 elements")
    call expect_error(weft_history_write("unwritten.csv", u, 7_i8, 1.0_dp), "residuals has 6")
    call weft_check(weft_exchange_create_halo(host, ring, views, 2, plan=plan))
    call weft_exchange_destroy(plan)
  end subroutine

  subroutine swaps_take_like_arrays()
    real(dp), target :: u(0:3), v(0:3), w(0:3), short(3)
    real(c_float), target :: single(0:3)
    real(dp), pointer :: now(:)
    type(weft_exchange) :: plan
    type(weft_graph) :: graph
    call weft_check(weft_exchange_create_halo(host, weft_halo(dims=1, ranks=[ranks, 1, 1], &
        periodic=1), [weft_view_of(u)], plan=plan))
    call expect_error(weft_exchange_swap(plan, u, short), "the other has shape (3)")
    call expect_error(weft_exchange_swap(plan, weft_view_of(u), weft_view_of(single)), "c_float")
    call expect_error(weft_exchange_swap(plan, v, w), "no view of either")
    call expect_error(weft_exchange_swap(plan, c_loc(v), c_loc(w)), "no view of either")
    call weft_check(weft_exchange_swap(plan, u, v))
    u = -1
    v = rank
    call weft_check(weft_exchange_run(plan))
    call expect(nint(v(3)) == mod(rank + 1, ranks) .and. all(u < 0), "the swapped exchange")
    call weft_exchange_destroy(plan)

    call weft_check(weft_graph_create(host, graph))
    call weft_check(weft_graph_add_copy(graph, "copy", weft_view_of(u), weft_view_of(v)))
    call weft_check(weft_graph_add_rotation(graph, [weft_view_of(u), weft_view_of(v)]))
    call weft_check(weft_graph_build(graph))
    call weft_check(weft_graph_run(graph, 1_i8))
    call weft_check(weft_graph_get_array(graph, u, now))
    call expect(associated(now, v) .and. lbound(now, 1) == 0 .and. all(v < 0), "the rotation")
    call expect_error(weft_graph_swap(graph, v, short), "the other has shape (3)")
    call expect_error(weft_graph_swap(graph, c_loc(w), c_loc(short)), "no view of either")
    call weft_check(weft_graph_swap(graph, v, w))
    call weft_check(weft_graph_get_array(graph, u, now))
    call expect(associated(now, w), "the graph's swap")
    call weft_graph_destroy(graph)

    call weft_check(weft_graph_create(host, graph))
    if (last) call expect_error(weft_graph_add_rotation(graph, [weft_view_of(u), &
        weft_view_of(short)]), "the other has shape (3)")
    call expect_error(weft_graph_add_rotation(graph, [c_loc(u), c_loc(v)], 3), "and needs 3")
    call expect(weft_graph_build(graph) == WEFT_ERR_ARGUMENT, "the build after a bad rotation")
    call weft_graph_destroy(graph)
  end subroutine

  ! The ghosts are the first three points of the next rank.
  subroutine columns_of_blocks(nproma, levels, blocks)
    integer, intent(in) :: nproma, levels, blocks
    integer, parameter :: owned = 30
    real(dp), target :: u(nproma, levels, blocks)
    integer, target :: wanted(3), indices(3), in_block(3)
    type(weft_index_list), target :: list
    type(weft_view) :: view
    type(weft_transfer_info) :: needs
    type(weft_exchange) :: plan
    integer :: p, k
    wanted = mod(rank + 1, ranks) * owned + [1, 2, 3]
    indices = [1, 2, 3]
    in_block = 1
    do concurrent(p=0:nproma * blocks - 1, k=1:levels)
      u(mod(p, nproma) + 1, k, p / nproma + 1) = 100 * (rank * owned + p + 1) + k
    end do
    view = weft_view_of(u)
    view%picks = c_loc(list)
    do k = 0, 2
      list = weft_index_list(count=3, indices=c_loc(indices), blocks=c_loc(in_block), &
          whole_dims=merge(weft_dim(k), 0_i8, k > 0))
      p = weft_exchange_create_ghosts(host, weft_ghosts(owned=owned, ghosts=3, &
          ghost_indices=c_loc(wanted), whole_dims=list%whole_dims), [weft_view_of(u)], plan=plan)
      if (k < 2) call expect(p == WEFT_ERR_ARGUMENT, "whole_dims counted as in C, or left out")
      if (k < 2) call expect_error(weft_view_get_needs(host, view, needs), "whole_dims")
    end do
    call weft_check(p)
    call weft_check(weft_view_get_needs(host, view, needs))
    call weft_check(weft_exchange_run(plan))
    do p = owned, owned + 2
      call expect(all(nint(u(mod(p, nproma) + 1, :, p / nproma + 1)) == &
          100 * wanted(p - owned + 1) + [(k, k=1, levels)]), "a ghost column")
    end do
    call weft_exchange_destroy(plan)
  end subroutine

  subroutine fields_are_checked(grid)
    type(weft_grid), intent(in) :: grid
    type(weft_stencil) :: stencil, nabla4, both
    type(weft_stencil_plan) :: plan
    type(weft_grid_info) :: info
    real(dp), allocatable, target :: psi(:, :, :), out(:, :, :), turned(:, :, :)
    real(c_float), allocatable, target :: single(:, :, :)
    type(weft_graph) :: graph
    real(dp) :: seconds
    integer :: blocks
    call weft_check(weft_grid_get_info(grid, info))
    blocks = int(info%points(WEFT_CELLS) + 7) / 8
    allocate (psi(8, 3, blocks), out(8, 3, blocks + 1), turned(3, 8, blocks), source=1.0_dp)
    allocate (single(8, 3, blocks), source=1.0)
    call weft_check(weft_stencil_from_operator(grid, WEFT_CELL_LAPLACIAN, stencil))
    call weft_check(weft_stencil_from_operator(grid, WEFT_NABLA4, nabla4))
    call expect_error(weft_stencil_compose(nabla4, nabla4, [weft_input(1)], both), "names only 1")
    call weft_stencil_destroy(nabla4)
    call expect_error(weft_stencil_plan_create(stencil, weft_stencil_options(levels=3, nproma=8), &
        plan), "WEFT_BLOCKED")
    call weft_check(weft_stencil_plan_create(stencil, &
        weft_stencil_options(levels=3, layout=WEFT_BLOCKED, nproma=8), plan))
    call expect_error(weft_stencil_apply(plan, [weft_view_of(single)], [weft_view_of(out)]), &
        "input 1 is real(c_float)")
    call expect_error(weft_stencil_apply(plan, turned, out), "(nproma, levels, blocks) are (8, 3,")
    call expect_error(weft_stencil_apply(plan, psi(:, :2, :), out), "gaps")
    call expect_error(weft_stencil_apply(plan, [c_loc(psi), c_loc(turned)], [c_loc(out)]), &
        "has 1 inputs, but is given 2")
    call expect_error(weft_stencil_apply(plan, [weft_view_of(psi)], [weft_view ::]), "is given 0")
    call expect_abstention(weft_stencil_apply(plan, psi, out(:, :, :blocks - merge(1, 0, last))), &
        "output 1 has shape")
    out = 1
    call weft_check(weft_graph_create(host, graph))
    call weft_check(weft_stencil_tune(plan, [weft_view_of(psi)], [weft_view_of(out)], &
        c_null_funptr, c_null_ptr))
    call weft_check(weft_stencil_time(plan, [weft_view_of(psi)], [weft_view_of(out)], 1, seconds))
    call weft_check(weft_graph_add_stencil(graph, "Laplacian", plan, [weft_view_of(psi)], &
        [weft_view_of(out)]))
    call weft_check(weft_graph_build(graph))
    call expect(all(abs(out(:, :, 1)) < 1e-12_dp), "the Laplacian of a constant")
    out = 1
    call weft_check(weft_graph_run(graph, 1_i8))
    call expect(all(abs(out(:, :, 1)) < 1e-12_dp), "the recorded Laplacian")
    call weft_graph_destroy(graph)
    call weft_stencil_plan_destroy(plan)
    call weft_stencil_destroy(stencil)
  end subroutine

  ! The mean over each edge's cells, from the grid's own table in three forms.
  subroutine tables_serve_as_they_are(grid)
    type(weft_grid), intent(in) :: grid
    integer, allocatable, target :: e2c(:, :), turned(:, :)
    real(dp), allocatable, target :: halves(:, :), psi(:), mean(:)
    integer(i8), allocatable :: cells(:)
    type(weft_table), target :: tables(4), weights
    type(weft_stencil_input) :: input
    type(weft_grid_info) :: info
    type(weft_stencil) :: stencil
    type(weft_stencil_plan) :: plan
    integer :: i, n
    call weft_check(weft_grid_get_info(grid, info))
    call weft_check(weft_grid_get_table(grid, WEFT_E2C, e2c))
    call weft_check(weft_grid_get_global_indices(grid, WEFT_CELLS, cells))
    call expect(all(e2c > 0 .or. e2c == WEFT_BEYOND_HALO), "neighbours on other ranks")
    n = int(info%owned(WEFT_EDGES))
    allocate (turned, source=transpose(e2c))
    allocate (psi, source=real(cells, dp))
    allocate (halves(2, size(e2c, 2)), mean(size(e2c, 2)), source=0.5_dp)
    tables(1) = weft_table(entries=c_loc(e2c), type=WEFT_I32)
    tables(2) = weft_table_of(weft_view_of(turned), slot_dim=2)
    call weft_check(weft_grid_get_table(grid, WEFT_E2C, tables(3)))
    tables(4) = weft_table_of(weft_view_of(e2c(:, 2:)), slot_dim=1)
    weights = weft_table_of(weft_view_of(halves), slot_dim=1)
    input = weft_stencil_input(points=WEFT_CELLS, width=2, neighbours=c_loc(tables(4)))
    input%weights(1) = c_loc(weights)
    call expect_error(weft_stencil_create(grid, [input], 1, WEFT_EDGES, 1, stencil), "points, and")
    call expect_error(weft_stencil_create(grid, [input], 2, WEFT_EDGES, 1, stencil), "inputs has 1")
    do i = 1, 3
      input%neighbours = c_loc(tables(i))
      call weft_check(weft_stencil_create(grid, [input], 1, WEFT_EDGES, 1, stencil))
      call weft_check(weft_stencil_plan_create(stencil, plan=plan))
      mean = 0
      call weft_check(weft_stencil_apply(plan, psi, mean))
      call expect(same(mean(:n), (cells(e2c(1, :n)) + cells(e2c(2, :n))) / 2.0_dp), "the mean")
      call weft_stencil_plan_destroy(plan)
      call weft_stencil_destroy(stencil)
    end do
  end subroutine

  ! As ICON has them: indices and blocks, with the slots last, and coefficients in a derived type.
  subroutine a_models_arrays_need_no_strides()
    type normal
      real(dp) :: v1, v2
    end type
    integer :: sides(2, 5) = reshape([1, 2, 2, 3, 3, 4, 4, 5, 5, 0], [2, 5])
    integer :: idx(3, 2, 2), blk(3, 2, 2), i
    type(normal) :: normals(3, 2, 4)
    integer, allocatable :: e2c(:, :)
    real(dp), allocatable :: v2(:, :)
    type(weft_grid) :: grid
    idx = reshape([mod(sides(1, :) - 1, 3) + 1, 0, mod(sides(2, :) - 1, 3) + 1, 0], shape(idx))
    blk = reshape([(sides(1, :) + 2) / 3, 0, (sides(2, :) + 2) / 3, 0], shape(blk))
    normals = reshape([(normal(0, i), i=1, 24)], shape(normals))
    call weft_check(weft_grid_create(host, weft_decomposition(points=[0, 5, 5], nproma=3), grid))
    call weft_check(weft_grid_set_table(grid, WEFT_E2C, idx, blk))
    call weft_check(weft_grid_get_table(grid, WEFT_E2C, e2c))
    call expect(all(e2c == sides), "blocked neighbours")
    call weft_check(weft_grid_set_table(grid, WEFT_E2C, sides))
    call weft_check(weft_grid_get_table(grid, WEFT_E2C, e2c))
    call expect(all(e2c == sides), "neighbours with their slots first")
    call weft_check(weft_grid_set_table(grid, WEFT_PRIMAL_NORMAL_VERT_V2, normals%v2))
    call weft_check(weft_grid_get_table(grid, WEFT_PRIMAL_NORMAL_VERT_V2, v2))
    call expect(same(v2(:, 5), [real(dp) :: 5, 11, 17, 23]), "a component")
    call expect_error(weft_grid_set_table(grid, WEFT_E2C, sides(:, :merge(4, 5, last))), &
        "must have 5 points, with 2 slots")
    call expect_error(weft_grid_set_table(grid, WEFT_E2C, idx, blk(:, :, :1)), "blocks must be")
    call expect_error(weft_grid_set_table(grid, WEFT_EDGE_LENGTH, v2), "has shape (4, 5)")
    call weft_grid_destroy(grid)
  end subroutine

  ! Each row has one entry, in the column of the same row on the next rank.
  subroutine a_partition_moves_vectors()
    integer(c_int), target :: row_start(5), columns(4)
    real(dp), target :: values(4)
    real(dp) :: given(4), back(4)
    real(dp), allocatable :: x(:), y(:)
    integer(i8), allocatable :: numbers(:)
    type(weft_csr) :: csr
    type(weft_row_partition) :: partition
    type(weft_row_partition_info) :: info
    type(weft_matrix) :: a
    integer :: i, absent
    row_start = [(i, i=1, 5)]
    columns = [(4 * mod(rank + 1, ranks) + i, i=1, 4)]
    given = [(4 * rank + i, i=1, 4)]
    values = 2
    csr = weft_csr(rows=4, cols=4 * ranks)
    csr%row_start = c_loc(row_start)
    csr%columns = c_loc(columns)
    csr%values = c_loc(values)
    call get_environment_variable("WEFT_HAS_SCOTCH", status=absent)
    call weft_check(weft_row_partition_create(host, csr, &
        weft_row_partition_options(always=merge(1, 0, absent == 0)), partition))
    call weft_check(weft_row_partition_get_info(partition, info))
    allocate (x(info%local_rows), y(info%local_rows), numbers(info%local_rows))
    call weft_check(weft_row_partition_get_rows(partition, numbers))
    call expect_error(weft_row_partition_forward(partition, given(:merge(3, 4, last)), x), &
        "given has 3 elements")
    call weft_check(weft_row_partition_forward(partition, given, x))
    call expect(same(x, real(numbers, dp)), "the moved vector")
    call weft_check(weft_matrix_from_partition(partition, csr, matrix=a))
    call weft_check(weft_matrix_multiply(a, 1.0_dp, x, 0.0_dp, y))
    call weft_check(weft_row_partition_backward(partition, y, back))
    call expect(same(back, 2.0_dp * columns), "the product in the given order")
    call weft_matrix_destroy(a)
    call weft_row_partition_destroy(partition)
  end subroutine

  ! ICON has the slots of the cells' factors between nproma and the blocks.
  subroutine the_diffusion_takes_icons_shapes()
    real(dp), target :: vn(8, 2, 6), w(8, 3, 4), dwdx(8, 3, 4), dwdy(8, 3, 4), div(8, 3, 4), &
        hdef(8, 3, 4), weights(8, 3, 4), factors(8, 3, 4)
    real(dp), allocatable :: derived(:, :)
    integer, allocatable :: c2e(:, :)
    type(weft_grid) :: grid
    type(weft_context) :: alone
    type(weft_diffusion) :: plan
    type(weft_diffusion_options), parameter :: options = &
        weft_diffusion_options(levels=2, layout=WEFT_BLOCKED, nproma=8)
    type(weft_diffusion_namelist), parameter :: winds = weft_diffusion_namelist(lhdiff_temp=0)
    real(dp) :: flat(48), expected(32)
    integer :: i
    call weft_check(weft_context_create(weft_context_options(device=WEFT_DEVICE_CPU), alone))
    call weft_check(weft_grid_load(alone, "torus:4x4", grid=grid))
    call weft_check(weft_grid_get_table(grid, WEFT_GEOFAC_DIV, derived))
    call weft_check(weft_grid_get_table(grid, WEFT_C2E, c2e))
    factors = 2 * reshape(derived, shape(factors), order=[2, 1, 3])
    call weft_check(weft_grid_set_table(grid, WEFT_GEOFAC_DIV, factors))
    flat = [(mod(i * i, 7), i=1, 48)]
    expected = [(2 * sum(derived(:, i) * flat(c2e(:, i))), i=1, 32)]
    vn(:, 1, :) = 0
    vn(:, 2, :) = reshape(flat, [8, 6])
    weights = reshape([(i / 100.0_dp, i=1, 96)], shape(weights))
    w = 0
    call expect_error(weft_diffusion_create(grid, options, [2.0_dp, 1.0_dp], plan), "vct_a has 2")
    call weft_check(weft_diffusion_create(grid, options, [2.0_dp, 1.0_dp, 0.0_dp], plan, winds, &
        wgtfac_c=weft_table_of(weft_view_of(weights), level_dim=2)))
    call expect_error(weft_diffusion_apply(plan, weft_diffusion_fields_of(plan, weft_view_of(vn), &
        w_out=weft_view_of(vn)), 1.0_dp), "are (8, 3, 4)")
    call weft_check(weft_diffusion_apply(plan, weft_diffusion_fields_of(plan, weft_view_of(vn), &
        weft_view_of(w), div_ic=weft_view_of(div), hdef_ic=weft_view_of(hdef), &
        dwdx=weft_view_of(dwdx), dwdy=weft_view_of(dwdy)), 1.0_dp))
    call expect(all(abs(div(:, 2, :) - weights(:, 2, :) * reshape(expected, [8, 4])) < 1e-15_dp), &
        "the divergence")
    call weft_diffusion_destroy(plan)
    call weft_grid_destroy(grid)
    call weft_context_destroy(alone)
  end subroutine

  subroutine test_arrays()
    type(weft_grid) :: grid
    last = rank == ranks - 1
    call weft_check(weft_context_create_mpi(MPI_COMM_WORLD, &
        weft_context_options(device=WEFT_DEVICE_CPU), host))
    call vectors_are_checked()
    call a_partition_moves_vectors()
    call complex_vectors_and_pairs_of_reals()
    call dense_factors_are_checked()
    call lists_are_held_against_their_counts()
    call swaps_take_like_arrays()
    call columns_of_blocks(8, 20, 5)
    call columns_of_blocks(8, 20, 7)
    call columns_of_blocks(16, 5, 3)
    call columns_of_blocks(33, 40, 1)
    call weft_check(weft_grid_load(host, "icosahedron:R2B1", grid=grid))
    call fields_are_checked(grid)
    call tables_serve_as_they_are(grid)
    call weft_grid_destroy(grid)
    call a_models_arrays_need_no_strides()
    call the_diffusion_takes_icons_shapes()
    call weft_context_destroy(host)
  end subroutine
end module
