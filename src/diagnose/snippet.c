#include "diagnose/snippet.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "child/environment.h"
#include "diagnose/code.h"
#include "experiment/axes.h"
#include "sys/region.h"

#include <math.h>
#include <stdlib.h>

struct recipe {
    const struct reading *remedy;
    size_t page, huge_page;
    size_t unit;        /* What the mapping is aligned to. */
    size_t mapped;      /* Whole units. */
    const char *advice; /* Or NULL. */
};

static char *c_snippet(const struct recipe *recipe)
{
    char *text = text_format("size_t size = %zu;", recipe->mapped);
    if (recipe->remedy->from_malloc) {
        const bool zeroed = recipe->remedy->shape.beta != 0 || recipe->remedy->zeroed;
        text_add(&text, "\n", "char *block = %ssize + %zu); /* Afterwards: free(block). */",
                 zeroed ? "calloc(1, " : "malloc(", recipe->page);
        text_add(&text, "\n", "char *c = block + (-(uintptr_t)block & %zu);", recipe->page - 1);
    } else {
        const char *pool = recipe->remedy->huge == HUGE_POOL ? " | MAP_HUGETLB" : "";
        const bool slack = recipe->unit > recipe->page && !*pool;
        text_add(&text, "\n",
                 "char *%s = mmap(0, %s, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON%s, -1, 0);",
                 slack ? "map" : "c", slack ? "2 * size" : "size", pool);
        if (slack)
            text_add(&text, "\n", "char *c = map + (-(uintptr_t)map & %zu);", recipe->unit - 1);
    }
    if (recipe->advice)
        text_add(&text, "\n", "madvise(c, size, %s);", recipe->advice);
    if (recipe->remedy->prefault == &prefault_memset)
        text_add(&text, "\n", "memset(c, 0, size);");
    if (recipe->remedy->prefault == &prefault_touch)
        text_add(&text, "\n", "for (size_t i = 0; i < size; i += %zu) ((volatile char *)c)[i] = 0;",
                 recipe->page);
    if (recipe->remedy->prefault == &prefault_populate)
        text_add(&text, "\n", "madvise(c, size, MADV_POPULATE_WRITE);");
    if (recipe->remedy->prefault == &prefault_parallel)
        text_add(&text, "\n",
                 "#pragma omp parallel for\nfor (size_t i = 0; i < size; i += %zu)\n    madvise(c "
                 "+ i, size - i < %zu ? size - i : %zu, MADV_POPULATE_WRITE);",
                 recipe->huge_page, recipe->huge_page, recipe->huge_page);
    if (recipe->remedy->offset)
        text_add(&text, "\n", "c += %zu;", recipe->remedy->offset);
    if (recipe->remedy->shape.pad)
        text_add(&text, "\n", "/* Pass ldc = %zu. */",
                 shape_c(&recipe->remedy->shape).length + recipe->remedy->shape.pad);
    return text;
}

static void add_numpy_product(char **text, const struct shape *shape)
{
    const char *flip = shape->row_major ? ".T" : "";
    if (shape->beta == 0)
        text_add(text, "\n", "np.matmul(a, b, out=c)");
    else if (shape->pad)
        text_add(text, "\n", "c *= %g; c += a @ b  # SciPy's gemm would copy a padded c",
                 shape->beta);
    else
        text_add(text, "\n", "scipy.linalg.blas.%cgemm(1, %s%s, %s%s, %g, c%s, overwrite_c=True)",
                 shape->type, shape->row_major ? "b" : "a", flip, shape->row_major ? "a" : "b",
                 flip, shape->beta, flip);
}

static char *numpy_snippet(const struct recipe *recipe)
{
    const struct shape *shape = &recipe->remedy->shape;
    const size_t size = recipe->mapped;
    const bool pool = recipe->remedy->huge == HUGE_POOL;
    char *text = NULL;
    if (recipe->remedy->from_malloc) {
        text_add(&text, "", "raw = np.%s(%zu, np.uint8)", shape->beta == 0 ? "empty" : "zeros",
                 size + recipe->page);
    } else {
        text_add(&text, "", "raw = np.frombuffer(mmap.mmap(-1, %zu, mmap.MAP_PRIVATE%s), np.uint8)",
                 size + recipe->unit, pool ? " | 0x40000" : "");
    }
    text_add(&text, "\n", "raw = raw[-raw.ctypes.data %% %zu:][:%zu]", recipe->unit, size);
    if (recipe->advice || recipe->remedy->prefault == &prefault_populate ||
        recipe->remedy->prefault == &prefault_parallel)
        text_add(&text, "\n",
                 "advise = lambda x, how: ctypes.CDLL(None).madvise(x.ctypes, "
                 "ctypes.c_size_t(x.size), how)");
    if (recipe->advice)
        text_add(&text, "\n", "advise(raw, mmap.%s)", recipe->advice);
    if (recipe->remedy->prefault == &prefault_memset)
        text_add(&text, "\n", "raw.fill(0)");
    if (recipe->remedy->prefault == &prefault_touch)
        text_add(&text, "\n", "raw[::%zu] = 0", recipe->page);
    if (recipe->remedy->prefault == &prefault_populate)
        text_add(&text, "\n", "advise(raw, 23)  # MADV_POPULATE_WRITE");
    if (recipe->remedy->prefault == &prefault_parallel)
        text_add(&text, "\n",
                 "with concurrent.futures.ThreadPoolExecutor(%.0f) as pool:  # 23 is "
                 "MADV_POPULATE_WRITE\n    pool.map(lambda i: advise(raw[i:i + %zu], 23), range(0, "
                 "raw.size, %zu))",
                 fmax(1, recipe->remedy->threads), recipe->huge_page, recipe->huge_page);
    const size_t element = shape_element_bytes(shape);
    const size_t line = shape_output(shape, NULL).stride;
    text_add(&text, "\n", "c = np.ndarray((%zu, %zu), np.%s, raw, %zu, (%zu, %zu))", shape->n,
             shape->m, code_dtype(shape), recipe->remedy->offset, shape->row_major ? line : element,
             shape->row_major ? element : line);
    add_numpy_product(&text, shape);
    return text;
}

static bool differs(const json_t *row, const json_t *given, const char *axis)
{
    return !json_equal(json_object_get(row, axis), json_object_get(given, axis));
}

static json_t *prefix_words(const json_t *row, const json_t *given)
{
    if (differs(row, given, "preload") && record_is(row, "preload", "fix"))
        return value_of_spaced("gemmfault fix --");
    json_t *variables = json_object();
    for (const char *const *name = blas_thread_variables; differs(row, given, "threads") && *name;
         name++)
        environment_set(variables, *name, text_number((double)record_count(row, "threads")).text);
    if (differs(row, given, "preload"))
        environment_preload(variables, preload_file(record_text(row, "preload")));
    json_t *words = environment_words(variables, "");
    json_decref(variables);
    if (differs(row, given, "numa")) {
        json_array_append_new(words, json_string("numactl"));
        json_array_append_new(words, json_string("--localalloc"));
    }
    return words;
}

/* fix can advise and prefault, but cannot move, clear or un-advise an output. */
static json_t *fix_options(const json_t *row, const json_t *given)
{
    const bool advises = differs(row, given, "huge") && record_is(row, "huge", "yes");
    const bool prefaults = differs(row, given, "prefault") &&
                           text_among(record_text(row, "prefault"), "touch populate parallel");
    if ((!advises && !prefaults) || differs(row, given, "alloc") || differs(row, given, "pad"))
        return NULL;
    return json_pack("[ssssss]", "--huge", advises ? "yes" : "system", "--prefault",
                     prefaults ? record_text(row, "prefault") : "none", "--recycle", "no");
}

static struct recipe recipe_of(const struct reading *remedy)
{
    struct recipe recipe = {.remedy = remedy,
                            .page = reading_page(remedy),
                            .huge_page = reading_huge_page(remedy),
                            .advice = reading_advice(remedy)};
    recipe.unit =
        reading_wants_huge(remedy) && !remedy->from_malloc ? recipe.huge_page : recipe.page;
    const struct region output = shape_output(&remedy->shape, NULL);
    recipe.mapped = round_up(remedy->offset + region_extent(&output), recipe.unit);
    return recipe;
}

struct snippets snippets_of(const struct reading *remedy, const struct reading *given)
{
    const struct recipe recipe = recipe_of(remedy);
    return (struct snippets){.c = c_snippet(&recipe),
                             .numpy = numpy_snippet(&recipe),
                             .prefix = prefix_words(remedy->row, given->row),
                             .fix = fix_options(remedy->row, given->row)};
}

void snippets_free(struct snippets *snippets)
{
    free(snippets->c);
    free(snippets->numpy);
    json_decref(snippets->prefix);
    json_decref(snippets->fix);
}
