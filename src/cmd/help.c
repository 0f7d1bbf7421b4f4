#include "base/record.h"
#include "base/text.h"
#include "cmd/command.h"
#include "engine/warning.h"
#include "lab/diagnose/finding.h"
#include "output/format.h"
#include "program/tune/candidate.h"
#include "sys/machine.h"

#include <ctype.h>
#include <stdlib.h>

void help_overview(void)
{
    puts("Usage: gemmfault [COMMAND] [OPTION...]\n"
         "Finds out whether page faults slow a program or a matrix multiply, and what cures it.\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    puts("\nWithout a command it is run:  gemmfault -n 1024 -k 32 -H -M\n"
         "A command's options:          gemmfault COMMAND --help\n"
         "The manual:                   man gemmfault");
}

/* The caller frees it. */
static char *value_name(const struct option_spec *option)
{
    if (option->value_name)
        return text_copy(option->value_name);
    if (option->kind == OPTION_INTEGER || option->kind == OPTION_SIZE)
        return text_copy(option->kind == OPTION_SIZE ? "SIZE" : "COUNT");
    char *name = text_copy(option->name);
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return name;
}

static void help_option(const struct option_spec *option)
{
    enum { INDENT = 26 };
    char *form = option->letter ? text_format("-%c", option->letter) : NULL;
    if (option_dashes(option)[1])
        text_add(&form, ", ", "--%s", option->name);
    char *value = value_name(option);
    if (option->kind != OPTION_FLAG)
        text_add(&form, " ", "%s", value);
    free(value);
    char *help = option->sets
                     ? text_format("the same as --%s %s", option->sets->name, option->sets_to)
                     : text_copy(option->help);
    if (option->kind == OPTION_WORD || option->words ||
        (option->kind == OPTION_TEXT &&
         !text_among(option->value_name ? option->value_name : "", "FILE COMMAND FOLDER"))) {
        char *accepts = option_accepts(option);
        text_add(&help, ": ", "%s", accepts);
        free(accepts);
    }
    if (option_fallback(option))
        text_add(&help, " ", "[%s]", option_fallback(option));
    printf("  %-*s", INDENT - 2, form);
    text_wrap(stdout, help, INDENT, INDENT);
    free(help);
    free(form);
}

void help_command(const struct command *command)
{
    static const char *const operands[] = {[NO_OPERANDS] = "",
                                           [FILE_OPERANDS] = " FILE...",
                                           [PROGRAM_OPERAND] = " -- PROGRAM [ARGUMENT...]"};
    printf("Usage: gemmfault %s [OPTION...]%s\n%s\n", command->name, operands[command->operands],
           command->summary);
    if (command->experiment)
        puts(command->takes_lists ? "\nAxes, which take lists and ranges such as 32,64 or 1..8 or "
                                    "32..1024x2 [default]:"
                                  : "\nThe case [default]:");
    const struct option_spec **options = command_options(command);
    for (size_t i = 0; options[i]; i++) {
        if (options[i] == command->options[0])
            puts("\nOptions:");
        help_option(options[i]);
    }
    free(options);
    printf("\nThe manual: man gemmfault-%s\n", command->name);
}

static void name_options(const struct command *command)
{
    const struct option_spec **options = command_options(command);
    for (size_t i = 0; options[i]; i++) {
        json_t *words = option_words(options[i]);
        char *values = value_command(words);
        if (option_dashes(options[i])[1])
            printf("option %s --%s %s\n", command->name, options[i]->name, values);
        if (options[i]->letter)
            printf("option %s -%c %s\n", command->name, options[i]->letter, values);
        free(values);
        json_decref(words);
    }
    free(options);
}

/* Takes them over. */
static void name_columns(const char *owner, json_t *columns)
{
    for (size_t i = 0; i < json_array_size(columns); i++)
        printf("column %s %s\n", owner, array_text(columns, i));
    json_decref(columns);
}

void help_names(void)
{
    for (const struct command *const *command = commands; *command; command++) {
        printf("command %s\n", (*command)->name);
        name_options(*command);
    }
    for (const struct experiment *const *experiment = experiments; *experiment; experiment++)
        name_columns((*experiment)->name, experiment_columns(*experiment));
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->columns_of)
            name_columns((*command)->name, (*command)->columns_of(""));
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++)
        printf("machine %s\n", fact->key);
    for (const struct candidate *candidate = candidates; candidate->name; candidate++)
        printf("candidate %s %s\n", candidate->name, candidate->summary);
    for (const struct finding_rule *const *rule = finding_rules; *rule; rule++)
        printf("finding %s\n", (*rule)->code);
    for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
        printf("warning %s\n", warning_code(warning));
}
