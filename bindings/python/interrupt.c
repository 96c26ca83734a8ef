/* Lets Ctrl-C stop a solve, a graph's run, or a wait for other ranks. A callback in Python could
 * not: it would wait for the interpreter's lock in every iteration, and ctypes drops an exception
 * that is raised as a callback begins. */
#include "weft/solve.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Of Python's stable ABI. Declared here, so that the build needs none of its headers. */
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyErr_CheckSignals(void);
void PyErr_Fetch(void **type, void **value, void **traceback);
void PyErr_Restore(void *type, void *value, void *traceback);
void PyErr_Clear(void);
void *PySys_GetObject(const char *name);
void *PyObject_CallNoArgs(void *callable);
ssize_t PyObject_Size(void *object);
void Py_DecRef(void *object);

enum {
    STEPS_BETWEEN_LOOKS = 32,
    POLLS_OF_GRACE = 20 /* in which a solve may still stop on all ranks, and keep its context */
};

static void *exception[3];
static int polls;
static volatile sig_atomic_t is_interrupted;
static struct sigaction pythons_action;

/* Python's handler only notes the signal, and raises KeyboardInterrupt after the solve. */
static void note_interrupt(int signal) {
    is_interrupted = 1;
    pythons_action.sa_handler(signal);
}

static int monitor(int64_t iteration, double residual, void *user) {
    const weft_solve_options *given = user;
    return is_interrupted || (given->monitor && given->monitor(iteration, residual, NULL));
}

/* Not where the signal is ignored or fatal, nor again within a monitor that solves. */
static bool start_watching(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_IGN ||
        action.sa_handler == SIG_DFL || action.sa_handler == note_interrupt)
        return false;
    pythons_action = action;
    action.sa_handler = note_interrupt;
    sigaction(SIGINT, &action, NULL);
    return true;
}

/* A handler that a monitor has set stays. */
static void stop_watching(void) {
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == note_interrupt)
        sigaction(SIGINT, &pythons_action, NULL);
    is_interrupted = polls = 0;
}

/* For the main thread: weft_solve, or with a count of interleaved columns weft_solve_several. */
WEFT_API weft_status weft_solve_until_interrupt(weft_solver *solver, int columns, const void *b,
                                                void *x, weft_solve_options *options,
                                                weft_solve_result *result) {
    weft_solve_options watched = *options;
    watched.monitor = monitor;
    watched.monitor_user = options;
    bool is_watching = start_watching();
    weft_status status =
        columns < 0 ? weft_solve(solver, b, x, &watched, result)
                    : weft_solve_several(solver, columns, WEFT_ORDER_C, b, x, &watched, result);
    if (is_watching)
        stop_watching();
    return status;
}

static int has_been_interrupted(int64_t steps, void *user) {
    (void)steps, (void)user;
    return is_interrupted;
}

/* The ranks make the same call, whether or not they are on their main threads. */
WEFT_API weft_status weft_graph_run_until_interrupt(weft_graph *graph, int64_t steps, int is_main,
                                                    int64_t *done) {
    bool is_watching = is_main && start_watching();
    weft_status status = weft_graph_run_until(graph, steps, STEPS_BETWEEN_LOOKS,
                                              is_main ? has_been_interrupted : NULL, NULL, done);
    if (is_watching)
        stop_watching();
    return status;
}

/* A weft_interrupt_fn. It runs Python's signal handlers, and keeps what they raise. */
WEFT_API int weft_run_signal_handlers(void *user) {
    (void)user;
    if (is_interrupted && ++polls < POLLS_OF_GRACE)
        return 0;
    int state = PyGILState_Ensure(), has_raised = PyErr_CheckSignals() != 0;
    if (has_raised)
        PyErr_Fetch(&exception[0], &exception[1], &exception[2]);
    PyGILState_Release(state);
    return has_raised;
}

/* A weft_sole_thread_fn. Every thread that is running Python has a frame, however it was started.
 */
WEFT_API int weft_is_sole_python_thread(void *user) {
    (void)user;
    int state = PyGILState_Ensure();
    void *list_frames = PySys_GetObject("_current_frames"),
         *frames = list_frames ? PyObject_CallNoArgs(list_frames) : NULL;
    bool is_sole = frames && PyObject_Size(frames) == 1;
    Py_DecRef(frames);
    PyErr_Clear();
    PyGILState_Release(state);
    return is_sole;
}

/* With the interpreter's lock. Raises what was kept, if anything. */
WEFT_API void weft_raise_interruption(void) {
    if (exception[0])
        PyErr_Restore(exception[0], exception[1], exception[2]);
    exception[0] = NULL;
}
