# Users get the modules as one file, which any compiler takes in one command.
set(parts weft_api.f90 weft_sections.f90 weft_checks.f90 weft_exchanges.f90 weft_graphs.f90
  weft_products.f90 weft_grids.f90 weft_stencils.f90 weft_diffusions.f90 weft_arrays.f90
  weft.f90)
set(whole ${CMAKE_CURRENT_BINARY_DIR}/weft.f90)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
set(text "")
foreach(part IN LISTS parts)
  file(READ ${part} content)
  string(APPEND text "${content}")
endforeach()
file(CONFIGURE OUTPUT ${whole} CONTENT "@text@" @ONLY)
set(WEFT_FORTRAN_SOURCE ${whole} PARENT_SCOPE)

if(WEFT_WITH_FORTRAN)
  add_library(weft_fortran STATIC ${whole})
  add_library(weft::fortran ALIAS weft_fortran)
  set_target_properties(weft_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules
    INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/modules)
  target_link_libraries(weft_fortran PUBLIC weft)
  if(WEFT_WITH_MPI)
    include(${PROJECT_SOURCE_DIR}/cmake/weft-mpi.cmake)
    weft_link_mpi(weft_fortran "${MPI_C_COMPILER}" Fortran mpif90)
  endif()
endif()
