// The diffusion's two kernels on a GPU. A thread keeps its point's coefficients in registers
// through all levels.
#include "stencil/diffusion/formulas.h"

#include "stencil/capped.cuh"

#include <cstddef>

namespace {

constexpr int SLOTS = WEFT_PATCH_SLOTS, STAGES = 4, RESIDENT_PATCHES = 512 / SLOTS;

// One level of all that a patch reads.
struct alignas(128) Stage {
    double winds[4][WEFT_PATCH_VERTICES], vn[SLOTS], theta[SLOTS], exner[WEFT_PATCH_CELLS],
        steep_term[WEFT_PATCH_CELLS];
    double half_weight[WEFT_PATCH_CELLS]; // a float takes the first half of its slot
    double smagorinsky;
};

struct Shared {
    Stage stages[STAGES];
    double strain[SLOTS], flux[SLOTS];
};

// A column of a field, or of its snapshot if the field is updated in place.
struct Column {
    const double *first;
    uint32_t stride;
};

__device__ Column column_of(const void *field, const void *output, uint32_t offset, uint32_t stride,
                            const weft_columns &snapshot, uint32_t copy) {
    if (field == output && copy != WEFT_NO_OFFSET)
        return {snapshot.values + copy, snapshot.level_stride};
    return {static_cast<const double *>(field) + offset, stride};
}

__device__ diamond around(const weft_patch_edge &e, const double *values) {
    return {values[e.vertices[0]], values[e.vertices[1]], values[e.vertices[2]],
            values[e.vertices[3]]};
}

// Thread i has the patch's vertex, edge, cell and temperature of slot i. It copies their next
// levels by cp.async into a ring buffer in shared memory, so loads are always in flight.
template <class Diagnostic> struct Patch {
    const weft_diffusion_call &call;
    const weft_diffusion_tables &t;
    Shared &shared;
    const uint32_t number, own_place;
    weft_patch_edge e;
    weft_patch_cell c;
    weft_patch_vertex v;
    Column vn, theta;
    bool has_cell;
    double divergence_above, strain_above;

    template <class T> __device__ T *array(weft_diffusion_array which) const {
        return static_cast<T *>(call.arrays[which]);
    }

    __device__ void load_tables() {
        const weft_patch_start first = t.starts[number], end = t.starts[number + 1];
        v = {WEFT_NO_OFFSET, WEFT_NO_OFFSET};
        c.steep_level = UINT16_MAX;
        has_cell = first.cell + threadIdx.x < end.cell;
        if (has_cell)
            c = t.cells[first.cell + threadIdx.x];
        if (first.vertex + threadIdx.x < end.vertex)
            v = t.vertices[first.vertex + threadIdx.x];
        if (first.edge + threadIdx.x < end.edge) {
            e = t.edges[first.edge + threadIdx.x];
            if (e.update != WEFT_EDGE_FOREIGN || t.has_divergence)
                vn = column_of(call.arrays[WEFT_VN], call.arrays[WEFT_VN_OUT], e.offset,
                               t.edge_stride, t.vn_copy, e.copy);
        }
        if (first.theta + threadIdx.x < end.theta) {
            weft_patch_theta own = t.thetas[first.theta + threadIdx.x];
            theta = column_of(call.arrays[WEFT_THETA], call.arrays[WEFT_THETA_OUT], own.offset,
                              t.cell_stride, t.theta_copy, own.copy);
        }
    }

    __device__ void fetch(uint32_t level, int stage) const {
        const uint32_t to = own_place + stage * sizeof(Stage), down = level * t.cell_stride;
        if (level < t.levels) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                copy_async(to + i * sizeof(Stage::winds[0]),
                           t.winds[i] + (v.offset + level * t.vertex_stride),
                           (i < 2 ? v.offset : v.second_offset) != WEFT_NO_OFFSET);
            copy_async(to + offsetof(Stage, smagorinsky), t.smagorinsky + level, threadIdx.x == 0);
            copy_async(to + offsetof(Stage, vn), vn.first + level * vn.stride, vn.first != nullptr);
            copy_async(to + offsetof(Stage, theta), theta.first + level * theta.stride,
                       theta.first != nullptr);
            copy_async(to + offsetof(Stage, exner), array<double>(WEFT_EXNER) + (c.offset + down),
                       has_cell && t.has_temperature);
            copy_async(to + offsetof(Stage, steep_term),
                       t.steep_terms.values + (c.steep + level * t.steep_terms.level_stride),
                       level >= c.steep_level);
            copy_async(to + offsetof(Stage, half_weight),
                       static_cast<const Diagnostic *>(t.half_weights) + (c.half_offset + down),
                       c.is_active && t.has_divergence);
        }
        __pipeline_commit();
    }

    // A slot that an edge does not need holds anything, and what comes of that is not used.
    __device__ void work_on_edge(uint32_t level, const Stage &s) const {
        const weft_diffusion_factors &f = call.factors;
        const diamond u = around(e, s.winds[0]), w = around(e, s.winds[1]),
                      p = project(e.normal, u, w);
        const double old_vn = s.vn[threadIdx.x],
                     strain = strain_rate(&e, p, project(e.tangent, u, w));
        double k = smagorinsky_k(&f, s.smagorinsky, strain);
        shared.strain[threadIdx.x] = strain;
        if (e.update != WEFT_EDGE_FOREIGN) {
            const double z = laplacian(&e, p, old_vn),
                         y = laplacian(
                             &e, project(e.normal, around(e, s.winds[2]), around(e, s.winds[3])),
                             z);
            array<double>(WEFT_VN_OUT)[e.offset + level * t.edge_stride] =
                e.update == WEFT_EDGE_DIFFUSED  ? diffused_vn(&e, &f, old_vn, k, z, y)
                : e.update == WEFT_EDGE_RELAXED ? relaxed_vn(&e, &f, old_vn, z)
                                                : old_vn;
        }
        if (level + 2 >= t.levels && e.feels_cold_pools)
            k = k_in_cold_pools(&t, t.thetas + t.starts[number].theta, &e, level, k);
        shared.flux[threadIdx.x] = heat_flux(&e, k, s.theta[e.cells[0]], s.theta[e.cells[1]]);
    }

    __device__ double sum_around_cell(const double weights[3], const double *values) const {
        return sum_of_edges(weights, values[c.edges[0]], values[c.edges[1]], values[c.edges[2]]);
    }

    __device__ void diagnose(uint32_t level, const Stage &s) {
        const double divergence = sum_around_cell(c.divergence, s.vn),
                     strain = sum_around_cell(c.bilinear, shared.strain);
        if (level > 0) {
            const double weight =
                             *reinterpret_cast<const Diagnostic *>(&s.half_weight[threadIdx.x]),
                         deformation = on_half_level(weight, strain_above, strain);
            const uint32_t at = c.half_offset + level * t.cell_stride;
            array<Diagnostic>(WEFT_DIV_IC)[at] =
                static_cast<Diagnostic>(on_half_level(weight, divergence_above, divergence));
            array<Diagnostic>(WEFT_HDEF_IC)[at] =
                static_cast<Diagnostic>(deformation * deformation);
        }
        divergence_above = divergence;
        strain_above = strain;
    }

    __device__ void heat(uint32_t level, const Stage &s) const {
        const double old_theta = s.theta[threadIdx.x], exner = s.exner[threadIdx.x],
                     steep = level >= c.steep_level ? s.steep_term[threadIdx.x] : 0,
                     new_theta =
                         old_theta + c.area * (sum_around_cell(c.divergence, shared.flux) + steep);
        const uint32_t at = c.offset + level * t.cell_stride;
        array<double>(WEFT_THETA_OUT)[at] = c.is_active ? new_theta : old_theta;
        array<double>(WEFT_EXNER_OUT)[at] =
            c.is_active ? adjusted_exner(exner, old_theta, new_theta) : exner;
    }

    __device__ void run() {
        load_tables();
        pdl_launch_dependents();
        pdl_wait();
        for (int stage = 0; stage < STAGES - 1; stage++)
            fetch(stage, stage);
        for (uint32_t level = 0; level < t.levels; level++) {
            const Stage &s = shared.stages[level % STAGES];
            __pipeline_wait_prior(STAGES - 2);
            __syncthreads(); // this level has arrived, and all threads have left the last
            fetch(level + STAGES - 1, (level + STAGES - 1) % STAGES);
            if (e.has_strain || e.update != WEFT_EDGE_FOREIGN)
                work_on_edge(level, s);
            __syncthreads();
            if (c.is_active && t.has_divergence)
                diagnose(level, s);
            if (has_cell && t.has_temperature)
                heat(level, s);
        }
    }
};

template <class Diagnostic>
__global__ void __launch_bounds__(SLOTS, RESIDENT_PATCHES)
    diffuse_patches(const __grid_constant__ weft_diffusion_call call, uint32_t first) {
    Patch<Diagnostic> patch = {call,
                               call.tables,
                               *shared_memory<Shared>(),
                               first + blockIdx.x,
                               shared_address(shared_memory<double>() + threadIdx.x),
                               {},
                               {},
                               {},
                               {},
                               {},
                               false,
                               0,
                               0};
    patch.run();
}

constexpr int W_THREADS = 128, W_LEVELS_AHEAD = 4;

// It writes three times what it reads, so the caches do for a stage. Neighbouring blocks take the
// same levels, and so meet in the L2 cache.
template <class Diagnostic>
__global__ void __launch_bounds__(W_THREADS, 4)
    diffuse_w(const __grid_constant__ weft_diffusion_call call, uint32_t blocks,
              uint32_t levels_of_block) {
    const weft_diffusion_tables &t = call.tables;
    const Share share = share_of_block(blocks, t.levels, levels_of_block);
    const int64_t cell = static_cast<int64_t>(share.patch) * W_THREADS + threadIdx.x;
    const weft_w_cell c = t.w_cells[min(cell, t.w_cell_count - INT64_C(1))];
    const double *w = static_cast<const double *>(call.arrays[WEFT_W]);
    double *out = static_cast<double *>(call.arrays[WEFT_W_OUT]);
    pdl_wait();
    if (cell >= t.w_cell_count)
        return;
    for (uint32_t level = share.level; level < share.end; level++) {
        const uint32_t down = level * t.cell_stride, at = c.offsets[0] + down;
        const double *here = w + down;
        if (level + W_LEVELS_AHEAD < share.end)
            prefetch_line(w + (at + W_LEVELS_AHEAD * t.cell_stride));
        const double diffused = diffused_w(&c, t.damping[level], call.factors.fourth_w, here),
                     old = here[c.offsets[0]],
                     east = sum_of_cells(c.gradient[0], here, c.offsets, 4),
                     north = sum_of_cells(c.gradient[1], here, c.offsets, 4);
        out[at] = c.is_diffused ? diffused : old;
        if (c.has_gradient && level > 0) {
            static_cast<Diagnostic *>(call.arrays[WEFT_DWDX])[at] = static_cast<Diagnostic>(east);
            static_cast<Diagnostic *>(call.arrays[WEFT_DWDY])[at] = static_cast<Diagnostic>(north);
        }
    }
    if (share.end == t.levels)
        out[c.offsets[0] + t.levels * t.cell_stride] = w[c.offsets[0] + t.levels * t.cell_stride];
}

// Neighbouring patches read each other's rims, which the L2 cache holds for only a few levels. So
// each wave of blocks is a launch of its own, in which all start at the top together. With PDL the
// next wave loads its tables meanwhile.
template <class Diagnostic>
weft_status launch_patches(const weft_stream *stream, const weft_diffusion_call *call) {
    int64_t patches = call->tables.patches,
            wave = RESIDENT_PATCHES * stream->device->multiprocessors;
    for (int64_t first = 0; first < patches; first += wave)
        WEFT_TRY(launch(stream, {weft_min(wave, patches - first), SLOTS, sizeof(Shared)},
                        diffuse_patches<Diagnostic>, *call, static_cast<uint32_t>(first)));
    return WEFT_OK;
}

// Few cells keep a GPU busy only if they are split by levels too.
template <class Diagnostic>
weft_status launch_w(const weft_stream *stream, const weft_diffusion_call *call) {
    const weft_diffusion_tables &t = call->tables;
    int64_t blocks = weft_ceil_div(t.w_cell_count, W_THREADS),
            pieces = weft_ceil_div(8 * stream->device->multiprocessors, weft_max(1, blocks)),
            levels = weft_ceil_div(t.levels, pieces);
    return launch(stream, {blocks * weft_ceil_div(t.levels, levels), W_THREADS},
                  diffuse_w<Diagnostic>, *call, static_cast<uint32_t>(blocks),
                  static_cast<uint32_t>(levels));
}

} // namespace

weft_status weft_diffuse_patches_f64_cuda(const weft_stream *stream,
                                          const weft_diffusion_call *call) {
    return launch_patches<double>(stream, call);
}

weft_status weft_diffuse_patches_f32_cuda(const weft_stream *stream,
                                          const weft_diffusion_call *call) {
    return launch_patches<float>(stream, call);
}

weft_status weft_diffuse_w_f64_cuda(const weft_stream *stream, const weft_diffusion_call *call) {
    return launch_w<double>(stream, call);
}

weft_status weft_diffuse_w_f32_cuda(const weft_stream *stream, const weft_diffusion_call *call) {
    return launch_w<float>(stream, call);
}

weft_status weft_diffusion_prepare_cuda(weft_type diagnostic_type) {
    return allow_shared_bytes(diagnostic_type == WEFT_F64 ? diffuse_patches<double>
                                                          : diffuse_patches<float>,
                              sizeof(Shared));
}
