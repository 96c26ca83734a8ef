# python3 is found on the path as a test runs, so that a build can be tested on another machine.
weft_add_test(command.usage COMMAND python3 tests/cli/test_usage.py)
weft_add_test(command.faults COMMAND python3 tests/cli/test_faults.py)
weft_add_test(command.schedule LABELS tsan COMMAND python3 tests/cli/test_schedule.py)
weft_add_test(command.files COMMAND python3 tests/cli/test_files.py)
weft_add_test(command.formats COMMAND python3 tests/cli/test_formats.py)
if(WEFT_WITH_NETCDF)
  weft_add_test(command.grid_files COMMAND python3 tests/cli/test_grid_files.py)
endif()
foreach(device IN LISTS devices)
  foreach(subject products solve inspect selftest gemm stencils)
    weft_add_test(command.${subject}.${device} DEVICE ${device}
      COMMAND python3 tests/cli/test_${subject}.py)
  endforeach()
  if(WEFT_WITH_NETCDF)
    weft_add_test(command.diffusion.${device} DEVICE ${device}
      COMMAND python3 tests/cli/test_diffusion.py)
  endif()
  if(WEFT_WITH_MPI)
    weft_add_test(command.hosts.${device} DEVICE ${device} LABELS mpich
      COMMAND python3 tests/cli/test_hosts.py)
  endif()
endforeach()
