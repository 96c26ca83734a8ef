// One periodic rank. The halo and the rim run on a stream of high priority beside the interior, and
// each of the two steps is a CUDA graph.
#include "heat.h"

#include <cuda_runtime.h>

#include <new>

namespace {

struct State {
    heat_problem *problem;
    const double *first_array;
    cudaStream_t urgent;
    cudaEvent_t event;
    cudaGraphExec_t steps[2];
};

// Block row y does the two faces across dimension y.
__global__ void wrap_faces(double *u, int n) {
    int at = blockIdx.x * blockDim.x + threadIdx.x, across = blockIdx.y;
    int64_t row = n + 2, plane = row * row, step = across == 0 ? plane : across == 1 ? row : 1;
    double *line =
        u + (at / n + 1) * (across == 0 ? row : plane) + (at % n + 1) * (across == 2 ? row : 1);
    if (at >= n * n)
        return;
    double low = line[step], high = line[n * step];
    line[0] = high;
    line[(n + 1) * step] = low;
}

bool capture_step(State *s, cudaGraphExec_t *step) {
    heat_problem *p = s->problem;
    auto stream = static_cast<cudaStream_t>(p->faces.stream);
    cudaGraph_t graph = nullptr;
    bool ok = !cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) &&
              !cudaEventRecord(s->event, stream) && !cudaStreamWaitEvent(s->urgent, s->event);
    wrap_faces<<<dim3((p->n * p->n + 255) / 256, 3), 256, 0, s->urgent>>>(p->faces.array, p->n);
    for (int part = 0; part < 7; part++)
        ok = !heat_on_gpu(box_of_part(p, part), part ? s->urgent : stream) && ok;
    ok = !cudaEventRecord(s->event, s->urgent) && !cudaStreamWaitEvent(stream, s->event) && ok;
    ok = !cudaStreamEndCapture(stream, &graph) && ok &&
         !cudaGraphInstantiateWithFlags(step, graph, cudaGraphInstantiateFlagUseNodePriority);
    cudaGraphDestroy(graph);
    swap_fields(p);
    return ok;
}

bool run(void *argument) {
    auto s = static_cast<State *>(argument);
    cudaGraphExec_t step = s->steps[s->problem->faces.array != s->first_array];
    swap_fields(s->problem);
    return !cudaGraphLaunch(step, static_cast<cudaStream_t>(s->problem->faces.stream));
}

void destroy(void *argument) {
    auto s = static_cast<State *>(argument);
    for (cudaGraphExec_t step : s->steps)
        cudaGraphExecDestroy(step);
    cudaEventDestroy(s->event);
    cudaStreamDestroy(s->urgent);
    delete s;
}

} // namespace

bool make_cuda_heat_contender(heat_problem *p, contender *made) {
    auto s = new (std::nothrow) State{p, p->faces.array, nullptr, nullptr, {}};
    int least, greatest;
    if (!s)
        return false;
    *made = {"hand-overlap", run, destroy, s};
    return !cudaDeviceGetStreamPriorityRange(&least, &greatest) &&
           !cudaStreamCreateWithPriority(&s->urgent, cudaStreamNonBlocking, greatest) &&
           !cudaEventCreateWithFlags(&s->event, cudaEventDisableTiming) &&
           capture_step(s, &s->steps[0]) && capture_step(s, &s->steps[1]);
}
