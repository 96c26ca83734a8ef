/* The `weft` command: signal handling, and dispatch to a subcommand. */
#include "commands.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *summary;
    int (*run)(job *j, int argc, char **argv);
} commands[] = {
    {"convert", "write a matrix or a vector in another format", run_convert},
    {"diffusion", "apply ICON's horizontal diffusion, check the result and time it", run_diffusion},
    {"gemm", "multiply two dense matrices, check the result and time it", run_gemm},
    {"info", "show the version, the devices and the MPI in use", run_info},
    {"inspect", "describe a matrix, and how Weft would solve with it", run_inspect},
    {"schedule", "assign the tasks of a task graph to streams", run_schedule},
    {"selftest", "check each transport and operator on this machine", run_selftest},
    {"solve", "solve a sparse linear system", run_solve},
    {"spmv", "multiply a sparse matrix by a vector, check the result and time it", run_spmv},
    {"stencil", "apply an ICON stencil on a grid, check the result and time it", run_stencil},
};

enum {
    COMMANDS = sizeof commands / sizeof *commands
};

static void print_help(FILE *to) {
    fputs("usage: [mpirun -n RANKS] weft COMMAND [OPTIONS]\n\ncommands:\n", to);
    for (int i = 0; i < COMMANDS; i++)
        fprintf(to, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'weft COMMAND --help' lists a command's options.\n\n"
          "example:\n  mpirun -n 2 weft spmv grid7:100\n",
          to);
}

static int run(job *j, int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : NULL;
    for (int i = 0; word && i < COMMANDS; i++)
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].run(j, argc - 2, argv + 2);
    if (!word || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
        strcmp(word, "help") == 0) {
        if (j->rank == 0)
            print_help(word ? stdout : stderr);
        return word ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (strcmp(word, "--version") == 0) {
        if (j->rank == 0)
            printf("weft %s\n", weft_version());
        return EXIT_SUCCESS;
    }
    job_complain(j, "there is no command '%s'; 'weft --help' lists them", word);
    return EXIT_USAGE;
}

/* Dying of the signal itself tells a shell's loop to stop too. */
static void say_why_and_die(int number) {
    static const char interrupted[] = "\nweft: interrupted\n", ended[] = "\nweft: terminated\n";
    ssize_t written = number == SIGINT ? write(STDERR_FILENO, interrupted, sizeof interrupted - 1)
                                       : write(STDERR_FILENO, ended, sizeof ended - 1);
    (void)written;
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the shell has told us to ignore stays ignored. */
static void handle(int number, void (*handler)(int)) {
    if (signal(number, handler) == SIG_IGN)
        signal(number, SIG_IGN);
}

static void handle_interrupts(const job *j, void (*handler)(int)) {
    if (j->rank != 0)
        return;
    handle(SIGINT, handler);
    handle(SIGTERM, handler);
}

int main(int argc, char **argv) {
    job j;
    /* Only a running MPI can say whether it takes GPU memory. */
    job_start(&j, "weft", argc > 1 && strcmp(argv[1], "info") == 0);
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails, and names its file */
    handle_interrupts(&j, say_why_and_die);
    int status = run(&j, argc, argv);
    /* When one rank exits with an error the launcher terminates the rest, which is no news. */
    handle_interrupts(&j, SIG_DFL);
    return job_finish(&j, status);
}
