AC_PREREQ([2.69])
AC_INIT([gemmfault], [0.2.0])
AC_CONFIG_SRCDIR([src/cmd/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB

AC_MSG_CHECKING([for little-endian 64-bit Linux])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __linux__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error unsupported
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_ERROR([gemmfault needs little-endian 64-bit Linux])])

dnl Before glibc 2.34 these were libraries of their own. The preloaded library links no others.
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([shm_open], [rt])
AC_CHECK_LIB([jansson], [json_object_update_recursive], [:],
  [AC_MSG_ERROR([Jansson 2.13 or later is missing (libjansson-dev, jansson-devel)])])
AC_CHECK_LIB([numa], [set_mempolicy], [:],
  [AC_MSG_ERROR([libnuma is missing (libnuma-dev, numactl-devel)])])
AC_CHECK_HEADERS([jansson.h numaif.h], [], [AC_MSG_ERROR([the header $ac_header is missing])])

AC_ARG_WITH([libdw],
  [AS_HELP_STRING([--without-libdw], [let trace name only the library of a native frame])])
AS_IF([test "$with_libdw" != no],
  [AC_CHECK_HEADER([elfutils/libdwfl.h], [],
    [AC_MSG_ERROR([libdw is missing (libdw-dev, elfutils-devel); or give --without-libdw])])])
AM_CONDITIONAL([HAVE_LIBDW], [test "$with_libdw" != no])

GF_LIBC_VERSION
dnl Link-time optimisation can part a .symver directive from its function.
GF_IF_FLAG([-fno-lto], [CFLAGS="$CFLAGS -fno-lto"])

GF_CUDA

GF_WARNING_FLAGS([-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
  -Wmissing-prototypes -Wold-style-definition -Wwrite-strings -Wcast-qual -Wformat=2 -Wundef
  -Wvla -Wduplicated-cond -Wlogical-op])

AC_ARG_ENABLE([strict],
  [AS_HELP_STRING([--enable-strict], [make warnings errors, and run the compiler's analyzer])])
AS_IF([test "$enable_strict" = yes], [
  GF_WARNING_FLAGS([-Werror])
  GF_IF_FLAG([-fanalyzer], [ANALYZER_CFLAGS=-fanalyzer])])
AC_SUBST([ANALYZER_CFLAGS])

AC_ARG_WITH([sanitizer],
  [AS_HELP_STRING([--with-sanitizer=LIST], [build with address,undefined or with thread])],
  [SANITIZER_CFLAGS="-fsanitize=$withval -fno-sanitize-recover=all -fno-omit-frame-pointer"
   SANITIZER=$withval])
AC_SUBST([SANITIZER_CFLAGS])
AC_SUBST([SANITIZER])
AM_CONDITIONAL([SANITIZED], [test -n "$SANITIZER"])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile src/inside/runtime/versions.map])
AC_OUTPUT
