weft_add_suite(own_stencils SOURCE own_stencils.c DEVICES cpu cuda RANKS 0 3)
weft_add_suite(stencil_errors SOURCE errors.c DEVICES cpu cuda RANKS 0 2 LABELS tsan)
weft_add_suite(stencil_layouts SOURCE layouts.c DEVICES cpu RANKS 0)
weft_add_suite(stencils SOURCE stencils.c DEVICES cpu cuda RANKS 0 2 7 LABELS long)
