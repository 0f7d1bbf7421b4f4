/* syscalls.c wraps prctl() and syscall(). Each library that links it defines these two. */
#ifndef GEMMFAULT_INSIDE_RUNTIME_SYSCALLS_H
#define GEMMFAULT_INSIDE_RUNTIME_SYSCALLS_H

/* The last moment at which the library may make system calls of its own; see filters.h. */
void before_filter(void);
/* Any other call that goes through syscall(), with its six arguments. */
void before_syscall(long number, const long *arguments);

#endif
