weft_add_suite(own_stencils SOURCE own_stencils.c DEVICES cpu cuda RANKS 0 3)
weft_add_suite(stencil_errors SOURCE errors.c DEVICES cpu cuda RANKS 0 2 LABELS tsan)
weft_add_suite(stencil_layouts SOURCE layouts.c DEVICES cpu RANKS 0)
weft_add_suite(stencils SOURCE stencils.c DEVICES cpu cuda RANKS 0 2 7 LABELS long)
weft_add_suite(levels_and_rows SOURCE levels_and_rows.c DEVICES cpu cuda RANKS 0 3)

# The diffusion's states and its plain reference are the command's.
target_include_directories(weft-tests PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(weft-tests PRIVATE $<TARGET_FILE:weft_program>)
add_dependencies(weft-tests weft_program)
weft_add_suite(diffusion SOURCE diffusion.c DEVICES cpu cuda RANKS 0 3 LABELS tsan)
if(WEFT_WITH_NETCDF)
  weft_add_suite(real_diffusion SOURCE diffusion.c DEVICES cpu cuda RANKS 0 2 LABELS real_data)
endif()
