dnl GF_IF_FLAG(FLAG, ACTION): runs ACTION if the compiler accepts FLAG without a warning.
AC_DEFUN([GF_IF_FLAG], [
  AC_MSG_CHECKING([whether $CC accepts $1])
  gf_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $1"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int probe;]])], [gf_accepted=yes], [gf_accepted=no])
  CFLAGS=$gf_saved_cflags
  AC_MSG_RESULT([$gf_accepted])
  AS_IF([test $gf_accepted = yes], [$2])])

dnl GF_WARNING_FLAGS(FLAGS): adds those that the compiler accepts to WARNING_CFLAGS.
AC_DEFUN([GF_WARNING_FLAGS], [
  for gf_flag in m4_normalize([$1]); do
    GF_IF_FLAG([$gf_flag], [WARNING_CFLAGS="$WARNING_CFLAGS $gf_flag"])
  done
  AC_SUBST([WARNING_CFLAGS])])
