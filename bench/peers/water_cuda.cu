// One periodic rank, on which a step is one chain of kernels. The reduction is that of CUB, and
// one kernel gives the height both its new values and its ghosts.
#include "water.h"

#include <cub/device/device_reduce.cuh>
#include <cuda_runtime.h>

#include <algorithm>
#include <new>

namespace {

constexpr unsigned THREADS = 256;

struct State {
    water_problem *problem;
    double *speed; // pinned, so that the reduction writes it straight to the host
    void *scratch;
    size_t scratch_bytes;
};

template <stage WHAT> __global__ void update(const cells s, unsigned side, double dt) {
    unsigned cell = blockIdx.x * THREADS + threadIdx.x;
    if (cell < side * side)
        update_cell(&s, WHAT, cell / side, cell % side, dt);
}

__device__ unsigned wrapped(unsigned index, unsigned side) {
    return index == 0 ? side : index > side ? 1 : index;
}

// Block row y does one edge.
__global__ void wrap_pairs(double2 *array, unsigned side) {
    unsigned along = blockIdx.x * THREADS + threadIdx.x, end = blockIdx.y % 2 * (side + 1);
    unsigned i = blockIdx.y < 2 ? end : along, j = blockIdx.y < 2 ? along : end;
    if (along < side + 2)
        array[i * (side + 2) + j] = array[wrapped(i, side) * (side + 2) + wrapped(j, side)];
}

__global__ void spread(const double *unknowns, double *height, unsigned side) {
    unsigned cell = blockIdx.x * THREADS + threadIdx.x, i = cell / (side + 2),
             j = cell % (side + 2);
    if (i < side + 2)
        height[cell] = unknowns[(wrapped(i, side) - 1) * side + wrapped(j, side) - 1];
}

struct Faster {
    __device__ double operator()(double a, double b) const {
        return fmax(fabs(a), fabs(b));
    }
};

// The ghosts between the rows are an earlier step's, so they are filled first.
cudaError_t find_speed(State &s, cudaStream_t stream) {
    const cells &c = s.problem->cells;
    int64_t row = 2 * (c.columns + 2);
    return cub::DeviceReduce::Reduce(s.scratch, s.scratch_bytes, c.velocity + row, s.speed,
                                     static_cast<int>(row * c.columns), Faster{}, 0.0, stream);
}

unsigned blocks_for(unsigned count) {
    return (count + THREADS - 1) / THREADS;
}

bool step(void *state) {
    State &s = *static_cast<State *>(state);
    water_problem &p = *s.problem;
    const cells &c = p.cells;
    cudaStream_t stream = static_cast<cudaStream_t>(p.stream);
    unsigned side = c.columns, blocks = blocks_for(side * side);
    dim3 edges(blocks_for(side + 2), 4);
    weft_solve_options from_last = WEFT_SOLVE_OPTIONS_INIT;
    from_last.has_guess = 1;
    wrap_pairs<<<edges, THREADS, 0, stream>>>(reinterpret_cast<double2 *>(c.velocity), side);
    if (find_speed(s, stream) != cudaSuccess || cudaStreamSynchronize(stream) != cudaSuccess)
        return false;
    update<PREDICT>
        <<<blocks, THREADS, 0, stream>>>(c, side, std::min(2 * c.tau, p.cfl * c.dx / *s.speed));
    wrap_pairs<<<edges, THREADS, 0, stream>>>(reinterpret_cast<double2 *>(c.flux), side);
    update<ACCUMULATE><<<blocks, THREADS, 0, stream>>>(c, side, 0);
    if (weft_solve(p.solver, c.rhs, p.unknowns, &from_last, &p.result) != WEFT_OK)
        return false;
    spread<<<blocks_for((side + 2) * (side + 2)), THREADS, 0, stream>>>(p.unknowns, c.height, side);
    update<CORRECT><<<blocks, THREADS, 0, stream>>>(c, side, 0);
    return cudaGetLastError() == cudaSuccess;
}

void destroy(void *state) {
    State *s = static_cast<State *>(state);
    cudaFreeHost(s->speed);
    cudaFree(s->scratch);
    delete s;
}

} // namespace

bool make_cuda_water_contender(water_problem *p, contender *made) {
    State *s = new (std::nothrow) State{p, nullptr, nullptr, 0};
    if (!s)
        return false;
    *made = {"hand-overlap", step, destroy, s};
    return cudaMallocHost(&s->speed, sizeof *s->speed) == cudaSuccess &&
           find_speed(*s, nullptr) == cudaSuccess &&
           cudaMalloc(&s->scratch, s->scratch_bytes) == cudaSuccess;
}
