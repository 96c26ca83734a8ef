// How the BSR kernels read values.
#pragma once

// A block row's next blocks follow in memory, so a miss asks L2 for the whole line.
__device__ inline double load_with_line(const double *from) {
    double value;
    asm("ld.global.L2::128B.f64 %0, [%1];" : "=d"(value) : "l"(from));
    return value;
}

__device__ inline float load_with_line(const float *from) {
    float value;
    asm("ld.global.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
}

// Row 0 of a block of 2 is in x and y, and row 1 in z and w.
struct DoubleBlock {
    double x, y, z, w;
};

__device__ inline DoubleBlock load_block(const double *from) {
    DoubleBlock b;
    asm("ld.global.L2::128B.v2.f64 {%0, %1}, [%2];" : "=d"(b.x), "=d"(b.y) : "l"(from));
    asm("ld.global.L2::128B.v2.f64 {%0, %1}, [%2];" : "=d"(b.z), "=d"(b.w) : "l"(from + 2));
    return b;
}

__device__ inline float4 load_block(const float *from) {
    float4 b;
    asm("ld.global.L2::128B.v4.f32 {%0, %1, %2, %3}, [%4];"
        : "=f"(b.x), "=f"(b.y), "=f"(b.z), "=f"(b.w)
        : "l"(from));
    return b;
}
