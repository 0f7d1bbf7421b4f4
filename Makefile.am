ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(top_srcdir)/src -Isrc \
	-DPROGRAM_DIR='"$(bindir)"' -DMODULE_DIR='"$(pkglibdir)"'
BASE_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_CFLAGS)

# Everything but main(), which the tests link as well.
noinst_LIBRARIES = libengine.a
libengine_a_SOURCES =
libengine_a_CFLAGS = $(AM_CFLAGS) $(ANALYZER_CFLAGS)
libengine_a_SHORTNAME = e
ENGINE_LIBS = libengine.a -ljansson -lnuma -lm

bin_PROGRAMS = gemmfault
gemmfault_CFLAGS = $(libengine_a_CFLAGS)
gemmfault_LDADD = $(ENGINE_LIBS)

dist_man_MANS = \
	man/gemmfault-compare.1 \
	man/gemmfault-contend.1 \
	man/gemmfault-diagnose.1 \
	man/gemmfault-diagnostics.7 \
	man/gemmfault-fix.1 \
	man/gemmfault-gpu.1 \
	man/gemmfault-info.1 \
	man/gemmfault-ipi.1 \
	man/gemmfault-regions.3 \
	man/gemmfault-report.1 \
	man/gemmfault-run.1 \
	man/gemmfault-survey.1 \
	man/gemmfault-sweep.1 \
	man/gemmfault-trace.1 \
	man/gemmfault-tune.1 \
	man/gemmfault.1
include_HEADERS = include/gemmfault.h include/gemmfault.f90
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/gemmfault
dist_doc_DATA = README NEWS COPYING \
	docs/comparing.md \
	docs/figures.md \
	docs/format.md \
	docs/fresh-memory.md \
	docs/fresh-memory.svg \
	docs/installing.md \
	docs/k.svg \
	docs/method.md \
	docs/page.png \
	docs/recycling.md \
	docs/regions.md \
	docs/tracing.md
EXTRA_DIST = debian docs packaging scripts pyproject.toml python/gemmfault
CLEANFILES =

moduledir = $(pkglibdir)
module_PROGRAMS =

# The README's example. Without debug information, trace could not name its lines.
noinst_PROGRAMS = examples/heat
examples_heat_CFLAGS = $(BASE_CFLAGS) -g
examples_heat_LDADD =

bundle: all
	$(top_srcdir)/scripts/bundle $(distdir)-linux-$$(uname -m)
.PHONY: bundle

uninstall-hook:
	-rmdir $(DESTDIR)$(moduledir) $(DESTDIR)$(docdir)

include src/sources.am
include src/inside/inside.am
include src/program/record/symbols/symbols.am
include src/lab/gpu/cuda/cuda.am
include tests/tests.am
include bench/bench.am
