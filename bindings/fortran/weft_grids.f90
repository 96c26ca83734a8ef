! Grids and their tables, counted from 1.
module weft_grids
  use, intrinsic :: iso_c_binding
  use weft_api
  use weft_checks
  implicit none
  private
  public :: weft_grid_load, weft_table_of, set_table_of_view
  public :: weft_grid_get_table, weft_grid_get_global_indices

  integer(c_int32_t), parameter, public :: WEFT_BEYOND_HALO = ibset(0_c_int32_t, 31)

  ! The library refuses it.
  type(weft_table), parameter :: no_table = weft_table(slots=-1)

  ! Copies of a grid's tables, as (slot, point).
  interface weft_grid_get_table
    module procedure copy_neighbours, copy_numbers
  end interface

contains

  ! Without options the base is still 1, as in the tables that the grid hands out.
  integer(c_int) function weft_grid_load(ctx, source, options, grid) result(status)
    type(weft_context), intent(in) :: ctx
    character(*), intent(in) :: source
    type(weft_grid_options), intent(in), optional :: options
    type(weft_grid), intent(inout) :: grid
    type(weft_grid_options) :: chosen
    if (present(options)) chosen = options
    status = c_weft_grid_load(ctx, trim(source) // c_null_char, chosen, grid)
  end function

  ! The slots are along `slot_dim`, or there is one; likewise the levels. The other dimensions number
  ! the points, and the last of those may count ICON's blocks.
  type(weft_table) function weft_table_of(entries, slot_dim, blocks, level_dim) result(table)
    type(weft_view), intent(in) :: entries
    integer, intent(in), optional :: slot_dim, level_dim
    type(weft_view), intent(in), optional :: blocks
    logical :: fits
    integer :: dim, slots_at, levels_at
    slots_at = 0
    levels_at = 0
    if (present(slot_dim)) slots_at = slot_dim
    if (present(level_dim)) levels_at = level_dim
    fits = min(slots_at, levels_at) >= 0 .and. max(slots_at, levels_at) <= entries%dims .and. &
        entries%offset == 0
    table = weft_table(entries=entries%array, type=entries%type, points=1, slots=1, &
        point_stride=1, slot_stride=1)
    do dim = 1, entries%dims
      if (dim == slots_at) then
        table%slots = int(entries%extent(dim), c_int)
        table%slot_stride = entries%stride(dim)
      else if (dim == levels_at) then
        table%levels = entries%extent(dim)
        table%level_stride = entries%stride(dim)
      else if (entries%extent(dim) /= 1) then
        if (table%points == 1) table%point_stride = entries%stride(dim)
        fits = fits .and. table%nproma == 0
        if (entries%stride(dim) /= table%points * table%point_stride) then
          table%nproma = table%points
          table%block_stride = entries%stride(dim)
        end if
        table%points = table%points * entries%extent(dim)
      end if
    end do
    if (present(blocks)) then
      table%blocks = blocks%array
      fits = fits .and. blocks%type == entries%type .and. blocks%offset == 0 .and. &
          all(blocks%extent == entries%extent) .and. all(blocks%stride == entries%stride)
    end if
    if (.not. fits .and. table%points /= 0) table = no_table
  end function

  pure integer function slots_of(name)
    integer(c_int), intent(in) :: name
    select case (name)
    case (WEFT_V2E, WEFT_RBF_COEFF_1, WEFT_RBF_COEFF_2, WEFT_EDGE_ORIENTATION)
      slots_of = 6
    case (WEFT_E2C2V, WEFT_PRIMAL_NORMAL_VERT_V1, WEFT_PRIMAL_NORMAL_VERT_V2, &
        WEFT_DUAL_NORMAL_VERT_V1, WEFT_DUAL_NORMAL_VERT_V2, WEFT_GEOFAC_N2S:WEFT_GEOFAC_GRG_Y)
      slots_of = 4
    case (WEFT_C2E, WEFT_C2V, WEFT_ORIENTATION_OF_NORMAL, WEFT_C2E2C, WEFT_GEOFAC_DIV, &
        WEFT_E_BLN_C_S)
      slots_of = 3
    case (WEFT_E2C, WEFT_VERTEX_COORDINATES:WEFT_CELL_COORDINATES)
      slots_of = 2
    case default
      slots_of = 1
    end select
  end function

  ! Whether these extents are just the points, or blocks of them with at most one to spare.
  pure logical function numbers_points(extents, points)
    integer(c_int64_t), intent(in) :: extents(:), points
    integer(c_int64_t) :: spare
    spare = product(extents) - points
    numbers_points = spare == 0 .or. any(extents < 0)
    if (size(extents) > 1 .and. spare > 0) numbers_points = spare < 2 * extents(1)
  end function

  ! The shape says whether the slots come first or last. ICON has those of the cells' factors in the
  ! middle.
  integer(c_int) function set_table_of_view(grid, name, entries, blocks) result(status)
    type(weft_grid), intent(in) :: grid
    integer(c_int), intent(in) :: name
    type(weft_view), intent(in) :: entries
    type(weft_view), intent(in), optional :: blocks
    type(weft_grid_info) :: info
    type(weft_table) :: table
    logical :: first, middle, last, fits
    status = weft_grid_get_info(grid, info)
    if (status /= WEFT_OK) return
    associate (n => entries%dims, extent => entries%extent, slots => slots_of(name), &
        points => info%points(points_of(name)))
      first = n > 1 .and. extent(1) == slots .and. numbers_points(extent(2:n), points)
      last = n > 1 .and. extent(max(n, 1)) == slots .and. numbers_points(extent(1:n - 1), points)
      middle = n == 3 .and. name >= WEFT_GEOFAC_DIV .and. extent(2) == slots .and. &
          numbers_points(extent(1:3:2), points)
      if (slots == 1 .and. numbers_points(extent(1:n), points)) then
        table = weft_table_of(entries, blocks=blocks)
      else if (count([first, middle, last]) == 1) then
        table = weft_table_of(entries, merge(1, merge(2, n, middle), first), blocks)
      else if (first .or. middle) then
        fits = refused(shaped("the table", entries) // ", so its slots may be first or last, " // &
            "or between: say which with weft_table_of")
        table = no_table
      else
        fits = refused(shaped("the table", entries) // ", and must have " // text(points) // &
            " points, with " // text(slots) // " slots in its first or last dimension")
        table = no_table
      end if
    end associate
    status = weft_grid_set_table(grid, name, table)
  end function

  ! A missing neighbour is 0, and one that is not on this rank is WEFT_BEYOND_HALO.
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
      numbers = merge(integers, integers + 1, integers == WEFT_BEYOND_HALO)
    else
      call c_f_pointer(table%entries, reals, shape(numbers))
      numbers = reals
    end if
  end function

  pure integer(c_int) function points_of(name)
    integer(c_int), intent(in) :: name
    select case (name)
    case (WEFT_V2E, WEFT_RBF_COEFF_1, WEFT_RBF_COEFF_2, WEFT_DUAL_AREA, WEFT_EDGE_ORIENTATION, &
        WEFT_VERTEX_COORDINATES, WEFT_REFIN_V_CTRL)
      points_of = WEFT_VERTICES
    case (WEFT_C2E, WEFT_C2V, WEFT_CELL_AREA, WEFT_ORIENTATION_OF_NORMAL, WEFT_CELL_COORDINATES, &
        WEFT_REFIN_C_CTRL, WEFT_C2E2C, WEFT_GEOFAC_DIV:WEFT_E_BLN_C_S)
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
end module

