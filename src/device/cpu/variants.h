/* Calling a kernel that simd.h compiled once for each precision and instruction set. */
#ifndef WEFT_DEVICE_VARIANTS_H
#define WEFT_DEVICE_VARIANTS_H

/* WEFT_DECLARE_VARIANTS(function_type, name) declares name_f64_portable and the others.
 * WEFT_VARIANT_TABLE(name) initialises a table [weft_isa][weft_type] of them. */
#ifdef WEFT_WITH_AVX
#define WEFT_DECLARE_VARIANTS(type, name)                                                          \
    type name##_f64_portable, name##_f32_portable, name##_f64_avx2, name##_f32_avx2,               \
        name##_f64_avx512, name##_f32_avx512
#define WEFT_VARIANT_TABLE(name)                                                                   \
    {                                                                                              \
        {name##_f64_portable, name##_f32_portable}, {name##_f64_avx2, name##_f32_avx2},            \
            {name##_f64_avx512, name##_f32_avx512},                                                \
    }
#else
#define WEFT_DECLARE_VARIANTS(type, name) type name##_f64_portable, name##_f32_portable
#define WEFT_VARIANT_TABLE(name)                                                                   \
    { {name##_f64_portable, name##_f32_portable}, }
#endif

#endif
