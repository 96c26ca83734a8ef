! Views of array sections, without copies.
! Written by bindings/generate from include/weft; do not edit.
module weft_sections
  use, intrinsic :: iso_c_binding
  use weft_api
  implicit none
  private
  public :: weft_view_of

  interface weft_view_of
    module procedure view_F64_1, view_F64_2, view_F64_3, view_F64_4, view_F64_5, view_F64_6, &
        view_F32_1, view_F32_2, view_F32_3, view_F32_4, view_F32_5, view_F32_6, view_I32_1, &
        view_I32_2, view_I32_3, view_I32_4, view_I32_5, view_I32_6, view_I64_1, view_I64_2, &
        view_I64_3, view_I64_4, view_I64_5, view_I64_6
  end interface

contains

  type(weft_view) function view_F64_1(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=1)
    view%extent(1:1) = shape(a, c_int64_t)
    if (all(view%extent(1:1) > 0)) call locate(a, c_loc(a(ubound(a,1))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(1)
      n = min(view%extent(1:1), 2_c_int64_t)
      call place(view, 8, c_loc(b(1)), [c_loc(b(n(1)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F64_2(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=2)
    view%extent(1:2) = shape(a, c_int64_t)
    if (all(view%extent(1:2) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(2)
      n = min(view%extent(1:2), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1)), [c_loc(b(n(1),1)), c_loc(b(1,n(2)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F64_3(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=3)
    view%extent(1:3) = shape(a, c_int64_t)
    if (all(view%extent(1:3) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(3)
      n = min(view%extent(1:3), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1)), [c_loc(b(n(1),1,1)), c_loc(b(1,n(2),1)), &
        c_loc(b(1,1,n(3)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F64_4(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=4)
    view%extent(1:4) = shape(a, c_int64_t)
    if (all(view%extent(1:4) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(4)
      n = min(view%extent(1:4), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1)), [c_loc(b(n(1),1,1,1)), c_loc(b(1,n(2),1,1)), &
        c_loc(b(1,1,n(3),1)), c_loc(b(1,1,1,n(4)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F64_5(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=5)
    view%extent(1:5) = shape(a, c_int64_t)
    if (all(view%extent(1:5) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(5)
      n = min(view%extent(1:5), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1)), c_loc(b(1,n(2),1,1,1)), &
        c_loc(b(1,1,n(3),1,1)), c_loc(b(1,1,1,n(4),1)), c_loc(b(1,1,1,1,n(5)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F64_6(a, within) result(view)
    real(c_double), intent(in), pointer :: a(:,:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F64, dims=6)
    view%extent(1:6) = shape(a, c_int64_t)
    if (all(view%extent(1:6) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5),ubound(a,6))))
  contains
    subroutine locate(b, last)
      real(c_double), intent(in), target :: b(:,:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(6)
      n = min(view%extent(1:6), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1,1)), &
        c_loc(b(1,n(2),1,1,1,1)), c_loc(b(1,1,n(3),1,1,1)), c_loc(b(1,1,1,n(4),1,1)), &
        c_loc(b(1,1,1,1,n(5),1)), c_loc(b(1,1,1,1,1,n(6)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5),ubound(b,6))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_1(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=1)
    view%extent(1:1) = shape(a, c_int64_t)
    if (all(view%extent(1:1) > 0)) call locate(a, c_loc(a(ubound(a,1))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(1)
      n = min(view%extent(1:1), 2_c_int64_t)
      call place(view, 4, c_loc(b(1)), [c_loc(b(n(1)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_2(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=2)
    view%extent(1:2) = shape(a, c_int64_t)
    if (all(view%extent(1:2) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(2)
      n = min(view%extent(1:2), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1)), [c_loc(b(n(1),1)), c_loc(b(1,n(2)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_3(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=3)
    view%extent(1:3) = shape(a, c_int64_t)
    if (all(view%extent(1:3) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(3)
      n = min(view%extent(1:3), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1)), [c_loc(b(n(1),1,1)), c_loc(b(1,n(2),1)), &
        c_loc(b(1,1,n(3)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_4(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=4)
    view%extent(1:4) = shape(a, c_int64_t)
    if (all(view%extent(1:4) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(4)
      n = min(view%extent(1:4), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1)), [c_loc(b(n(1),1,1,1)), c_loc(b(1,n(2),1,1)), &
        c_loc(b(1,1,n(3),1)), c_loc(b(1,1,1,n(4)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_5(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=5)
    view%extent(1:5) = shape(a, c_int64_t)
    if (all(view%extent(1:5) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(5)
      n = min(view%extent(1:5), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1)), c_loc(b(1,n(2),1,1,1)), &
        c_loc(b(1,1,n(3),1,1)), c_loc(b(1,1,1,n(4),1)), c_loc(b(1,1,1,1,n(5)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_F32_6(a, within) result(view)
    real(c_float), intent(in), pointer :: a(:,:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_F32, dims=6)
    view%extent(1:6) = shape(a, c_int64_t)
    if (all(view%extent(1:6) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5),ubound(a,6))))
  contains
    subroutine locate(b, last)
      real(c_float), intent(in), target :: b(:,:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(6)
      n = min(view%extent(1:6), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1,1)), &
        c_loc(b(1,n(2),1,1,1,1)), c_loc(b(1,1,n(3),1,1,1)), c_loc(b(1,1,1,n(4),1,1)), &
        c_loc(b(1,1,1,1,n(5),1)), c_loc(b(1,1,1,1,1,n(6)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5),ubound(b,6))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_1(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=1)
    view%extent(1:1) = shape(a, c_int64_t)
    if (all(view%extent(1:1) > 0)) call locate(a, c_loc(a(ubound(a,1))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(1)
      n = min(view%extent(1:1), 2_c_int64_t)
      call place(view, 4, c_loc(b(1)), [c_loc(b(n(1)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_2(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=2)
    view%extent(1:2) = shape(a, c_int64_t)
    if (all(view%extent(1:2) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(2)
      n = min(view%extent(1:2), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1)), [c_loc(b(n(1),1)), c_loc(b(1,n(2)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_3(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=3)
    view%extent(1:3) = shape(a, c_int64_t)
    if (all(view%extent(1:3) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(3)
      n = min(view%extent(1:3), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1)), [c_loc(b(n(1),1,1)), c_loc(b(1,n(2),1)), &
        c_loc(b(1,1,n(3)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_4(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=4)
    view%extent(1:4) = shape(a, c_int64_t)
    if (all(view%extent(1:4) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(4)
      n = min(view%extent(1:4), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1)), [c_loc(b(n(1),1,1,1)), c_loc(b(1,n(2),1,1)), &
        c_loc(b(1,1,n(3),1)), c_loc(b(1,1,1,n(4)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_5(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=5)
    view%extent(1:5) = shape(a, c_int64_t)
    if (all(view%extent(1:5) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(5)
      n = min(view%extent(1:5), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1)), c_loc(b(1,n(2),1,1,1)), &
        c_loc(b(1,1,n(3),1,1)), c_loc(b(1,1,1,n(4),1)), c_loc(b(1,1,1,1,n(5)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I32_6(a, within) result(view)
    integer(c_int32_t), intent(in), pointer :: a(:,:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I32, dims=6)
    view%extent(1:6) = shape(a, c_int64_t)
    if (all(view%extent(1:6) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5),ubound(a,6))))
  contains
    subroutine locate(b, last)
      integer(c_int32_t), intent(in), target :: b(:,:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(6)
      n = min(view%extent(1:6), 2_c_int64_t)
      call place(view, 4, c_loc(b(1,1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1,1)), &
        c_loc(b(1,n(2),1,1,1,1)), c_loc(b(1,1,n(3),1,1,1)), c_loc(b(1,1,1,n(4),1,1)), &
        c_loc(b(1,1,1,1,n(5),1)), c_loc(b(1,1,1,1,1,n(6)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5),ubound(b,6))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_1(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=1)
    view%extent(1:1) = shape(a, c_int64_t)
    if (all(view%extent(1:1) > 0)) call locate(a, c_loc(a(ubound(a,1))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(1)
      n = min(view%extent(1:1), 2_c_int64_t)
      call place(view, 8, c_loc(b(1)), [c_loc(b(n(1)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_2(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=2)
    view%extent(1:2) = shape(a, c_int64_t)
    if (all(view%extent(1:2) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(2)
      n = min(view%extent(1:2), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1)), [c_loc(b(n(1),1)), c_loc(b(1,n(2)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_3(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=3)
    view%extent(1:3) = shape(a, c_int64_t)
    if (all(view%extent(1:3) > 0)) call locate(a, c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(3)
      n = min(view%extent(1:3), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1)), [c_loc(b(n(1),1,1)), c_loc(b(1,n(2),1)), &
        c_loc(b(1,1,n(3)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_4(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=4)
    view%extent(1:4) = shape(a, c_int64_t)
    if (all(view%extent(1:4) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(4)
      n = min(view%extent(1:4), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1)), [c_loc(b(n(1),1,1,1)), c_loc(b(1,n(2),1,1)), &
        c_loc(b(1,1,n(3),1)), c_loc(b(1,1,1,n(4)))], within)
      if (.not. c_associated(last, c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4))))) &
        view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_5(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=5)
    view%extent(1:5) = shape(a, c_int64_t)
    if (all(view%extent(1:5) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(5)
      n = min(view%extent(1:5), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1)), c_loc(b(1,n(2),1,1,1)), &
        c_loc(b(1,1,n(3),1,1)), c_loc(b(1,1,1,n(4),1)), c_loc(b(1,1,1,1,n(5)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5))))) view%dims = -1
    end subroutine
  end function

  type(weft_view) function view_I64_6(a, within) result(view)
    integer(c_int64_t), intent(in), pointer :: a(:,:,:,:,:,:)
    type(c_ptr), intent(in), optional :: within
    view = weft_view(type=WEFT_I64, dims=6)
    view%extent(1:6) = shape(a, c_int64_t)
    if (all(view%extent(1:6) > 0)) call locate(a, &
        c_loc(a(ubound(a,1),ubound(a,2),ubound(a,3),ubound(a,4),ubound(a,5),ubound(a,6))))
  contains
    subroutine locate(b, last)
      integer(c_int64_t), intent(in), target :: b(:,:,:,:,:,:)
      type(c_ptr), intent(in) :: last
      integer(c_int64_t) :: n(6)
      n = min(view%extent(1:6), 2_c_int64_t)
      call place(view, 8, c_loc(b(1,1,1,1,1,1)), [c_loc(b(n(1),1,1,1,1,1)), &
        c_loc(b(1,n(2),1,1,1,1)), c_loc(b(1,1,n(3),1,1,1)), c_loc(b(1,1,1,n(4),1,1)), &
        c_loc(b(1,1,1,1,n(5),1)), c_loc(b(1,1,1,1,1,n(6)))], within)
      if (.not. c_associated(last, &
        c_loc(b(ubound(b,1),ubound(b,2),ubound(b,3),ubound(b,4),ubound(b,5),ubound(b,6))))) &
        view%dims = -1
    end subroutine
  end function

  ! `next` has the addresses of the second element along each dimension, or of the only one.
  subroutine place(view, bytes, first, next, within)
    type(weft_view), intent(inout) :: view
    integer, intent(in) :: bytes
    type(c_ptr), intent(in) :: first, next(:)
    type(c_ptr), intent(in), optional :: within
    integer :: i
    view%array = first
    if (present(within)) view%array = within
    view%offset = (transfer(first, 0_c_intptr_t) - transfer(view%array, 0_c_intptr_t)) / bytes
    do i = 1, size(next)
      view%stride(i) = (transfer(next(i), 0_c_intptr_t) - transfer(first, 0_c_intptr_t)) / bytes
    end do
  end subroutine
end module

