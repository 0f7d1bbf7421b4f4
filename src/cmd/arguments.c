#include "cmd/command.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_MOST = 96, FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

const struct option_spec **command_options(const struct command *command)
{
    const struct option_spec **all = heap_array(OPTIONS_MOST, sizeof(const struct option_spec *));
    size_t count = 0;
    for (size_t i = 0; command->experiment && command->experiment->axes[i]; i++)
        all[count++] = command->experiment->axes[i];
    for (size_t i = 0; command->options[i]; i++)
        all[count++] = command->options[i];
    all[count] = &option_help;
    return all;
}

static bool take_list(const struct option_spec *option, const char *text, json_t *values,
                      struct error *error)
{
    if (!option_list(option, text, values, error))
        return false;
    char *doubt = option_doubt(option, text);
    if (doubt)
        command_note("%s", doubt);
    free(doubt);
    return true;
}

static bool take_axis(struct invocation *call, const struct option_spec *axis, const char *text,
                      struct error *error)
{
    const bool lists = call->command->takes_lists;
    json_t *values = json_incref(json_object_get(call->lists, axis->name));
    /* Where one value is wanted the last wins, unless repeating is how a list is made. */
    if (!values || (!lists && !axis->repeated)) {
        json_decref(values);
        values = json_array();
    }
    json_object_del(call->lists, axis->name);
    json_object_set_new(call->lists, axis->name, values);
    /* Where there are no lists, a comma is part of a path. */
    if (!lists && axis->kind == OPTION_TEXT && !axis->tidy)
        return json_array_append_new(values, option_value(axis, text, error)) == 0;
    if (!take_list(axis, text, values, error))
        return false;
    if (!lists && json_array_size(values) > 1)
        return MISUSE(error, "%s%s: %s takes one value%s; %s takes lists", option_dashes(axis),
                      axis->name, call->command->name,
                      axis->kind == OPTION_REAL ? ", with a point for decimals" : "",
                      call->command->with_lists->name);
    return true;
}

static bool take_option(struct invocation *call, const struct option_spec *option, const char *text,
                        struct error *error)
{
    if (option->sets) {
        text = option->sets_to;
        option = option->sets;
    }
    const struct experiment *experiment = call->command->experiment;
    if (experiment && option_find(experiment->axes, option->name))
        return take_axis(call, option, text, error);
    if (option->is_list) {
        if (!record_has(call->options, option->name))
            json_object_set_new(call->options, option->name, json_array());
        return take_list(option, text, json_object_get(call->options, option->name), error);
    }
    if (option->divides_operands)
        json_array_append_new(call->files, json_null());
    json_t *value = option->kind == OPTION_FLAG ? json_true() : option_value(option, text, error);
    return json_object_set_new(call->options, option->name, value) == 0;
}

static bool take_operand(struct invocation *call, const char *word, struct error *error)
{
    const struct command *command = call->command;
    if (text_starts(word, "\u2013") || text_starts(word, "\u2014"))
        return MISUSE(error, "'%s' starts with a typographic dash; type - or -- instead", word);
    if (command->operands != FILE_OPERANDS)
        return MISUSE(error, "'%s' is not an option of %s%s", word, command->name,
                      command->takes_lists ? "; write a list without spaces, as in 32,64" : "");
    return json_array_append_new(call->files, json_string(word)) == 0 ||
           MISUSE(error, "the file name '%s' is not UTF-8", word);
}

struct getopt_tables {
    char letters[2 * OPTIONS_MOST + 3];
    struct option names[OPTIONS_MOST];
};

static void fill_tables(const struct command *command, const struct option_spec *const *options,
                        struct getopt_tables *tables)
{
    /* Options end at a program's name; files may come anywhere among them. */
    char *letter = stpcpy(tables->letters, command->operands == PROGRAM_OPERAND ? "+:" : "-:");
    for (int i = 0; options[i]; i++) {
        const bool valued = options[i]->kind != OPTION_FLAG;
        if (options[i]->letter) {
            *letter++ = options[i]->letter;
            letter = stpcpy(letter, valued ? ":" : "");
        }
        tables->names[i] = (struct option){options[i]->name, valued, NULL, FIRST_LONG_CODE + i};
    }
}

/* An abbreviation is not accepted: a later release could make it ambiguous and break a script. */
static const struct option_spec *option_of(const struct option_spec *const *options, int code,
                                           const char *word)
{
    if (code >= FIRST_LONG_CODE) {
        const struct option_spec *option = options[code - FIRST_LONG_CODE];
        return strcspn(word + 2, "=") == strlen(option->name) ? option : NULL;
    }
    while (*options && (!code || (*options)->letter != code))
        options++;
    return *options;
}

/* A dash alone, and a negative number, are values. */
static bool is_an_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static bool is_part_of(const char *value, const char *word)
{
    return value + strlen(value) == word + strlen(word);
}

static bool take_word(struct invocation *call, const struct option_spec *const *options, int code,
                      const char *word, struct error *error)
{
    if (code == OPERAND_CODE)
        return take_operand(call, optarg, error);
    const struct option_spec *option =
        option_of(options, code == ':' || code == '?' ? optopt : code, word);
    if (!option)
        return MISUSE(error, "%s has no option '%s'; see gemmfault %s --help", call->command->name,
                      word, call->command->name);
    if (code == '?')
        return MISUSE(error, "--%s takes no value", option->name);
    if (code != ':' && option->kind != OPTION_FLAG && is_an_option(optarg) &&
        !is_part_of(optarg, word))
        return MISUSE(error,
                      "%s needs a value, and '%.80s' looks like an option; if it is the value, "
                      "write --%s=%.80s",
                      word, optarg, option->name, optarg);
    if (code != ':')
        return take_option(call, option, optarg, error);
    char *accepts = option_accepts(option);
    error_set(error, STATUS_USAGE, "%s needs a value: %s", word, accepts);
    free(accepts);
    return false;
}

bool arguments_parse(const struct command *command, char **words, size_t first,
                     struct invocation *call, struct error *error)
{
    *call = (struct invocation){.command = command,
                                .words = words,
                                .lists = json_object(),
                                .options = json_object(),
                                .files = json_array()};
    const struct option_spec **options = command_options(command);
    struct getopt_tables tables = {0};
    fill_tables(command, options, &tables);
    char **rest = words + first - 1;
    int count = 0;
    while (rest[count])
        count++;

    bool valid = true;
    opterr = 0;
    for (int at = optind, code;
         valid && (code = getopt_long(count, rest, tables.letters, tables.names, NULL)) != -1;
         at = optind)
        valid = take_word(call, options, code, rest[at], error);
    bool spared = false;
    for (size_t i = 0; options[i]; i++)
        spared |= options[i]->spares_operands && record_has(call->options, options[i]->name);
    free(options);
    if (!valid || record_flag(call->options, "help"))
        return valid;
    if (command->operands == PROGRAM_OPERAND) {
        call->program = rest + optind;
        return *call->program || spared ||
               MISUSE(error, "%s needs a program: gemmfault %s -- PROGRAM [ARGUMENT...]",
                      command->name, command->name);
    }
    if (optind < count && command->operands != FILE_OPERANDS)
        return MISUSE(
            error,
            "%s takes no program, such as '%s'; see gemmfault --help for the commands that do",
            command->name, rest[optind]);
    for (int i = optind; valid && i < count; i++)
        valid = take_operand(call, rest[i], error);
    if (valid && command->operands == FILE_OPERANDS && !json_array_size(call->files))
        return MISUSE(error, "%s needs files that --save wrote", command->name);
    return valid;
}

void arguments_free(struct invocation *call)
{
    json_decref(call->lists);
    json_decref(call->options);
    json_decref(call->files);
}
