// A warp's products on the FP64 tensor cores.
#pragma once

// 8 x 8 over 4 of k. Lane 4 g + q has row g of a and column g of b at k = q, and columns 2 q and
// 2 q + 1 of row g of c.
__device__ inline void mma_f64_8x8(double *c, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[0]), "+d"(c[1])
        : "d"(a), "d"(b));
}

// 16 x 8 over 8 of k: a lane also has row g + 8, and then k = q + 4. Hopper reaches its full rate
// only in this larger shape.
__device__ inline void mma_f64(double *c, const double *a, const double *b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
    for (int i = 0; i < 4; i++)
        mma_f64_8x8(c + i % 2 * 2, a[i], b[i / 2]);
#endif
}
