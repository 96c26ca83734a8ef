/* weft-tests SUITE DEVICE [mpi] runs one suite, alone or on the ranks of a launcher. */
#include "device/cpu/threads.h"
#include "support/fake_gpu.h"

#include <stdio.h>

static int print_usage(void) {
    fputs("usage: weft-tests SUITE cpu|cuda|fake [mpi]\nsuites:", stderr);
    for (const suite *s = registered_suites(); s; s = s->next)
        fprintf(stderr, " %s", s->name);
    fputs("\n", stderr);
    return 2;
}

static const suite *find_suite(const char *name) {
    const suite *s = registered_suites();
    while (s && strcmp(s->name, name) != 0)
        s = s->next;
    return s;
}

int main(int argc, char **argv) {
    const suite *s = argc >= 3 ? find_suite(argv[1]) : NULL;
    if (!s)
        return print_usage();
    weft_device_kind device = strcmp(argv[2], "cuda") == 0 ? WEFT_DEVICE_CUDA : WEFT_DEVICE_CPU;
    weft_context *ctx = open_suite_context(s, device, argc == 4 && strcmp(argv[3], "mpi") == 0);
    if (strcmp(argv[2], "fake") == 0)
        install_fake_gpu(ctx);
    weft_use_all_threads(); /* else the tests' small problems would run on one */
    run_suite(s, ctx);
    return EXIT_SUCCESS;
}
