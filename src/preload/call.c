#include "preload/call.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int call_option(char letter)
{
    switch (letter | ' ') {
    case 'n':
        return CBLAS_NO_TRANS;
    case 't':
        return CBLAS_NO_TRANS + 1;
    case 'c':
        return CBLAS_NO_TRANS + 2;
    case 'u':
        return CBLAS_UPPER;
    case 'l':
        return CBLAS_UPPER + 1;
    default:
        return 0;
    }
}

static char trans_letter(int code)
{
    return (char)(code >= CBLAS_NO_TRANS && code <= CBLAS_NO_TRANS + 2
                      ? "NTC"[code - CBLAS_NO_TRANS]
                      : '\0');
}

/* A complex scalar is told by its real part, unless only the other is not 0. */
static double scalar(char type, const void *at, bool *is_real)
{
    const bool single = type == 's' || type == 'c';
    const double real = single ? (double)*(const float *)at : *(const double *)at;
    const double imaginary = type == 'c'   ? (double)((const float *)at)[1]
                             : type == 'z' ? ((const double *)at)[1]
                                           : 0;
    *is_real = imaginary == 0;
    return real != 0 ? real : imaginary + 0.0;
}

static bool fits(int64_t leading, bool row_major, char trans, int64_t rows, int64_t columns)
{
    return leading >= (row_major == (trans == 'N') ? columns : rows);
}

bool call_understand(const struct hook *hook, const struct route *route,
                     const struct arguments *given, struct call *call)
{
    *call = (struct call){
        .shape = {.type = hook->type, .syrk = given->syrk, .library = route->ledger_library}};
    struct call_shape *shape = &call->shape;
    if (!route->integer_bits)
        return true;
    shape->understood = true;
    shape->row_major = given->order == CBLAS_ROW_MAJOR;
    shape->trans_a = trans_letter(given->trans_a);
    shape->trans_b =
        trans_letter(!given->syrk ? given->trans_b : CBLAS_NO_TRANS + (shape->trans_a == 'N'));
    shape->n = call_integer(route, given->rows);
    shape->m = call_integer(route, given->columns);
    shape->k = call_integer(route, given->k);
    const int64_t ldc = call_integer(route, given->ldc);
    if ((!shape->row_major && given->order != CBLAS_COLUMN_MAJOR) || !shape->trans_a ||
        !shape->trans_b || (shape->n | shape->m | shape->k) < 0 || !given->alpha || !given->beta ||
        !fits(call_integer(route, given->lda), shape->row_major, shape->trans_a, shape->n,
              shape->k) ||
        !fits(call_integer(route, given->ldb), shape->row_major, shape->trans_b, shape->k,
              shape->m) ||
        !fits(ldc, shape->row_major, 'N', shape->n, shape->m))
        return false;
    const bool is_complex = hook->type == 'c' || hook->type == 'z';
    if (given->syrk && ((given->trans_b != CBLAS_UPPER && given->trans_b != CBLAS_UPPER + 1) ||
                        (is_complex && shape->trans_a == 'C')))
        return false;

    const int64_t lines = shape->row_major ? shape->n : shape->m;
    const int64_t length = shape->row_major ? shape->m : shape->n;
    const size_t element = call_element_bytes(hook->type);
    bool is_real;
    const bool adds = scalar(hook->type, given->alpha, &is_real) != 0 && shape->k;
    shape->beta = scalar(hook->type, given->beta, &is_real);
    shape->pad = ldc - length;
    call->output =
        (struct region){given->c, (size_t)lines, (size_t)length * element, (size_t)ldc * element};
    call->from_diagonal = shape->row_major == (given->trans_b == CBLAS_UPPER);
    call->writes = given->c && lines && length && (double)lines * (double)ldc < 0x1p52 &&
                   (adds || shape->beta != 1 || !is_real);
    return true;
}

/* mincore() calls the shared zero page resident, so it serves only where pagemap is closed. */
static bool would_fault(int pagemap, char *page)
{
    uint64_t entry;
    if (pagemap >= 0 &&
        pread(pagemap, &entry, sizeof entry,
              (off_t)((uintptr_t)page / page_size() * sizeof entry)) == sizeof entry) {
        const bool present = entry >> 63 & 1;
        const bool file_or_shared = entry >> 61 & 1;
        const bool exclusive = entry >> 56 & 1;
        return !present || !(exclusive || file_or_shared);
    }
    unsigned char resident = 1;
    return mincore(page, 1, &resident) == 0 && !(resident & 1);
}

double call_fresh_share(const struct call *call)
{
    enum { SAMPLES = 6 };
    const struct region *output = &call->output;
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    size_t fresh = 0;
    /* Along the diagonal, which syrk writes whichever triangle it is asked for. */
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t line = output->lines * (2 * i + 1) / (2 * (size_t)SAMPLES);
        const size_t byte = call->shape.syrk
                                ? line * call_element_bytes(call->shape.type)
                                : output->line_bytes * (2 * i + 1) / (2 * (size_t)SAMPLES);
        fresh += would_fault(pagemap,
                             align_down(output->base + line * output->stride + byte, page_size()));
    }
    if (pagemap >= 0)
        close(pagemap);
    return (double)fresh / SAMPLES;
}
