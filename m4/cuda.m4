dnl GF_CUDA: looks for the CUDA toolkit, and sets HAVE_CUDA, CUDA_CPPFLAGS and CUDA_LIBS.
AC_DEFUN([GF_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [the CUDA toolkit for the gpu command @<:@if found@:>@])],
    [], [with_cuda=check])
  AS_CASE([$with_cuda],
    [no], [gf_roots=],
    [yes | check], [gf_roots="$CUDA_HOME $CONDA_PREFIX /usr/local/cuda /opt/cuda /usr"],
    [gf_roots=$with_cuda])
  AC_MSG_CHECKING([for the CUDA runtime and cuBLAS, 11.4 or later])
  gf_cuda=no gf_saved_cppflags=$CPPFLAGS gf_saved_libs=$LIBS
  for gf_root in $gf_roots; do
    dnl conda keeps the toolkit in a folder for each target.
    for gf_root in "$gf_root" "$gf_root"/targets/*; do
      test -f "$gf_root/include/cublas_v2.h" && break
    done
    test -f "$gf_root/include/cublas_v2.h" || continue
    AS_IF([test "$gf_root" = /usr],
      [CUDA_CPPFLAGS="-DCUDA_IN_USR" CUDA_LIBS=],
      [CUDA_CPPFLAGS="-isystem $gf_root/include"
       gf_folder=$gf_root/lib64
       test -d "$gf_folder" || gf_folder=$gf_root/lib
       CUDA_LIBS="-L$gf_folder -Wl,-rpath,$gf_folder"])
    CUDA_LIBS="$CUDA_LIBS -lcublas -lcudart"
    CPPFLAGS="$gf_saved_cppflags $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $gf_saved_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cublas_v2.h>
#include <cuda_runtime_api.h>]], [[return !cublasGetStatusString(0) + cudaFreeAsync(0, 0);]])],
      [gf_cuda=$gf_root; break])
  done
  CPPFLAGS=$gf_saved_cppflags LIBS=$gf_saved_libs
  AC_MSG_RESULT([$gf_cuda])
  AS_IF([test "$gf_cuda" = no], [
    CUDA_CPPFLAGS= CUDA_LIBS=
    AS_CASE([$with_cuda], [no | check], [], [AC_MSG_ERROR([no usable CUDA toolkit was found])])])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBS])
  AM_CONDITIONAL([HAVE_CUDA], [test "$gf_cuda" != no])])
