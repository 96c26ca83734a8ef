/* The subcommands of `weft`. Each takes the words after its name, and returns the exit status. */
#ifndef WEFT_CLI_COMMANDS_H
#define WEFT_CLI_COMMANDS_H

#include "job.h"

int run_convert(job *j, int argc, char **argv);
int run_diffusion(job *j, int argc, char **argv);
int run_gemm(job *j, int argc, char **argv);
int run_info(job *j, int argc, char **argv);
int run_inspect(job *j, int argc, char **argv);
int run_schedule(job *j, int argc, char **argv);
int run_selftest(job *j, int argc, char **argv);
int run_solve(job *j, int argc, char **argv);
int run_spmv(job *j, int argc, char **argv);
int run_stencil(job *j, int argc, char **argv);

#endif
