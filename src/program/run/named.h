/* The files that a command names. */
#ifndef GEMMFAULT_PROGRAM_RUN_NAMED_H
#define GEMMFAULT_PROGRAM_RUN_NAMED_H

#include <jansson.h>

/*
 * Adds to an array all that could be a file's name in a word, or in an array of words: each word,
 * and its parts if it is a shell command, a list or an option with a value.
 */
void named_add(json_t *names, const json_t *words);
/* The same for a program's words, after the file that it stands for on the PATH. */
void named_add_program(json_t *names, const json_t *words);

#endif
