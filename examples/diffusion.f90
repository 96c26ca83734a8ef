! ICON's diffusion on fields in ICON's own shapes, which OpenACC keeps on the GPU.
! For a GPU, give gfortran -fopenacc -foffload=nvptx-none -foffload-options=-misa=sm_80.
program diffusion_example
  use, intrinsic :: iso_c_binding
  use openacc
  use weft
  implicit none
  integer, parameter :: wp = c_double, nproma = 96, nlev = 20, queue = 1
  integer, parameter :: nblks_e = 20, nblks_c = 14 ! for 1,920 edges and 1,280 cells
  type(weft_context) :: ctx
  type(weft_grid) :: grid
  type(weft_diffusion) :: plan
  real(wp), target :: vn(nproma, nlev, nblks_e)
  real(wp), target, dimension(nproma, nlev, nblks_c) :: theta_v, exner = 1, theta_ref_mc = 300
  real(wp), target, dimension(nproma, nlev + 1, nblks_c) :: w = 0, wgtfac_c = 0.5_wp, div_ic, &
      hdef_ic, dwdx, dwdy
  real(wp) :: vct_a(nlev + 1), heat, energy
  integer :: jk, step
  logical :: on_gpu

  interface ! gfortran has this call only for C
    type(c_ptr) function acc_get_cuda_stream(async) bind(C)
      import
      integer(c_int), value :: async
    end function
  end interface

  ! Before any OpenACC region, so that gfortran's runtime joins Weft's CUDA context.
  on_gpu = acc_get_num_devices(acc_device_nvidia) > 0
  call weft_check(weft_context_create( &
      weft_context_options(device=merge(WEFT_DEVICE_CUDA, WEFT_DEVICE_CPU, on_gpu)), ctx))
  ! A model gives its own decomposition and coefficients to weft_grid_create and _set_table instead.
  call weft_check(weft_grid_load(ctx, "icosahedron:R2B2", grid=grid))

  call random_number(vn)
  call random_number(theta_v)
  vn = 20 * (vn - 0.5_wp)
  theta_v = theta_v + theta_ref_mc
  vct_a = [(1000.0_wp * (nlev + 1 - jk), jk=1, nlev + 1)]
  heat = sum(theta_v)
  energy = sum(vn**2)

  call weft_check(weft_diffusion_create(grid, &
      weft_diffusion_options(levels=nlev, layout=WEFT_BLOCKED, nproma=nproma), vct_a, plan, &
      weft_diffusion_namelist(hdiff_efdt_ratio=36, ndyn_substeps=5), &
      theta_ref_mc=weft_table_of(weft_view_of(theta_ref_mc), level_dim=2), &
      wgtfac_c=weft_table_of(weft_view_of(wgtfac_c), level_dim=2)))

  !$acc data copy(vn, w, theta_v, exner, div_ic, hdef_ic, dwdx, dwdy)
  !$acc wait(queue)
  if (on_gpu) call weft_check(weft_context_set_stream(ctx, acc_get_cuda_stream(queue)))
  do step = 0, 10 ! the model's other kernels go on the same queue
    !$acc host_data use_device(vn, w, theta_v, exner, div_ic, hdef_ic, dwdx, dwdy)
    call diffusion(vn, w, theta_v, exner, div_ic, hdef_ic, dwdx, dwdy, 3600.0_wp, step == 0)
    !$acc end host_data
  end do
  call weft_check(weft_context_wait(ctx))
  !$acc end data

  print "(a, f6.3, a, es9.1)", "energy left", sum(vn**2) / energy, "; change of heat", &
      sum(theta_v) / heat - 1
  call weft_diffusion_destroy(plan)
  call weft_grid_destroy(grid)
  call weft_context_destroy(ctx)
  if (.not. (sum(vn**2) < 0.7_wp * energy .and. abs(sum(theta_v) / heat - 1) < 1e-13_wp)) &
      error stop "the result is wrong"

contains

  subroutine diffusion(vn, w, theta_v, exner, div_ic, hdef_ic, dwdx, dwdy, dtime, linit)
    real(wp), intent(inout), target, dimension(:, :, :) :: vn, w, theta_v, exner, div_ic, hdef_ic, &
        dwdx, dwdy
    real(wp), intent(in) :: dtime
    logical, intent(in) :: linit
    call weft_check(weft_diffusion_apply(plan, weft_diffusion_fields_of(plan, weft_view_of(vn), &
        weft_view_of(w), weft_view_of(theta_v), weft_view_of(exner), weft_view_of(div_ic), &
        weft_view_of(hdef_ic), weft_view_of(dwdx), weft_view_of(dwdy)), dtime, linit))
  end subroutine
end program
