! Weft from Fortran. It has the names of the C headers, which are its reference; docs/fortran.md
! says what differs. It needs no module of MPI, and no preprocessor.
module weft
  use weft_api
  use weft_arrays
  use weft_checks, only: refused, text
  use weft_diffusions
  use weft_exchanges
  use weft_graphs
  use weft_grids
  use weft_products
  use weft_sections
  use weft_stencils
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t, c_intptr_t, &
      c_null_char, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private :: c_double, c_int, c_int64_t, c_intptr_t, &
      c_null_char, c_null_ptr, c_ptr
  private :: error_unit, MPI_Comm, refused, text
  private :: create_for_handle, create_for_f08, set_stream_by_number
  private :: matrix_of_views, set_values_of_view, multiply_views, solve_views, gemm_on_views
  private :: solve_columns, address_of_field
  private :: array_now, set_table_of_view, spmm_on_views, move_views, multiply_in_order

  ! Interoperable types that are declared alike are one type, so this is mpi_f08's.
  type, bind(C) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  interface weft_context_create_mpi
    module procedure create_for_handle, create_for_f08
  end interface

  interface weft_context_set_stream
    module procedure set_stream_by_number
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
end module
