! Stencils, with each field held against the plan's type and layout.
module weft_stencils
  use, intrinsic :: iso_c_binding
  use weft_api
  use weft_checks
  implicit none
  private
  public :: weft_input, weft_output, weft_stencil_create, weft_stencil_compose
  public :: weft_stencil_plan_create, weft_stencil_apply, weft_graph_add_stencil
  public :: weft_stencil_tune, weft_stencil_time, address_of_field

  ! Addresses come last, which gfortran 12 tries first. It takes the result of a c_loc that came
  ! through another module for any type.
  interface weft_stencil_apply
    module procedure apply_to_views, apply_to_addresses
  end interface

  interface weft_graph_add_stencil
    module procedure add_on_views, add_on_addresses
  end interface

  interface weft_stencil_tune
    module procedure tune_on_views, tune_on_addresses
  end interface

  interface weft_stencil_time
    module procedure time_on_views, time_on_addresses
  end interface

contains

  ! For the sources of weft_stencil_compose, counted from 1.
  pure integer(c_int) function weft_output(number)
    integer, intent(in) :: number
    weft_output = number - 1
  end function

  pure integer(c_int) function weft_input(number)
    integer, intent(in) :: number
    weft_input = -number
  end function

  integer(c_int) function weft_stencil_create(grid, inputs, input_count, output_points, &
      output_count, stencil) result(status)
    type(weft_grid), intent(in) :: grid
    type(weft_stencil_input), intent(in) :: inputs(:)
    integer(c_int), intent(in) :: input_count, output_points, output_count
    type(weft_stencil), intent(inout) :: stencil
    status = c_weft_stencil_create(grid, inputs, &
        merge(input_count, -1_c_int, counted("inputs", inputs%width /= 0, input_count)), &
        output_points, output_count, stencil)
  end function

  ! The library says so if it reaches the end of the sources.
  integer(c_int) function weft_stencil_compose(first, second, sources, stencil) result(status)
    type(weft_stencil), intent(in) :: first, second
    integer(c_int), intent(in), optional :: sources(:)
    type(weft_stencil), intent(inout) :: stencil
    if (present(sources)) then
      status = c_weft_stencil_compose(first, second, [sources, WEFT_MOST_FIELDS], stencil)
    else
      status = c_weft_stencil_compose(first, second, stencil=stencil)
    end if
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

  pure function shape_of(info, points) result(extents)
    type(weft_stencil_info), intent(in) :: info
    integer(c_int), intent(in) :: points
    integer(c_int64_t), allocatable :: extents(:)
    integer(c_int64_t) :: levels, columns
    levels = info%levels
    columns = info%elements(points) / levels
    select case (info%layout)
    case (WEFT_BLOCKED)
      extents = [info%nproma, levels, columns / info%nproma]
    case (WEFT_LEVELS_CONTIGUOUS)
      extents = [levels, columns]
    case default
      extents = [columns, levels]
    end select
  end function

  ! Extents of 1 do not matter. A field may also be flat, or have blocks to spare.
  pure logical function has_shape(view, wanted)
    type(weft_view), intent(in) :: view
    integer(c_int64_t), intent(in) :: wanted(:)
    associate (given => view%extent(1:view%dims))
      if (size(given) == 1) then
        has_shape = given(1) == product(wanted) .or. given(1) < 0
      else if (size(given) == 3 .and. size(wanted) == 3) then
        has_shape = all(given(1:2) == wanted(1:2)) .and. (given(3) >= wanted(3) .or. given(3) < 0)
      else
        has_shape = count(given /= 1) == count(wanted /= 1)
        if (has_shape) has_shape = all(pack(given, given /= 1) == pack(wanted, wanted /= 1) .or. &
            pack(given, given /= 1) < 0)
      end if
    end associate
  end function

  type(c_ptr) function address_of_field(info, view, name, points) result(field)
    type(weft_stencil_info), intent(in) :: info
    type(weft_view), intent(in) :: view
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: points
    character(*), parameter :: layouts(0:2) = [character(22) :: "points, levels", &
        "levels, points", "nproma, levels, blocks"]
    field = spanning(view, name, info%type, min(info%elements(points), 1_c_int64_t))
    if (.not. c_associated(field) .or. info%elements(points) == 0) return
    if (has_shape(view, shape_of(info, points))) return
    if (.not. refused(shaped(name, view) // ", but the plan's (" // trim(layouts(info%layout)) // &
        ") are " // text(shape_of(info, points)))) field = c_null_ptr
  end function

  ! Null where a field is wrong. Lists of the wrong length are left for `suit` to refuse.
  subroutine locate(plan, inputs, outputs, from, to)
    type(weft_stencil_plan), intent(in) :: plan
    type(weft_view), intent(in) :: inputs(:), outputs(:)
    type(c_ptr), intent(out) :: from(:), to(:)
    type(weft_stencil_info) :: info
    integer :: i
    from = [(inputs(i)%array, i=1, size(inputs))]
    to = [(outputs(i)%array, i=1, size(outputs))]
    if (weft_stencil_get_info(plan, info) /= WEFT_OK) return
    if (size(inputs) < info%inputs .or. size(outputs) < info%outputs) return
    do i = 1, info%inputs
      from(i) = address_of_field(info, inputs(i), "input " // text(i), info%input_points(i))
    end do
    do i = 1, info%outputs
      to(i) = address_of_field(info, outputs(i), "output " // text(i), info%output_points)
    end do
  end subroutine

  logical function are_all(what, fields, count)
    character(*), intent(in) :: what
    type(c_ptr), intent(in) :: fields(:)
    integer(c_int), intent(in) :: count
    integer :: i
    are_all = size(fields) >= count
    do i = count + 1, size(fields)
      if (c_associated(fields(i))) are_all = .false.
    end do
    if (.not. are_all) are_all = refused("the stencil has " // text(count) // " " // what // &
        ", but is given " // text(size(fields)))
  end function

  logical function suit(plan, inputs, outputs)
    type(weft_stencil_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: inputs(:), outputs(:)
    type(weft_stencil_info) :: info
    suit = weft_stencil_get_info(plan, info) == WEFT_OK
    if (suit) suit = are_all("inputs", inputs, info%inputs)
    if (suit) suit = are_all("outputs", outputs, info%outputs)
  end function

  integer(c_int) function apply_to_addresses(plan, inputs, outputs) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: inputs(:), outputs(:)
    if (suit(plan, inputs, outputs)) then
      status = c_weft_stencil_apply(plan, inputs, outputs)
    else
      status = c_weft_stencil_apply(plan)
    end if
  end function

  integer(c_int) function apply_to_views(plan, inputs, outputs) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(weft_view), intent(in) :: inputs(:), outputs(:)
    type(c_ptr) :: from(size(inputs)), to(size(outputs))
    call locate(plan, inputs, outputs, from, to)
    status = apply_to_addresses(plan, from, to)
  end function

  integer(c_int) function add_on_addresses(graph, name, plan, inputs, outputs, node) result(status)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_stencil_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: inputs(:), outputs(:)
    integer(c_int), intent(inout), optional :: node
    if (suit(plan, inputs, outputs)) then
      status = c_weft_graph_add_stencil(graph, trim(name) // c_null_char, plan, inputs, outputs, &
          node)
    else
      status = c_weft_graph_add_stencil(graph, trim(name) // c_null_char, plan, node=node)
    end if
  end function

  integer(c_int) function add_on_views(graph, name, plan, inputs, outputs, node) result(status)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_stencil_plan), intent(in) :: plan
    type(weft_view), intent(in) :: inputs(:), outputs(:)
    integer(c_int), intent(inout), optional :: node
    type(c_ptr) :: from(size(inputs)), to(size(outputs))
    call locate(plan, inputs, outputs, from, to)
    status = add_on_addresses(graph, name, plan, from, to, node)
  end function

  integer(c_int) function tune_on_addresses(plan, inputs, outputs, report, user) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: inputs(:), outputs(:), user
    type(c_funptr), intent(in) :: report
    if (suit(plan, inputs, outputs)) then
      status = c_weft_stencil_tune(plan, inputs, outputs, report, user)
    else
      status = c_weft_stencil_tune(plan, report=report, user=user)
    end if
  end function

  integer(c_int) function tune_on_views(plan, inputs, outputs, report, user) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(weft_view), intent(in) :: inputs(:), outputs(:)
    type(c_funptr), intent(in) :: report
    type(c_ptr), intent(in) :: user
    type(c_ptr) :: from(size(inputs)), to(size(outputs))
    call locate(plan, inputs, outputs, from, to)
    status = tune_on_addresses(plan, from, to, report, user)
  end function

  integer(c_int) function time_on_addresses(plan, inputs, outputs, repeats, seconds) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: inputs(:), outputs(:)
    integer(c_int), intent(in) :: repeats
    real(c_double), intent(inout) :: seconds
    if (suit(plan, inputs, outputs)) then
      status = c_weft_stencil_time(plan, inputs, outputs, repeats, seconds)
    else
      status = c_weft_stencil_time(plan, repeats=repeats, seconds=seconds)
    end if
  end function

  integer(c_int) function time_on_views(plan, inputs, outputs, repeats, seconds) result(status)
    type(weft_stencil_plan), intent(in) :: plan
    type(weft_view), intent(in) :: inputs(:), outputs(:)
    integer(c_int), intent(in) :: repeats
    real(c_double), intent(inout) :: seconds
    type(c_ptr) :: from(size(inputs)), to(size(outputs))
    call locate(plan, inputs, outputs, from, to)
    status = time_on_addresses(plan, from, to, repeats, seconds)
  end function
end module

