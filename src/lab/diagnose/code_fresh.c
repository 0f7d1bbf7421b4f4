/* Allocating an output that must be fresh, as a remedy did it. */
#include "lab/diagnose/code.h"

#include "base/record.h"
#include "base/text.h"
#include "lab/gemm/gemm.h"

#include <math.h>

#define ROUNDED_BYTES "(bytes + OUTPUT_UNIT - 1) / OUTPUT_UNIT * OUTPUT_UNIT"
#define ADD_LINES(text, ...) text_add(text, "\n", __VA_ARGS__)

static bool is_from_heap(const struct reading *remedy)
{
    return remedy->from_malloc || record_is(remedy->row, "alloc", "aligned");
}

/* Padding that the remedy has, and that starts each line on a page. */
static bool pads_lines(const struct reading *remedy)
{
    return remedy->shape.pad &&
           shape_output(&remedy->shape, NULL).stride % reading_page(remedy) == 0;
}

static void add_c_mapping(char **text, const struct reading *remedy)
{
    if (remedy->huge != HUGE_YES) {
        ADD_LINES(text,
                  "    char *c = (char *)mmap(NULL, size, PROT_READ | PROT_WRITE,\n"
                  "                           MAP_PRIVATE | MAP_ANONYMOUS%s, -1, 0);\n"
                  "    if (c == MAP_FAILED)\n"
                  "        return NULL;",
                  remedy->huge == HUGE_POOL ? " | MAP_HUGETLB" : "");
        return;
    }
    ADD_LINES(text,
              "    char *map = (char *)mmap(NULL, size + OUTPUT_UNIT, PROT_READ | PROT_WRITE,\n"
              "                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
              "    if (map == MAP_FAILED)\n"
              "        return NULL;\n"
              "    /* Keep the part that starts on a huge page. */\n"
              "    const size_t lead = -(uintptr_t)map %% OUTPUT_UNIT;\n"
              "    char *c = map + lead;\n"
              "    if (lead)\n"
              "        munmap(map, lead);\n"
              "    munmap(c + size, OUTPUT_UNIT - lead);");
}

static void add_c_block(char **text, const struct reading *remedy)
{
    ADD_LINES(text,
              "    char *c = (char *)%s;\n"
              "    if (!c)\n"
              "        return NULL;",
              !remedy->from_malloc ? "aligned_alloc(OUTPUT_UNIT, size)"
              : remedy->zeroed     ? "calloc(1, size)"
                                   : "malloc(size)");
}

static void add_c_preparation(char **text, const struct reading *remedy)
{
    if (reading_advice(remedy))
        ADD_LINES(text, "    /* If the kernel refuses advice, the memory is only slower. */");
    if (reading_advice(remedy) && remedy->from_malloc)
        ADD_LINES(text,
                  "    const size_t page = (size_t)sysconf(_SC_PAGESIZE);\n"
                  "    const size_t lead = -(uintptr_t)c %% page;\n"
                  "    if (size > lead)\n"
                  "        (void)madvise(c + lead, (size - lead) / page * page, %s);",
                  reading_advice(remedy));
    else if (reading_advice(remedy))
        ADD_LINES(text, "    (void)madvise(c, size, %s);", reading_advice(remedy));
    if (remedy->prefault == &prefault_memset || (remedy->shape.beta != 0 && !remedy->zeroed))
        ADD_LINES(text, "    memset(c, 0, size);");
    if (remedy->prefault == &prefault_touch)
        ADD_LINES(text,
                  "    for (size_t at = 0; at < size; at += %zu)\n"
                  "        ((volatile char *)c)[at] = 0;",
                  reading_page(remedy));
    if (remedy->prefault == &prefault_populate)
        ADD_LINES(text, "    populate(c, c + bytes);");
    if (code_prefaults_in_parallel(remedy))
        ADD_LINES(
            text,
            "    populate_in_parallel(c, 1, bytes, bytes, %.0f); /* The threads of the BLAS. */",
            fmax(1, remedy->threads));
}

char *code_fresh_c(const struct reading *remedy)
{
    char *text = code_prefault_helpers(remedy);
    if (!remedy->from_malloc)
        ADD_LINES(&text, "#define OUTPUT_UNIT ((size_t)%zu) /* A %spage. */\n",
                  reading_wants_huge(remedy) ? reading_huge_page(remedy) : reading_page(remedy),
                  reading_wants_huge(remedy) ? "huge " : "");
    if (pads_lines(remedy))
        ADD_LINES(&text,
                  "/* Round ldc up to a multiple of %zu, so that each %s starts on a page. */",
                  reading_page(remedy) / shape_element_bytes(&remedy->shape),
                  remedy->shape.row_major ? "row" : "column");
    ADD_LINES(&text,
              "/* Returns %s for one output, or NULL if there is no memory. */\n"
              "void *output_new(size_t bytes)\n"
              "{\n"
              "    if (bytes == 0 || bytes > SIZE_MAX / 2)\n"
              "        return NULL;\n"
              "    const size_t size = %s;",
              remedy->zeroed || remedy->shape.beta != 0 ? "zeros" : "room",
              remedy->from_malloc ? "bytes" : ROUNDED_BYTES);
    (is_from_heap(remedy) ? add_c_block : add_c_mapping)(&text, remedy);
    add_c_preparation(&text, remedy);
    ADD_LINES(&text,
              "    return c;\n"
              "}\n"
              "\n"
              "void output_free(void *c, size_t bytes)\n"
              "{\n"
              "%s\n"
              "}",
              is_from_heap(remedy) ? "    (void)bytes;\n    free(c);"
                                   : "    if (c)\n        munmap(c, " ROUNDED_BYTES ");");
    return text;
}

/* Otherwise an array of NumPy's own will do, with the advice that NumPy gives it. */
static bool needs_own_mapping(const struct reading *remedy)
{
    const bool numpy_advises =
        remedy->shape.beta == 0 && shape_output_extent(&remedy->shape) >= NUMPY_HUGE_BYTES;
    return remedy->prefault == &prefault_populate || remedy->huge == HUGE_POOL ||
           remedy->huge == HUGE_NO || (remedy->huge == HUGE_YES && !numpy_advises);
}

static void add_numpy_memory(char **text, const struct reading *remedy)
{
    if (!needs_own_mapping(remedy)) {
        ADD_LINES(text, "    raw = np.%s(size + unit, np.uint8)",
                  remedy->shape.beta == 0 ? "empty" : "zeros");
        ADD_LINES(text, "    start = -raw.ctypes.data %% unit");
        return;
    }
    ADD_LINES(text,
              "    memory = mmap.mmap(-1, size + unit, mmap.MAP_PRIVATE%s)%s\n"
              "    raw = np.frombuffer(memory, np.uint8)\n"
              "    start = -raw.ctypes.data %% unit",
              remedy->huge == HUGE_POOL ? " | 0x40000" : "",
              remedy->huge == HUGE_POOL ? "  # MAP_HUGETLB" : "");
    if (reading_advice(remedy) || remedy->prefault == &prefault_populate)
        ADD_LINES(
            text,
            "    with contextlib.suppress(OSError):  # If it is refused, memory is only slower.");
    if (reading_advice(remedy))
        ADD_LINES(text, "        memory.madvise(mmap.%s, start, size)", reading_advice(remedy));
    if (remedy->prefault == &prefault_populate)
        ADD_LINES(text,
                  "        memory.madvise(23, start, size)  # MADV_POPULATE_WRITE, of Linux 5.14");
}

static void add_numpy_prefault(char **text, const struct reading *remedy)
{
    if (remedy->prefault == &prefault_memset)
        ADD_LINES(text, "    raw[start:start + size] = 0");
    if (remedy->prefault == &prefault_touch)
        ADD_LINES(text, "    raw[start:start + size:mmap.PAGESIZE] = 0");
    if (code_prefaults_in_parallel(remedy))
        ADD_LINES(text,
                  "    parts = np.array_split(raw[start:start + size:mmap.PAGESIZE], threads)\n"
                  "    with concurrent.futures.ThreadPoolExecutor(threads) as pool:\n"
                  "        list(pool.map(lambda part: np.copyto(part, np.uint8(0)), parts))");
}

char *code_fresh_numpy(const struct reading *remedy)
{
    const struct shape *shape = &remedy->shape;
    const bool parallel = code_prefaults_in_parallel(remedy);
    const char *lines = shape->row_major ? "rows" : "columns";
    const char *length = shape->row_major ? "columns" : "rows";
    char *text = NULL;
    if (parallel)
        ADD_LINES(&text, "import concurrent.futures");
    if (needs_own_mapping(remedy) &&
        (reading_advice(remedy) || remedy->prefault == &prefault_populate))
        ADD_LINES(&text, "import contextlib");
    ADD_LINES(&text, "import mmap\n\nimport numpy as np\n\n");
    ADD_LINES(&text, "def new_output(rows, columns, dtype=np.%s", code_dtype(shape));
    if (parallel)
        text_add(&text, "", ", threads=%.0f", fmax(1, remedy->threads));
    text_add(&text, "", "):");
    ADD_LINES(&text, "    \"\"\"%s It is freed like any array.\"\"\"",
              shape->beta == 0 ? "An array for np.matmul(a, b, out=c)."
                               : "An array of zeros to add products to.");
    if (reading_wants_huge(remedy))
        ADD_LINES(&text, "    unit = %zu * mmap.PAGESIZE  # A huge page.",
                  reading_huge_page(remedy) / reading_page(remedy));
    else
        ADD_LINES(&text, "    unit = mmap.PAGESIZE");
    ADD_LINES(&text, "    item = np.dtype(dtype).itemsize");
    if (pads_lines(remedy))
        ADD_LINES(&text, "    line = -(-%s * item // mmap.PAGESIZE) * mmap.PAGESIZE", length);
    else
        ADD_LINES(&text, "    line = %s * item", length);
    ADD_LINES(&text, "    size = -(-%s * line // unit) * unit", lines);
    add_numpy_memory(&text, remedy);
    add_numpy_prefault(&text, remedy);
    ADD_LINES(&text, "    return np.ndarray((rows, columns), dtype, raw, start, %s)",
              shape->row_major ? "(line, item)" : "(item, line)");
    return text;
}
