#include "../tap.h"
#include "base/heap.h"
#include "program/record/record.h"

#include <stdlib.h>
#include <string.h>

int main(void)
{
    static const char *const cases[][2] = {
        {"np.roll(u, -1, axis=0)", "np.roll"},
        {"np.concatenate([a + b,", "np.concatenate"},
        {"table.groupby(\"a)\").c.transform('x + y')", "transform"},
        {"größe(x)", "größe"},
        {"(a - b.mean()) / b.std()", "operator/"},
        {"a * b + c * d", "operator+"},
        {"a - b + c", "operator+"},
        {"a * -b", "operator*"},
        {"1e-3 * a", "operator*"},
        {"a ** 2", "operator**"},
        {"a // 2", "operator//"},
        {"a @ b.T", "operator@"},
        {"a << 2", "operator<<"},
        {"a + 1 >= b", "operator>="},
        {"a += b", "operator+="},
        {"a[b > 0]", "operator[]"},
        {"f(x)[1:]", "operator[]"},
        {"f(x).T", NULL},
        {"[x for x in y]", NULL},
        {"layers[0](x)", NULL},
        {"-a", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *callee = source_callee(cases[i][0]);
        tap_check(callee && cases[i][1] ? strcmp(callee, cases[i][1]) == 0 : callee == cases[i][1],
                  "the call of '%s' is %s", cases[i][0], cases[i][1] ? cases[i][1] : "unknown");
        free(callee);
    }
    return tap_done();
}
