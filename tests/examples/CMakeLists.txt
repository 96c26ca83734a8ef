# The programs of examples/ check their own results.
weft_add_test(example.product LABELS tsan COMMAND $<TARGET_FILE:example-product>)
weft_add_test(example.gemm LABELS tsan COMMAND $<TARGET_FILE:example-gemm>)

weft_add_test(example.ranks RANKS 3 COMMAND $<TARGET_FILE:example-ranks>)
weft_add_test(example.poisson RANKS 3 COMMAND $<TARGET_FILE:example-poisson>)
weft_add_test(example.laplacian RANKS 2 COMMAND $<TARGET_FILE:example-laplacian>)
weft_add_test(example.halo RANKS 6 LABELS mpich COMMAND $<TARGET_FILE:example-halo>)
weft_add_test(example.heat.1 RANKS 1 COMMAND $<TARGET_FILE:example-heat>)
weft_add_test(example.heat.4 RANKS 4 COMMAND $<TARGET_FILE:example-heat>)
weft_add_test(example.shallow_water RANKS 4 COMMAND $<TARGET_FILE:example-shallow-water>)
if(WEFT_WITH_MPI)
  # These start MPI as a user does, so only slow unwinding reaches the frames in support/leaks.supp.
  set_property(TEST example.ranks example.poisson example.laplacian example.halo example.heat.1
    example.heat.4 example.shallow_water PROPERTY
    ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::fast_unwind_on_malloc=0)
endif()

if(WEFT_WITH_MPI AND NOT WEFT_SANITIZE)
  weft_add_test(example.shallow_water_twins COMMAND python3 tests/examples/test_shallow_water.py)
endif()

if(TARGET example-fortran-halo)
  weft_add_test(example.fortran_halo RANKS 4 COMMAND $<TARGET_FILE:example-fortran-halo>)
  weft_add_test(example.fortran_stencil RANKS 3 COMMAND $<TARGET_FILE:example-fortran-stencil>)
endif()
if(TARGET example-openacc)
  weft_add_test(example.openacc COMMAND $<TARGET_FILE:example-openacc>)
  weft_add_test(example.diffusion COMMAND $<TARGET_FILE:example-diffusion>)
endif()
