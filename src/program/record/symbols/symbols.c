#include "program/record/symbols/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum { SCOPES_MOST = 64, NESTING_MOST = 128 };

static size_t first_from(const struct symbol_request *request, uint64_t address)
{
    size_t low = 0;
    for (size_t high = request->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (request->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In one pass: libdw searches the whole table for each address, and PyTorch's has a million. */
static void find_names(Dwfl_Module *module, const struct symbol_request *request,
                       const char **names)
{
    const int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        for (size_t at = first_from(request, start);
             at < request->count && request->addresses[at] - start < symbol.st_size; at++)
            names[at] = name;
    }
}

struct scopes {
    Dwarf_Die functions[SCOPES_MOST]; /* Outermost first. */
    size_t count;
};

static bool may_hide_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/* A contained procedure, a lambda or an OpenMP region lies outside the code of what encloses it. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, struct scopes *scopes, int nesting)
{
    Dwarf_Die child;
    for (int missing = dwarf_child(parent, &child); !missing && nesting < NESTING_MOST;
         missing = dwarf_siblingof(&child, &child)) {
        const int tag = dwarf_tag(&child);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        const bool holds =
            (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1;
        if (holds && is_function && scopes->count < SCOPES_MOST)
            scopes->functions[scopes->count++] = child;
        if (((holds || may_hide_functions(tag)) &&
             find_scopes(&child, address, scopes, nesting + 1)) ||
            holds)
            return true;
    }
    return false;
}

/* Not through .debug_aranges, which clang leaves out. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

struct source_place {
    const char *folder, *file;
    int line;
};

static void report(const struct symbol_request *request, size_t index, const char *name,
                   struct source_place place)
{
    char *demangled =
        name && strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    char *whole = NULL;
    if (place.file && *place.file != '/' && place.folder &&
        asprintf(&whole, "%s/%s", place.folder, place.file) < 0)
        whole = NULL;
    request->found(request->context, index, demangled ? demangled : name,
                   whole ? whole : place.file, place.line);
    free(whole);
    free(demangled);
}

static const char *function_name(Dwarf_Die *function)
{
    const char *linked = text_attribute(function, DW_AT_linkage_name);
    return linked && strncmp(linked, "_Z", 2) == 0 ? linked : text_attribute(function, DW_AT_name);
}

static void report_lines(const struct symbol_request *request, size_t index, const char *symbol,
                         Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    struct source_place place = {.folder = text_attribute(unit, DW_AT_comp_dir),
                                 .file = dwarf_linesrc(line, NULL, NULL)};
    dwarf_lineno(line, &place.line);
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    struct scopes scopes = {0};
    find_scopes(unit, address, &scopes, 0);
    if (!scopes.count)
        report(request, index, symbol, place);
    while (scopes.count) {
        Dwarf_Die *function = &scopes.functions[--scopes.count];
        const char *name = function_name(function);
        report(request, index, name ? name : symbol, place);
        place.file = dwarf_filesrc(files, number_attribute(function, DW_AT_call_file), NULL, NULL);
        place.line = (int)number_attribute(function, DW_AT_call_line);
    }
}

static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

void gemmfault_resolve(const struct symbol_request *request)
{
    const Dwfl_Callbacks callbacks = {
        .find_debuginfo = request->wants_lines ? dwfl_standard_find_debuginfo : find_no_debuginfo,
        .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, "", request->path, -1, 0, true);
    const char **names = calloc(request->count, sizeof *names);
    if (module && names && dwfl_report_end(session, NULL, NULL) == 0) {
        find_names(module, request, names);
        Dwarf_Addr bias = 0;
        Dwarf *dwarf = request->wants_lines ? dwfl_module_getdwarf(module, &bias) : NULL;
        for (size_t i = 0; i < request->count; i++) {
            Dwarf_Die unit;
            if (find_unit(dwarf, request->addresses[i] - bias, &unit))
                report_lines(request, i, names[i], &unit, request->addresses[i] - bias);
            else
                report(request, i, names[i], (struct source_place){0});
        }
    }
    free(names);
    dwfl_end(session);
}
