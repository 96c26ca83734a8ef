! ICON's diffusion, with each field held against the plan's type and layout.
module weft_diffusions
  use, intrinsic :: iso_c_binding
  use weft_api
  use weft_checks, only: refused, text
  use weft_stencils, only: address_of_field
  implicit none
  private
  public :: weft_diffusion_create, weft_diffusion_apply, weft_graph_add_diffusion
  public :: weft_diffusion_fields_of

contains

  type(c_ptr) function address_of(table)
    type(weft_table), intent(in), optional, target :: table
    address_of = c_null_ptr
    if (present(table)) address_of = c_loc(table)
  end function

  integer(c_int) function weft_diffusion_create(grid, options, vct_a, plan, namelist, &
      theta_ref_mc, wgtfac_c, zd_diffcoef, zd_vertoffset, zd_intcoef) result(status)
    type(weft_grid), intent(in) :: grid
    type(weft_diffusion_options), intent(in) :: options
    real(c_double), intent(in), contiguous, target :: vct_a(:)
    type(weft_diffusion), intent(inout) :: plan
    type(weft_diffusion_namelist), intent(in), optional :: namelist
    type(weft_table), intent(in), optional, target :: theta_ref_mc, wgtfac_c, zd_diffcoef, &
        zd_vertoffset, zd_intcoef
    type(weft_diffusion_namelist) :: chosen
    type(weft_terrain) :: terrain
    if (present(namelist)) chosen = namelist
    if (size(vct_a) > max(options%levels, 0)) then
      terrain%vct_a = c_loc(vct_a)
    else if (refused("vct_a has " // text(size(vct_a)) // " heights, and needs " // &
        text(options%levels + 1))) then
    end if
    terrain%theta_ref_mc = address_of(theta_ref_mc)
    terrain%wgtfac_c = address_of(wgtfac_c)
    terrain%zd_diffcoef = address_of(zd_diffcoef)
    terrain%zd_vertoffset = address_of(zd_vertoffset)
    terrain%zd_intcoef = address_of(zd_intcoef)
    status = c_weft_diffusion_create(grid, chosen, terrain, options, plan)
  end function

  ! If a view is wrong, the result has no vn, and the call that is given it fails with the cause.
  type(weft_diffusion_fields) function weft_diffusion_fields_of(plan, vn, w, theta_v, exner, &
      div_ic, hdef_ic, dwdx, dwdy, vn_out, w_out, theta_v_out, exner_out) result(fields)
    type(weft_diffusion), intent(in) :: plan
    type(weft_view), intent(in) :: vn
    type(weft_view), intent(in), optional :: w, theta_v, exner, div_ic, hdef_ic, dwdx, dwdy, &
        vn_out, w_out, theta_v_out, exner_out
    type(weft_diffusion_info) :: info
    type(weft_stencil_info) :: full, half, diagnostic
    logical :: all_fit
    all_fit = weft_diffusion_get_info(plan, info) == WEFT_OK
    if (.not. all_fit) return
    full = weft_stencil_info(nproma=info%nproma, layout=info%layout, levels=info%levels, &
        elements=[0_c_int64_t, info%edge_elements, info%cell_elements])
    half = full
    half%levels = info%levels + 1
    half%elements(WEFT_CELLS) = info%half_level_elements
    diagnostic = half
    if (info%mixed /= 0) diagnostic%type = WEFT_F32
    call locate(full, vn, "vn", WEFT_EDGES, fields%vn)
    call locate(half, w, "w", WEFT_CELLS, fields%w)
    call locate(full, theta_v, "theta_v", WEFT_CELLS, fields%theta_v)
    call locate(full, exner, "exner", WEFT_CELLS, fields%exner)
    call locate(full, vn_out, "vn_out", WEFT_EDGES, fields%vn_out)
    call locate(half, w_out, "w_out", WEFT_CELLS, fields%w_out)
    call locate(full, theta_v_out, "theta_v_out", WEFT_CELLS, fields%theta_v_out)
    call locate(full, exner_out, "exner_out", WEFT_CELLS, fields%exner_out)
    call locate(diagnostic, div_ic, "div_ic", WEFT_CELLS, fields%div_ic)
    call locate(diagnostic, hdef_ic, "hdef_ic", WEFT_CELLS, fields%hdef_ic)
    call locate(diagnostic, dwdx, "dwdx", WEFT_CELLS, fields%dwdx)
    call locate(diagnostic, dwdy, "dwdy", WEFT_CELLS, fields%dwdy)
    if (.not. all_fit) fields%vn = c_null_ptr
  contains
    subroutine locate(like, view, name, points, address)
      type(weft_stencil_info), intent(in) :: like
      type(weft_view), intent(in), optional :: view
      character(*), intent(in) :: name
      integer(c_int), intent(in) :: points
      type(c_ptr), intent(inout) :: address
      if (.not. present(view) .or. .not. all_fit) return
      address = address_of_field(like, view, name, points)
      all_fit = c_associated(address) .or. like%elements(points) == 0
    end subroutine
  end function

  pure integer(c_int) function switch(is_on)
    logical, intent(in), optional :: is_on
    switch = 0
    if (present(is_on)) switch = merge(1, 0, is_on)
  end function

  integer(c_int) function weft_diffusion_apply(plan, fields, dtime, initial_run) result(status)
    type(weft_diffusion), intent(in) :: plan
    type(weft_diffusion_fields), intent(in) :: fields
    real(c_double), intent(in) :: dtime
    logical, intent(in), optional :: initial_run
    status = c_weft_diffusion_apply(plan, [fields], dtime, switch(initial_run))
  end function

  integer(c_int) function weft_graph_add_diffusion(graph, name, plan, fields, dtime, initial_run, &
      node) result(status)
    type(weft_graph), intent(in) :: graph
    character(*), intent(in) :: name
    type(weft_diffusion), intent(in) :: plan
    type(weft_diffusion_fields), intent(in) :: fields
    real(c_double), intent(in) :: dtime
    logical, intent(in), optional :: initial_run
    integer(c_int), intent(inout), optional :: node
    status = c_weft_graph_add_diffusion(graph, trim(name) // c_null_char, plan, [fields], dtime, &
        switch(initial_run), node)
  end function
end module

