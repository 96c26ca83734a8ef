# Each folder declares its own tests with the two functions below. CONTRIBUTING.md lists the labels.
add_executable(weft-tests)
target_include_directories(weft-tests PRIVATE .)
target_link_libraries(weft-tests PRIVATE weft_internal)

# The real devices of this build.
set(devices cpu)
if(WEFT_WITH_CUDA)
  list(APPEND devices cuda)
endif()

# Open MPI refuses root and more ranks than cores. Traffic stays in shared memory.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_odls_base_sigkill_timeout=0 OMP_WAIT_POLICY=passive
  PYTHONDONTWRITEBYTECODE=1 WEFT_BUILD=${PROJECT_BINARY_DIR})
if(WEFT_WITH_MPI)
  set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  list(APPEND environment "WEFT_LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
if(WEFT_WITH_SCOTCH)
  list(APPEND environment WEFT_HAS_SCOTCH=1)
endif()
if(WEFT_WITH_MUMPS)
  list(APPEND environment WEFT_HAS_MUMPS=1)
endif()
if(WEFT_MUMPS_PARALLEL_ENDING)
  list(APPEND environment WEFT_HAS_PARALLEL_MUMPS=1)
endif()
if(WEFT_WITH_ARCHIVE)
  list(APPEND environment WEFT_HAS_ARCHIVE=1)
endif()
if(WEFT_WITH_NETCDF)
  list(APPEND environment WEFT_HAS_NETCDF=1)
endif()
set(timeout 300)
if(WEFT_SANITIZE)
  set(timeout 900)
  # The gap is for CUDA. cli/leaks.h keeps most of what MPI leaks out of the reports.
  list(APPEND environment WEFT_IS_SANITIZED=1
    ASAN_OPTIONS=protect_shadow_gap=0:allocator_may_return_null=1:$ENV{ASAN_OPTIONS}
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0)
endif()

# weft_add_test(NAME [DEVICE cpu|cuda|fake] [RANKS N] [LABELS ...] COMMAND ...)
# With RANKS the command runs under the MPI launcher, and a build without MPI leaves the test out.
function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "DEVICE;RANKS" "LABELS;COMMAND")
  if(NOT test_DEVICE)
    set(test_DEVICE cpu)
  endif()
  if(test_RANKS)
    if(NOT WEFT_WITH_MPI)
      return()
    endif()
    list(PREPEND test_COMMAND ${launcher} ${test_RANKS})
    list(APPEND test_LABELS ranks_${test_RANKS})
  endif()
  list(APPEND test_LABELS ${test_DEVICE})
  # Launchers that share a folder for their sessions can remove it under each other.
  set(session ${PROJECT_BINARY_DIR}/tests/sessions/${name})
  file(MAKE_DIRECTORY ${session})
  add_test(NAME ${name} COMMAND ${test_COMMAND} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${timeout}
    LABELS "${test_LABELS}"
    ENVIRONMENT "${environment};WEFT_DEVICE=${test_DEVICE};OMPI_MCA_orte_tmpdir_base=${session}")
endfunction()

# weft_add_suite(NAME SOURCE FILE DEVICES ... RANKS ... [LABELS ...])
# Declares the SUITE(NAME) of a C file, as a test NAME.DEVICE.RANKS for each combination.
# 0 ranks is a context without a communicator, and its test is NAME.DEVICE.
function(weft_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" SOURCE "DEVICES;RANKS;LABELS")
  target_sources(weft-tests PRIVATE ${suite_SOURCE})
  if(NOT WEFT_WITH_CUDA)
    list(REMOVE_ITEM suite_DEVICES cuda)
  endif()
  foreach(device IN LISTS suite_DEVICES)
    set(common DEVICE ${device} LABELS ${suite_LABELS}
      COMMAND $<TARGET_FILE:weft-tests> ${name} ${device})
    foreach(ranks IN LISTS suite_RANKS)
      if(ranks EQUAL 0)
        weft_add_test(${name}.${device} ${common})
      elseif(ranks GREATER 2 AND 2 IN_LIST suite_RANKS)
        weft_add_test(${name}.${device}.${ranks} RANKS ${ranks} ${common} mpi LABELS more_ranks)
      else()
        weft_add_test(${name}.${device}.${ranks} RANKS ${ranks} ${common} mpi)
      endif()
    endforeach()
  endforeach()
endfunction()

foreach(folder support core device comm graph sparse solve mesh stencil gemm io
    cli examples fortran python petsc install fuzz)
  add_subdirectory(${folder})
endforeach()
