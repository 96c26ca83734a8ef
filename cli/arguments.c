/* Parsing options, printing the help, and checking the output paths. */
#include "arguments.h"

#include "paths.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct value_name {
    char text[1024];
} value_name;

static value_name name_value(const option *o) {
    value_name name = {""};
    if (o->file || o->number || o->real)
        snprintf(name.text, sizeof name.text, "%s",
                 o->value  ? o->value
                 : o->file ? "FILE"
                 : o->real ? "X"
                           : "N");
    size_t line_start = 0;
    for (const char *const *choice = o->choices; choice && *choice; choice++) {
        size_t used = strlen(name.text);
        bool wraps = used - line_start + strlen(*choice) > 80;
        line_start = wraps ? used : line_start;
        snprintf(name.text + used, sizeof name.text - used, "%s%s",
                 wraps  ? "|\n    "
                 : used ? "|"
                        : "",
                 *choice);
    }
    return name;
}

static void print_help(const command_line *line) {
    printf("usage: %s\n\n%s\n\noptions:\n", line->usage, line->summary);
    for (const option *o = line->options; o->name; o++)
        printf("  %s%s%s\n      %s\n", o->name, o->flag ? "" : " ", name_value(o).text, o->help);
    printf("\nexample:\n  %s\n", line->example);
}

static bool take_real(job *j, const option *o, const char *value) {
    char *end;
    *o->real = strtod(value, &end);
    if (end != value && !*end && *o->real >= 0 && isfinite(*o->real))
        return true;
    job_complain(j, "%s takes a number of 0 or more, such as 1e-6, not '%s'", o->name, value);
    return false;
}

static bool take_value(job *j, const option *o, const char *value) {
    if (o->real)
        return take_real(j, o, value);
    if (o->file) {
        *o->file = value;
        return true;
    }
    if (o->number) {
        char *end;
        long number = strtol(value, &end, 10);
        bool fits = end != value && !*end && number >= o->least && number <= o->most;
        if (fits)
            *o->number = (int)number;
        else
            job_complain(j, "%s takes a whole number from %d to %d, not '%s'", o->name, o->least,
                         o->most, value);
        return fits;
    }
    for (int i = 0; o->choices[i]; i++) {
        if (strcmp(value, o->choices[i]) == 0) {
            *o->choice = i;
            return true;
        }
    }
    job_complain(j, "%s takes %s, not '%s'", o->name, name_value(o).text, value);
    return false;
}

/* Takes `--name value` and `--name=value`, and moves *at past what it took. */
static bool take_option(job *j, const option *options, int argc, char **argv, int *at) {
    const char *word = argv[*at];
    size_t length = strcspn(word, "=");
    const option *o = options;
    while (o->name && (strlen(o->name) != length || strncmp(word, o->name, length) != 0))
        o++;
    if (!o->name || (o->flag && word[length])) {
        job_complain(j, "there is no option '%s'; --help lists them", word);
        return false;
    }
    if (o->flag)
        return *o->flag = true;
    const char *value = word + length + (word[length] == '=');
    if (!word[length] && *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0)
        value = argv[++*at];
    if (*value)
        return take_value(j, o, value);
    job_complain(j, "%s needs a value: %s", o->name, name_value(o).text);
    return false;
}

/* The file that an option names, or null. */
static const char *path_of(const option *o) {
    const char *path = o->file && !o->value ? *o->file : NULL;
    return path && o->use == RESULT && strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

static bool has_own_file(job *j, const command_line *line, const option *output) {
    const char *path = path_of(output), *other = NULL;
    for (int i = 0; i < line->operand_count; i++)
        if (would_replace(path, line->operands[i]))
            other = "an input";
    for (const option *o = line->options; o->name; o++) {
        bool may_share = o == output || (output->use == RESULT && o->use == REPLACEABLE);
        if (path_of(o) &&
            (may_share ? is_within_file(path_of(o), path) : would_replace(path, path_of(o))))
            other = o->name;
    }
    return job_require(j, !other, "%s would replace %s, the file of %s", output->name, path,
                       other ? other : "");
}

static bool outputs_have_own_files(job *j, const command_line *line) {
    for (const option *o = line->options; o->name; o++)
        if ((o->use == WRITTEN || o->use == RESULT) && *o->file && !has_own_file(j, line, o))
            return false;
    return true;
}

int parse_arguments(job *j, int argc, char **argv, command_line *line) {
    bool options_ended = false;
    line->operands = argv;
    for (int at = 0; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || !argv[at][1]) {
            argv[line->operand_count++] = argv[at];
        } else if (strcmp(argv[at], "--") == 0) {
            options_ended = true;
        } else if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0) {
            if (j->rank == 0)
                print_help(line);
            return EXIT_SUCCESS;
        } else if (!take_option(j, line->options, argc, argv, &at)) {
            return EXIT_USAGE;
        }
    }
    if (line->operand_count > line->most_operands)
        job_complain(j, "'%s' is one argument too many; usage: %s", argv[line->most_operands],
                     line->usage);
    else if (line->operand_name && line->operand_count == 0)
        job_complain(j, "%s is missing; usage: %s", line->operand_name, line->usage);
    else if (outputs_have_own_files(j, line))
        return KEEP_GOING;
    return EXIT_USAGE;
}

weft_context_options context_options(common_options common) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = (weft_device_kind)common.device;
    options.gpu = common.gpu;
    options.threads = common.threads;
    return options;
}

int resolve_output(job *j, common_options common, const char **path, bool *is_standard) {
    *is_standard = *path && strcmp(*path, "-") == 0;
    if (*is_standard && common.json) {
        job_complain(j, "--output - and --json cannot share standard output");
        return EXIT_USAGE;
    }
    if (*is_standard)
        *path = "/dev/stdout";
    return KEEP_GOING;
}
