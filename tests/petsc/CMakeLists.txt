if(WEFT_WITH_PETSC)
  add_executable(weft-petsc-tests plugin.c)
  target_link_libraries(weft-petsc-tests PRIVATE PkgConfig::PETSC MPI::MPI_C m)
  foreach(device IN LISTS devices)
    weft_add_test(petsc.${device} DEVICE ${device} COMMAND python3 tests/petsc/test_plugin.py)
    # PETSc and its libraries keep memory until the end. -malloc_dump checks the plug-in's.
    set_property(TEST petsc.${device} PROPERTY
      ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::detect_leaks=0)
  endforeach()
endif()
