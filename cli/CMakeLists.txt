# What the command shares with weft-bench.
add_library(weft_program STATIC arguments.c job.c json.c paths.c cases/dense_case.c
  cases/diffusion_case.c cases/diffusion_reference.c cases/diffusion_state.c cases/nodes.c
  cases/product.c cases/reference.c cases/row_order.c cases/stencil_case.c
  cases/stencil_reference.c cases/vectors.c)
target_include_directories(weft_program PUBLIC .)
target_link_libraries(weft_program PUBLIC weft m PRIVATE OpenMP::OpenMP_C)
# So that its loops are vectorised, as a model's are.
set_source_files_properties(cases/diffusion_reference.c PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

add_executable(weft_command main.c convert.c diffusion.c diffusion_settings.c gemm.c info.c
  inspect/inspect.c inspect/structure.c layout.c schedule.c selftest/selftest.c
  selftest/operators.c selftest/transports.c solve.c solve_columns.c solve_report.c spmv.c
  stencil.c stencil_compare.c units.c)
target_link_libraries(weft_command PRIVATE weft_program)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
