weft_add_suite(amg_control SOURCE amg_control.c DEVICES cpu cuda RANKS 0 2 7)
weft_add_suite(amg_levels SOURCE amg_levels.c DEVICES cpu cuda fake RANKS 0 3)
weft_add_suite(amg_scalars SOURCE amg_scalars.c DEVICES cpu cuda RANKS 0 3 7 LABELS long)
weft_add_suite(amg_systems SOURCE amg_systems.c DEVICES cpu cuda RANKS 0 2 3)
weft_add_suite(near_null SOURCE near_null.c DEVICES cpu cuda RANKS 0 3)
weft_add_suite(real_solves SOURCE real_solves.c DEVICES cpu cuda RANKS 0 2 3 7 LABELS real_data)
weft_add_suite(reproducible SOURCE reproducible.c DEVICES cpu cuda RANKS 0 2 7)
weft_add_suite(solve_accuracy SOURCE accuracy.c DEVICES cpu cuda RANKS 0 3)
weft_add_suite(solve_endings SOURCE endings.c DEVICES cpu cuda RANKS 0 4)
weft_add_suite(solve_statistics SOURCE statistics.c DEVICES cpu cuda RANKS 0 3)
weft_add_suite(solvers SOURCE solvers.c DEVICES cpu cuda RANKS 0 2 3)
weft_add_suite(triangular SOURCE triangular.c DEVICES cpu RANKS 0)

if(WEFT_WITH_CUDA AND WEFT_WITH_MPI)
  # Ranks that share a GPU are time-sliced, three times in each of 27,000 iterations.
  set_tests_properties(real_solves.cuda.2 real_solves.cuda.3 real_solves.cuda.7 PROPERTIES
    RESOURCE_LOCK time_sliced_gpu)
endif()
