/* A line on the program's standard error that can neither end the program nor land in its data. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_NOTICE_H
#define GEMMFAULT_INSIDE_RUNTIME_NOTICE_H

/* Notes which file standard error is. If the program puts another there, nothing is written. */
void notice_start(void);
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
