/* Lets Ctrl-C stop a solve. A monitor in Python could not: it would wait for the interpreter's lock
 * in every iteration, and ctypes drops an exception that is raised as a callback begins. */
#include "weft/solve.h"

#include <signal.h>
#include <stdbool.h>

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
}

/* As weft_solve, for the main thread. */
WEFT_API weft_status weft_solve_until_interrupt(weft_solver *solver, const void *b, void *x,
                                                weft_solve_options *options,
                                                weft_solve_result *result) {
    weft_solve_options watched = *options;
    watched.monitor = monitor;
    watched.monitor_user = options;
    bool is_watching = start_watching();
    weft_status status = weft_solve(solver, b, x, &watched, result);
    if (is_watching) {
        stop_watching();
        is_interrupted = 0;
    }
    return status;
}
