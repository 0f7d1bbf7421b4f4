/*
 * A *command* declares its options, and gets an *invocation*: one parsed command line. This is the
 * only folder that knows both products, and the only one of the command that prints messages or
 * chooses an exit status.
 */
#ifndef GEMMFAULT_CMD_COMMAND_H
#define GEMMFAULT_CMD_COMMAND_H

#include "child/child.h"
#include "engine/plan.h"
#include "output/page.h"

/* Of the commands that wrap a program, whose other statuses are that program's. */
enum { STATUS_WRAPPER_FAILED = 125 };

enum operand_kind { NO_OPERANDS, FILE_OPERANDS, PROGRAM_OPERAND };

/* A parsed command line. */
struct invocation {
    const struct command *command;
    char *const *words;   /* All of it. */
    json_t *lists;        /* For each axis that was given, in that order, an array of values. */
    json_t *options;      /* The other options that were given; a flag is true. */
    json_t *files;        /* An array of names. A null stands where an option divided them. */
    char *const *program; /* The user's command. */
};

struct command {
    const char *name;
    const char *summary;
    const struct experiment *experiment; /* Whose axes it takes, if any. */
    bool takes_lists;
    const struct command
        *with_lists; /* If it takes one value of each: the command that takes more. */
    bool has_roles;  /* It chooses its own cases, and its rows say what for. */
    const struct option_spec *const *options;
    enum operand_kind operands;
    int usage_status; /* If it is not STATUS_USAGE. */
    int (*main)(const struct invocation *call);
    /* Optional, for one that takes lists: marks the cases that deserve another round. */
    void (*choose)(const struct plan *plan, size_t first, bool *wanted);
    /* Optional: adds its conclusion to page->result, and lays that out; also for a saved plan. */
    void (*present)(const struct plan *plan, struct page *page);
    /* Optional, for one whose results have stacks and several tables: a new array of columns. */
    json_t *(*columns_of)(const char *table);
};

extern const struct command command_diagnose, command_trace, command_fix, command_tune, command_run,
    command_sweep, command_contend, command_ipi, command_gpu, command_report, command_compare,
    command_info, command_survey;
/* Ends with NULL. */
extern const struct command *const commands[];
/* Those of both products, as saved files and trials name them. Ends with NULL. */
extern const struct experiment *const experiments[];
/* For a command line that names none. */
extern const struct command *const command_default;

const struct command *command_find(const char *name);
/* The command that made a plan; NULL if this release has none of that name. */
const struct command *command_of(const struct plan *plan);
/* Prints the message, and returns its status. */
int command_fail(const struct error *error);
#define NOTE_PREFIX "gemmfault: "
/* Prints a line on standard error, after that. */
void command_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Ends the process by that signal, as the shell that started it expects. */
_Noreturn void command_die_of(int signal_number);
/* The exit status of a program that was wrapped; if a signal ended it, this process follows. */
int command_end_as(const char *program, const struct ending *ending);

/* arguments.c: The one parser of command lines. */

/* Parses from words[first] on. `call` needs freeing whether or not this succeeds. */
bool arguments_parse(const struct command *command, char **words, size_t first,
                     struct invocation *call, struct error *error);
void arguments_free(struct invocation *call);
/* Every option of the command, its axes first, ending with NULL. The caller frees the array. */
const struct option_spec **command_options(const struct command *command);

/* written.c: The files that --save and --output name. */

/*
 * Refuses them if they are one file, or one that the command reads or runs. `resumed` is the plan
 * that it continues, or NULL.
 */
bool written_files_are_apart(const struct invocation *call, const struct plan *resumed,
                             struct error *error);

/* help.c: Help, made from the tables that the parser uses. */

void help_overview(void);
void help_command(const struct command *command);
/* Every public name, one a line, for shell completion and for checking the manual against. */
void help_names(void);

/* vocabulary.c: Every key that a record can have. See base/keys.h. */

/* Set by the tests, to have the keys checked. */
#define CHECK_KEYS_VARIABLE "GEMMFAULT_CHECK_KEYS"

void vocabulary_declare(void);

#endif
