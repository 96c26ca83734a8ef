! The calls that take arrays, for each type.
! Written by bindings/generate from include/weft; do not edit.
module weft_arrays
  use, intrinsic :: iso_c_binding
  use weft_api
  use weft_checks
  use weft_exchanges
  use weft_grids
  use weft_products
  use weft_sections
  use weft_stencils
  implicit none
  private
  public :: weft_matrix_from_csr, weft_matrix_set_values, weft_matrix_multiply, &
        weft_matrix_multiply_ordered, weft_spmm_run, weft_row_partition_forward, &
        weft_row_partition_backward, weft_solve, weft_solve_several, weft_gemm_run, &
        weft_stencil_apply, weft_grid_set_table, weft_exchange_swap, weft_graph_swap, &
        weft_graph_get_array

  interface weft_matrix_from_csr
    module procedure matrix_from_csr_1, matrix_from_csr_2, matrix_from_csr_3, matrix_from_csr_4
  end interface

  interface weft_matrix_set_values
    module procedure matrix_set_values_1, matrix_set_values_2, matrix_set_values_3, &
        matrix_set_values_4
  end interface

  interface weft_matrix_multiply
    module procedure matrix_multiply_1, matrix_multiply_2, matrix_multiply_3, matrix_multiply_4, &
        matrix_multiply_5, matrix_multiply_6
  end interface

  interface weft_matrix_multiply_ordered
    module procedure matrix_multiply_ordered_1, matrix_multiply_ordered_2, &
        matrix_multiply_ordered_3, matrix_multiply_ordered_4
  end interface

  interface weft_spmm_run
    module procedure spmm_run_1, spmm_run_2, spmm_run_3, spmm_run_4, spmm_run_5, spmm_run_6
  end interface

  interface weft_row_partition_forward
    module procedure row_partition_forward_1, row_partition_forward_2, row_partition_forward_3, &
        row_partition_forward_4
  end interface

  interface weft_row_partition_backward
    module procedure row_partition_backward_1, row_partition_backward_2, row_partition_backward_3, &
        row_partition_backward_4
  end interface

  interface weft_solve
    module procedure solve_1, solve_2, solve_3, solve_4
  end interface

  interface weft_solve_several
    module procedure solve_several_1, solve_several_2, solve_several_3, solve_several_4
  end interface

  interface weft_gemm_run
    module procedure gemm_run_1, gemm_run_2
  end interface

  interface weft_stencil_apply
    module procedure stencil_apply_1, stencil_apply_2
  end interface

  interface weft_grid_set_table
    module procedure grid_set_table_1, grid_set_table_2, grid_set_table_3, grid_set_table_4, &
        grid_set_table_5, grid_set_table_6
  end interface

  interface weft_exchange_swap
    module procedure exchange_swap_1, exchange_swap_2, exchange_swap_3, exchange_swap_4, &
        exchange_swap_5, exchange_swap_6, exchange_swap_7, exchange_swap_8, exchange_swap_9, &
        exchange_swap_10, exchange_swap_11, exchange_swap_12, exchange_swap_13, exchange_swap_14, &
        exchange_swap_15, exchange_swap_16, exchange_swap_17, exchange_swap_18, exchange_swap_19, &
        exchange_swap_20, exchange_swap_21, exchange_swap_22, exchange_swap_23, exchange_swap_24
  end interface

  interface weft_graph_swap
    module procedure graph_swap_1, graph_swap_2, graph_swap_3, graph_swap_4, graph_swap_5, &
        graph_swap_6, graph_swap_7, graph_swap_8, graph_swap_9, graph_swap_10, graph_swap_11, &
        graph_swap_12, graph_swap_13, graph_swap_14, graph_swap_15, graph_swap_16, graph_swap_17, &
        graph_swap_18, graph_swap_19, graph_swap_20, graph_swap_21, graph_swap_22, graph_swap_23, &
        graph_swap_24
  end interface

  interface weft_graph_get_array
    module procedure graph_get_array_1, graph_get_array_2, graph_get_array_3, graph_get_array_4, &
        graph_get_array_5, graph_get_array_6, graph_get_array_7, graph_get_array_8, &
        graph_get_array_9, graph_get_array_10, graph_get_array_11, graph_get_array_12, &
        graph_get_array_13, graph_get_array_14, graph_get_array_15, graph_get_array_16, &
        graph_get_array_17, graph_get_array_18, graph_get_array_19, graph_get_array_20, &
        graph_get_array_21, graph_get_array_22, graph_get_array_23, graph_get_array_24
  end interface

contains

  type(weft_view) function whole_F64(a) result(view)
    real(c_double), intent(in), target :: a(..)
    view = dense_view(WEFT_F64, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function whole_F32(a) result(view)
    real(c_float), intent(in), target :: a(..)
    view = dense_view(WEFT_F32, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function whole_I32(a) result(view)
    integer(c_int32_t), intent(in), target :: a(..)
    view = dense_view(WEFT_I32, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function whole_I64(a) result(view)
    integer(c_int64_t), intent(in), target :: a(..)
    view = dense_view(WEFT_I64, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function whole_C128(a) result(view)
    complex(c_double_complex), intent(in), target :: a(..)
    view = dense_view(WEFT_C128, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function whole_C64(a) result(view)
    complex(c_float_complex), intent(in), target :: a(..)
    view = dense_view(WEFT_C64, shape(a, c_int64_t), is_contiguous(a))
    if (all(view%extent(1:view%dims) /= 0)) view%array = c_loc(a)
  end function

  type(weft_view) function packed_F64(a, copy) result(view)
    real(c_double), intent(in), target :: a(..)
    real(c_double), intent(inout), allocatable, target :: copy(:)
    view = whole_F64(a)
    if (.not. has_gaps(view)) return
    select rank (a)
    rank (1)
      copy = a
      view = whole_F64(copy)
    end select
  end function

  subroutine put_back_F64(copy, a)
    real(c_double), intent(in) :: copy(:)
    real(c_double), intent(inout) :: a(..)
    select rank (a)
    rank (1)
      a = copy
    end select
  end subroutine

  type(weft_view) function packed_F32(a, copy) result(view)
    real(c_float), intent(in), target :: a(..)
    real(c_float), intent(inout), allocatable, target :: copy(:)
    view = whole_F32(a)
    if (.not. has_gaps(view)) return
    select rank (a)
    rank (1)
      copy = a
      view = whole_F32(copy)
    end select
  end function

  subroutine put_back_F32(copy, a)
    real(c_float), intent(in) :: copy(:)
    real(c_float), intent(inout) :: a(..)
    select rank (a)
    rank (1)
      a = copy
    end select
  end subroutine

  type(weft_view) function packed_C128(a, copy) result(view)
    complex(c_double_complex), intent(in), target :: a(..)
    complex(c_double_complex), intent(inout), allocatable, target :: copy(:)
    view = whole_C128(a)
    if (.not. has_gaps(view)) return
    select rank (a)
    rank (1)
      copy = a
      view = whole_C128(copy)
    end select
  end function

  subroutine put_back_C128(copy, a)
    complex(c_double_complex), intent(in) :: copy(:)
    complex(c_double_complex), intent(inout) :: a(..)
    select rank (a)
    rank (1)
      a = copy
    end select
  end subroutine

  type(weft_view) function packed_C64(a, copy) result(view)
    complex(c_float_complex), intent(in), target :: a(..)
    complex(c_float_complex), intent(inout), allocatable, target :: copy(:)
    view = whole_C64(a)
    if (.not. has_gaps(view)) return
    select rank (a)
    rank (1)
      copy = a
      view = whole_C64(copy)
    end select
  end function

  subroutine put_back_C64(copy, a)
    complex(c_float_complex), intent(in) :: copy(:)
    complex(c_float_complex), intent(inout) :: a(..)
    select rank (a)
    rank (1)
      a = copy
    end select
  end subroutine

  integer(c_int) function matrix_from_csr_1(ctx, cols, row_start, columns, values, options, &
        matrix) result(status)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    real(c_double), intent(in), target :: values(..)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    real(c_double), allocatable, target :: copy(:)
    status = matrix_of_views(ctx, cols, row_start, columns, packed_F64(values, copy), options, &
        matrix)
  end function

  integer(c_int) function matrix_from_csr_2(ctx, cols, row_start, columns, values, options, &
        matrix) result(status)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    real(c_float), intent(in), target :: values(..)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    real(c_float), allocatable, target :: copy(:)
    status = matrix_of_views(ctx, cols, row_start, columns, packed_F32(values, copy), options, &
        matrix)
  end function

  integer(c_int) function matrix_from_csr_3(ctx, cols, row_start, columns, values, options, &
        matrix) result(status)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    complex(c_double_complex), intent(in), target :: values(..)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    complex(c_double_complex), allocatable, target :: copy(:)
    status = matrix_of_views(ctx, cols, row_start, columns, packed_C128(values, copy), options, &
        matrix)
  end function

  integer(c_int) function matrix_from_csr_4(ctx, cols, row_start, columns, values, options, &
        matrix) result(status)
    type(weft_context), intent(in) :: ctx
    integer, intent(in) :: cols
    integer(c_int32_t), intent(in), contiguous :: row_start(:), columns(:)
    complex(c_float_complex), intent(in), target :: values(..)
    type(weft_matrix_options), intent(in), optional :: options
    type(weft_matrix), intent(out) :: matrix
    complex(c_float_complex), allocatable, target :: copy(:)
    status = matrix_of_views(ctx, cols, row_start, columns, packed_C64(values, copy), options, &
        matrix)
  end function

  integer(c_int) function matrix_set_values_1(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in), target :: values(..)
    real(c_double), allocatable, target :: copy(:)
    status = set_values_of_view(matrix, packed_F64(values, copy))
  end function

  integer(c_int) function matrix_set_values_2(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in), target :: values(..)
    real(c_float), allocatable, target :: copy(:)
    status = set_values_of_view(matrix, packed_F32(values, copy))
  end function

  integer(c_int) function matrix_set_values_3(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_double_complex), intent(in), target :: values(..)
    complex(c_double_complex), allocatable, target :: copy(:)
    status = set_values_of_view(matrix, packed_C128(values, copy))
  end function

  integer(c_int) function matrix_set_values_4(matrix, values) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_float_complex), intent(in), target :: values(..)
    complex(c_float_complex), allocatable, target :: copy(:)
    status = set_values_of_view(matrix, packed_C64(values, copy))
  end function

  integer(c_int) function matrix_multiply_1(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: alpha, beta
    real(c_double), intent(in), target :: x(..)
    real(c_double), intent(inout), target :: y(..)
    real(c_double), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_F64(x, x_copy), &
        cmplx(beta, kind=c_double), packed_F64(y, y_copy))
    if (allocated(y_copy)) call put_back_F64(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_2(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in) :: alpha, beta
    real(c_float), intent(in), target :: x(..)
    real(c_float), intent(inout), target :: y(..)
    real(c_float), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_F32(x, x_copy), &
        cmplx(beta, kind=c_double), packed_F32(y, y_copy))
    if (allocated(y_copy)) call put_back_F32(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_3(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: alpha, beta
    complex(c_double_complex), intent(in), target :: x(..)
    complex(c_double_complex), intent(inout), target :: y(..)
    complex(c_double_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_C128(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C128(y, y_copy))
    if (allocated(y_copy)) call put_back_C128(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_4(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in) :: alpha, beta
    complex(c_float_complex), intent(in), target :: x(..)
    complex(c_float_complex), intent(inout), target :: y(..)
    complex(c_float_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_C64(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C64(y, y_copy))
    if (allocated(y_copy)) call put_back_C64(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_ordered_1(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: alpha, beta
    real(c_double), intent(in), target :: x(..)
    real(c_double), intent(inout), target :: y(..)
    real(c_double), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_in_order(matrix, cmplx(alpha, kind=c_double), packed_F64(x, x_copy), &
        cmplx(beta, kind=c_double), packed_F64(y, y_copy))
    if (allocated(y_copy)) call put_back_F64(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_ordered_2(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in) :: alpha, beta
    real(c_float), intent(in), target :: x(..)
    real(c_float), intent(inout), target :: y(..)
    real(c_float), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_in_order(matrix, cmplx(alpha, kind=c_double), packed_F32(x, x_copy), &
        cmplx(beta, kind=c_double), packed_F32(y, y_copy))
    if (allocated(y_copy)) call put_back_F32(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_ordered_3(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_double), intent(in) :: alpha, beta
    complex(c_double_complex), intent(in), target :: x(..)
    complex(c_double_complex), intent(inout), target :: y(..)
    complex(c_double_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_in_order(matrix, cmplx(alpha, kind=c_double), packed_C128(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C128(y, y_copy))
    if (allocated(y_copy)) call put_back_C128(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_ordered_4(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    real(c_float), intent(in) :: alpha, beta
    complex(c_float_complex), intent(in), target :: x(..)
    complex(c_float_complex), intent(inout), target :: y(..)
    complex(c_float_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_in_order(matrix, cmplx(alpha, kind=c_double), packed_C64(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C64(y, y_copy))
    if (allocated(y_copy)) call put_back_C64(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_5(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_double), intent(in) :: alpha, beta
    complex(c_double_complex), intent(in), target :: x(..)
    complex(c_double_complex), intent(inout), target :: y(..)
    complex(c_double_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_C128(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C128(y, y_copy))
    if (allocated(y_copy)) call put_back_C128(y_copy, y)
  end function

  integer(c_int) function matrix_multiply_6(matrix, alpha, x, beta, y) result(status)
    type(weft_matrix), intent(in) :: matrix
    complex(c_float), intent(in) :: alpha, beta
    complex(c_float_complex), intent(in), target :: x(..)
    complex(c_float_complex), intent(inout), target :: y(..)
    complex(c_float_complex), allocatable, target :: x_copy(:), y_copy(:)
    status = multiply_views(matrix, cmplx(alpha, kind=c_double), packed_C64(x, x_copy), &
        cmplx(beta, kind=c_double), packed_C64(y, y_copy))
    if (allocated(y_copy)) call put_back_C64(y_copy, y)
  end function

  integer(c_int) function spmm_run_1(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    real(c_double), intent(in) :: alpha, beta
    real(c_double), intent(in), target :: x(..)
    real(c_double), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_F64(x), cmplx(beta, &
        kind=c_double), whole_F64(y))
  end function
  integer(c_int) function spmm_run_2(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    real(c_float), intent(in) :: alpha, beta
    real(c_float), intent(in), target :: x(..)
    real(c_float), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_F32(x), cmplx(beta, &
        kind=c_double), whole_F32(y))
  end function
  integer(c_int) function spmm_run_3(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    real(c_double), intent(in) :: alpha, beta
    complex(c_double_complex), intent(in), target :: x(..)
    complex(c_double_complex), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_C128(x), cmplx(beta, &
        kind=c_double), whole_C128(y))
  end function
  integer(c_int) function spmm_run_4(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    real(c_float), intent(in) :: alpha, beta
    complex(c_float_complex), intent(in), target :: x(..)
    complex(c_float_complex), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_C64(x), cmplx(beta, &
        kind=c_double), whole_C64(y))
  end function
  integer(c_int) function spmm_run_5(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    complex(c_double), intent(in) :: alpha, beta
    complex(c_double_complex), intent(in), target :: x(..)
    complex(c_double_complex), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_C128(x), cmplx(beta, &
        kind=c_double), whole_C128(y))
  end function
  integer(c_int) function spmm_run_6(plan, alpha, x, beta, y) result(status)
    type(weft_spmm), intent(in) :: plan
    complex(c_float), intent(in) :: alpha, beta
    complex(c_float_complex), intent(in), target :: x(..)
    complex(c_float_complex), intent(inout), target :: y(..)
    status = spmm_on_views(plan, cmplx(alpha, kind=c_double), whole_C64(x), cmplx(beta, &
        kind=c_double), whole_C64(y))
  end function
  integer(c_int) function row_partition_forward_1(partition, given, moved) result(status)
    type(weft_row_partition), intent(in) :: partition
    real(c_double), intent(in), target :: given(..)
    real(c_double), intent(inout), target :: moved(..)
    real(c_double), allocatable, target :: given_copy(:), moved_copy(:)
    status = move_views(partition, packed_F64(given, given_copy), packed_F64(moved, moved_copy), &
        .true.)
    if (allocated(moved_copy)) call put_back_F64(moved_copy, moved)
  end function

  integer(c_int) function row_partition_forward_2(partition, given, moved) result(status)
    type(weft_row_partition), intent(in) :: partition
    real(c_float), intent(in), target :: given(..)
    real(c_float), intent(inout), target :: moved(..)
    real(c_float), allocatable, target :: given_copy(:), moved_copy(:)
    status = move_views(partition, packed_F32(given, given_copy), packed_F32(moved, moved_copy), &
        .true.)
    if (allocated(moved_copy)) call put_back_F32(moved_copy, moved)
  end function

  integer(c_int) function row_partition_forward_3(partition, given, moved) result(status)
    type(weft_row_partition), intent(in) :: partition
    complex(c_double_complex), intent(in), target :: given(..)
    complex(c_double_complex), intent(inout), target :: moved(..)
    complex(c_double_complex), allocatable, target :: given_copy(:), moved_copy(:)
    status = move_views(partition, packed_C128(given, given_copy), packed_C128(moved, moved_copy), &
        .true.)
    if (allocated(moved_copy)) call put_back_C128(moved_copy, moved)
  end function

  integer(c_int) function row_partition_forward_4(partition, given, moved) result(status)
    type(weft_row_partition), intent(in) :: partition
    complex(c_float_complex), intent(in), target :: given(..)
    complex(c_float_complex), intent(inout), target :: moved(..)
    complex(c_float_complex), allocatable, target :: given_copy(:), moved_copy(:)
    status = move_views(partition, packed_C64(given, given_copy), packed_C64(moved, moved_copy), &
        .true.)
    if (allocated(moved_copy)) call put_back_C64(moved_copy, moved)
  end function

  integer(c_int) function row_partition_backward_1(partition, moved, given) result(status)
    type(weft_row_partition), intent(in) :: partition
    real(c_double), intent(in), target :: moved(..)
    real(c_double), intent(inout), target :: given(..)
    real(c_double), allocatable, target :: moved_copy(:), given_copy(:)
    status = move_views(partition, packed_F64(given, given_copy), packed_F64(moved, moved_copy), &
        .false.)
    if (allocated(given_copy)) call put_back_F64(given_copy, given)
  end function

  integer(c_int) function row_partition_backward_2(partition, moved, given) result(status)
    type(weft_row_partition), intent(in) :: partition
    real(c_float), intent(in), target :: moved(..)
    real(c_float), intent(inout), target :: given(..)
    real(c_float), allocatable, target :: moved_copy(:), given_copy(:)
    status = move_views(partition, packed_F32(given, given_copy), packed_F32(moved, moved_copy), &
        .false.)
    if (allocated(given_copy)) call put_back_F32(given_copy, given)
  end function

  integer(c_int) function row_partition_backward_3(partition, moved, given) result(status)
    type(weft_row_partition), intent(in) :: partition
    complex(c_double_complex), intent(in), target :: moved(..)
    complex(c_double_complex), intent(inout), target :: given(..)
    complex(c_double_complex), allocatable, target :: moved_copy(:), given_copy(:)
    status = move_views(partition, packed_C128(given, given_copy), packed_C128(moved, moved_copy), &
        .false.)
    if (allocated(given_copy)) call put_back_C128(given_copy, given)
  end function

  integer(c_int) function row_partition_backward_4(partition, moved, given) result(status)
    type(weft_row_partition), intent(in) :: partition
    complex(c_float_complex), intent(in), target :: moved(..)
    complex(c_float_complex), intent(inout), target :: given(..)
    complex(c_float_complex), allocatable, target :: moved_copy(:), given_copy(:)
    status = move_views(partition, packed_C64(given, given_copy), packed_C64(moved, moved_copy), &
        .false.)
    if (allocated(given_copy)) call put_back_C64(given_copy, given)
  end function

  integer(c_int) function solve_1(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_double), intent(in), target :: b(..)
    real(c_double), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    real(c_double), allocatable, target :: b_copy(:), x_copy(:)
    status = solve_views(solver, packed_F64(b, b_copy), packed_F64(x, x_copy), options, result)
    if (allocated(x_copy)) call put_back_F64(x_copy, x)
  end function

  integer(c_int) function solve_2(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_float), intent(in), target :: b(..)
    real(c_float), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    real(c_float), allocatable, target :: b_copy(:), x_copy(:)
    status = solve_views(solver, packed_F32(b, b_copy), packed_F32(x, x_copy), options, result)
    if (allocated(x_copy)) call put_back_F32(x_copy, x)
  end function

  integer(c_int) function solve_3(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    complex(c_double_complex), intent(in), target :: b(..)
    complex(c_double_complex), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    complex(c_double_complex), allocatable, target :: b_copy(:), x_copy(:)
    status = solve_views(solver, packed_C128(b, b_copy), packed_C128(x, x_copy), options, result)
    if (allocated(x_copy)) call put_back_C128(x_copy, x)
  end function

  integer(c_int) function solve_4(solver, b, x, options, result) result(status)
    type(weft_solver), intent(in) :: solver
    complex(c_float_complex), intent(in), target :: b(..)
    complex(c_float_complex), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: result
    complex(c_float_complex), allocatable, target :: b_copy(:), x_copy(:)
    status = solve_views(solver, packed_C64(b, b_copy), packed_C64(x, x_copy), options, result)
    if (allocated(x_copy)) call put_back_C64(x_copy, x)
  end function

  integer(c_int) function solve_several_1(solver, b, x, options, results) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_double), intent(in), target :: b(..)
    real(c_double), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    status = solve_columns(solver, whole_F64(b), whole_F64(x), options, results)
  end function

  integer(c_int) function solve_several_2(solver, b, x, options, results) result(status)
    type(weft_solver), intent(in) :: solver
    real(c_float), intent(in), target :: b(..)
    real(c_float), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    status = solve_columns(solver, whole_F32(b), whole_F32(x), options, results)
  end function

  integer(c_int) function solve_several_3(solver, b, x, options, results) result(status)
    type(weft_solver), intent(in) :: solver
    complex(c_double_complex), intent(in), target :: b(..)
    complex(c_double_complex), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    status = solve_columns(solver, whole_C128(b), whole_C128(x), options, results)
  end function

  integer(c_int) function solve_several_4(solver, b, x, options, results) result(status)
    type(weft_solver), intent(in) :: solver
    complex(c_float_complex), intent(in), target :: b(..)
    complex(c_float_complex), intent(inout), target :: x(..)
    type(weft_solve_options), intent(in), optional :: options
    type(weft_solve_result), intent(out), optional :: results(:)
    status = solve_columns(solver, whole_C64(b), whole_C64(x), options, results)
  end function

  integer(c_int) function gemm_run_1(gemm, alpha, a, b, beta, c) result(status)
    type(weft_gemm), intent(in) :: gemm
    real(c_double), intent(in) :: alpha, beta
    real(c_double), intent(in), target :: a(..), b(..)
    real(c_double), intent(inout), target :: c(..)
    status = gemm_on_views(gemm, real(alpha, c_double), whole_F64(a), whole_F64(b), real(beta, &
        c_double), whole_F64(c))
  end function

  integer(c_int) function gemm_run_2(gemm, alpha, a, b, beta, c) result(status)
    type(weft_gemm), intent(in) :: gemm
    real(c_float), intent(in) :: alpha, beta
    real(c_float), intent(in), target :: a(..), b(..)
    real(c_float), intent(inout), target :: c(..)
    status = gemm_on_views(gemm, real(alpha, c_double), whole_F32(a), whole_F32(b), real(beta, &
        c_double), whole_F32(c))
  end function

  integer(c_int) function stencil_apply_1(plan, input, output) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    real(c_double), target :: input(..)
    real(c_double), intent(inout), target :: output(..)
    status = weft_stencil_apply(plan, [whole_F64(input)], [whole_F64(output)])
  end function

  integer(c_int) function stencil_apply_2(plan, input, output) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    real(c_float), target :: input(..)
    real(c_float), intent(inout), target :: output(..)
    status = weft_stencil_apply(plan, [whole_F32(input)], [whole_F32(output)])
  end function

  integer(c_int) function grid_set_table_1(grid, name, entries) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    real(c_double), intent(in), contiguous, target :: entries(..)
    status = set_table_of_view(grid, name, whole_F64(entries))
  end function

  integer(c_int) function grid_set_table_2(grid, name, entries) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    real(c_float), intent(in), contiguous, target :: entries(..)
    status = set_table_of_view(grid, name, whole_F32(entries))
  end function

  integer(c_int) function grid_set_table_3(grid, name, entries) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    integer(c_int32_t), intent(in), contiguous, target :: entries(..)
    status = set_table_of_view(grid, name, whole_I32(entries))
  end function

  integer(c_int) function grid_set_table_4(grid, name, entries) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    integer(c_int64_t), intent(in), contiguous, target :: entries(..)
    status = set_table_of_view(grid, name, whole_I64(entries))
  end function

  integer(c_int) function grid_set_table_5(grid, name, entries, blocks) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    integer(c_int32_t), intent(in), contiguous, target :: entries(..), blocks(..)
    status = set_table_of_view(grid, name, whole_I32(entries), whole_I32(blocks))
  end function

  integer(c_int) function grid_set_table_6(grid, name, entries, blocks) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    integer(c_int64_t), intent(in), contiguous, target :: entries(..), blocks(..)
    status = set_table_of_view(grid, name, whole_I64(entries), whole_I64(blocks))
  end function

  integer(c_int) function exchange_swap_1(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:), other(:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_2(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_3(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_4(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_5(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_6(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_double), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_7(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:), other(:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_8(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_9(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_10(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_11(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_12(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    real(c_float), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_13(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:), other(:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_14(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_15(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_16(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_17(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_18(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_19(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:), other(:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_20(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_21(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_22(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_23(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function exchange_swap_24(plan, array, other) result(status)
    type(weft_exchange), intent(in) :: plan
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_exchange_swap(plan, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_1(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:), other(:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_2(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_3(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_4(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_5(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_6(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_7(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:), other(:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_8(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_9(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_10(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_11(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_12(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_13(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:), other(:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_14(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_15(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_16(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_17(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_18(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_19(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:), other(:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_20(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:,:), other(:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_21(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:,:,:), other(:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_22(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:), other(:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_23(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:,:), other(:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_swap_24(graph, array, other) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: array(:,:,:,:,:,:), other(:,:,:,:,:,:)
    status = weft_graph_swap(graph, weft_view_of(array), weft_view_of(other))
  end function

  integer(c_int) function graph_get_array_1(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:)
    real(c_double), intent(out), pointer :: array(:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):) => array
  end function

  integer(c_int) function graph_get_array_2(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:,:)
    real(c_double), intent(out), pointer :: array(:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):) => array
  end function

  integer(c_int) function graph_get_array_3(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:,:,:)
    real(c_double), intent(out), pointer :: array(:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):) => array
  end function

  integer(c_int) function graph_get_array_4(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:,:,:,:)
    real(c_double), intent(out), pointer :: array(:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):) => &
        array
  end function

  integer(c_int) function graph_get_array_5(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:,:,:,:,:)
    real(c_double), intent(out), pointer :: array(:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):) => array
  end function

  integer(c_int) function graph_get_array_6(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_double), intent(in), pointer :: recorded(:,:,:,:,:,:)
    real(c_double), intent(out), pointer :: array(:,:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):, lbound(recorded,6):) => array
  end function

  integer(c_int) function graph_get_array_7(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:)
    real(c_float), intent(out), pointer :: array(:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):) => array
  end function

  integer(c_int) function graph_get_array_8(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:,:)
    real(c_float), intent(out), pointer :: array(:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):) => array
  end function

  integer(c_int) function graph_get_array_9(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:,:,:)
    real(c_float), intent(out), pointer :: array(:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):) => array
  end function

  integer(c_int) function graph_get_array_10(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:,:,:,:)
    real(c_float), intent(out), pointer :: array(:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):) => &
        array
  end function

  integer(c_int) function graph_get_array_11(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:,:,:,:,:)
    real(c_float), intent(out), pointer :: array(:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):) => array
  end function

  integer(c_int) function graph_get_array_12(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    real(c_float), intent(in), pointer :: recorded(:,:,:,:,:,:)
    real(c_float), intent(out), pointer :: array(:,:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):, lbound(recorded,6):) => array
  end function

  integer(c_int) function graph_get_array_13(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:)
    integer(c_int32_t), intent(out), pointer :: array(:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):) => array
  end function

  integer(c_int) function graph_get_array_14(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:,:)
    integer(c_int32_t), intent(out), pointer :: array(:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):) => array
  end function

  integer(c_int) function graph_get_array_15(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:,:,:)
    integer(c_int32_t), intent(out), pointer :: array(:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):) => array
  end function

  integer(c_int) function graph_get_array_16(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:,:,:,:)
    integer(c_int32_t), intent(out), pointer :: array(:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):) => &
        array
  end function

  integer(c_int) function graph_get_array_17(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:,:,:,:,:)
    integer(c_int32_t), intent(out), pointer :: array(:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):) => array
  end function

  integer(c_int) function graph_get_array_18(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int32_t), intent(in), pointer :: recorded(:,:,:,:,:,:)
    integer(c_int32_t), intent(out), pointer :: array(:,:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):, lbound(recorded,6):) => array
  end function

  integer(c_int) function graph_get_array_19(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:)
    integer(c_int64_t), intent(out), pointer :: array(:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):) => array
  end function

  integer(c_int) function graph_get_array_20(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:,:)
    integer(c_int64_t), intent(out), pointer :: array(:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):) => array
  end function

  integer(c_int) function graph_get_array_21(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:,:,:)
    integer(c_int64_t), intent(out), pointer :: array(:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):) => array
  end function

  integer(c_int) function graph_get_array_22(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:,:,:,:)
    integer(c_int64_t), intent(out), pointer :: array(:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):) => &
        array
  end function

  integer(c_int) function graph_get_array_23(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:,:,:,:,:)
    integer(c_int64_t), intent(out), pointer :: array(:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):) => array
  end function

  integer(c_int) function graph_get_array_24(graph, recorded, array) result(status)
    type(weft_graph), intent(in) :: graph
    integer(c_int64_t), intent(in), pointer :: recorded(:,:,:,:,:,:)
    integer(c_int64_t), intent(out), pointer :: array(:,:,:,:,:,:)
    type(c_ptr) :: address
    status = array_now(graph, weft_view_of(recorded), address)
    array => recorded
    if (.not. c_associated(address)) return
    call c_f_pointer(address, array, shape(recorded))
    array(lbound(recorded,1):, lbound(recorded,2):, lbound(recorded,3):, lbound(recorded,4):, &
        lbound(recorded,5):, lbound(recorded,6):) => array
  end function

end module

