weft_add_suite(primitives SOURCE primitives.c DEVICES cpu cuda RANKS 0)
weft_add_cuda_copies(weft-tests device/primitives.c)
