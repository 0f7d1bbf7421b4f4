dnl GF_LIBC_VERSION: finds the symbol version of libc's munmap, which under glibc is the oldest that
dnl this architecture has. It is empty for a libc without versions, such as musl.
AC_DEFUN([GF_LIBC_VERSION], [
  AC_CHECK_TOOL([READELF], [readelf])
  AS_IF([test -z "$READELF"], [AC_MSG_ERROR([readelf is missing (binutils)])])
  AC_MSG_CHECKING([for the symbol version of munmap])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <sys/mman.h>]], [[return munmap(0, 0);]])],
    [LIBC_VERSION=`$READELF -W --dyn-syms conftest$EXEEXT | sed -n 's/.* munmap@\([[^ ]]*\).*/\1/p'`])
  AC_MSG_RESULT([${LIBC_VERSION:-none}])
  AS_IF([test -n "$LIBC_VERSION"],
    [AC_DEFINE_UNQUOTED([LIBC_VERSION], ["$LIBC_VERSION"], [The symbol version of munmap.])])
  AC_SUBST([LIBC_VERSION])
  AM_CONDITIONAL([HAVE_LIBC_VERSION], [test -n "$LIBC_VERSION"])])
