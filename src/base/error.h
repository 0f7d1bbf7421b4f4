/* How the lower layers report a failure: a status and a sentence, which a command prints. */
#ifndef GEMMFAULT_BASE_ERROR_H
#define GEMMFAULT_BASE_ERROR_H

#include <stdbool.h>

/* The values are the program's exit statuses. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNSUPPORTED = 3,
    STATUS_LIMIT = 4,
};

/* How the message starts where a computation was checked, and failed. */
#define WRONG_RESULT "wrong result"

struct error {
    enum status status;
    char message[768];
};

/* The arguments may include the error's own previous message. */
void error_set(struct error *error, enum status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Macros, so that static analysis sees that they yield false. */
#define FAIL(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define MISUSE(error, ...) (error_set(error, STATUS_USAGE, __VA_ARGS__), false)
#define UNSUPPORTED(error, ...) (error_set(error, STATUS_UNSUPPORTED, __VA_ARGS__), false)

#endif
