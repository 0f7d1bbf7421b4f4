/* programs.c wraps the calls that start a program. Each library that links it defines these two. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_PROGRAMS_H
#define GEMMFAULT_INSIDE_RUNTIME_PROGRAMS_H

/* Both may be called after vfork(), and in a signal handler, and have to leave errno alone. */
void before_program(void);
void after_failed_program(void);

#endif
