// A vector that is made anew for each step, in a frame that has to be realigned.
#include <alloca.h>
#include <cstdio>
#include <numeric>
#include <vector>

namespace model {
template <typename Number> __attribute__((noinline)) Number step(size_t count, size_t scratch)
{
    alignas(64) volatile char aligned[64] = {1};
    static_cast<volatile char *>(alloca(scratch))[0] = aligned[0];
    std::vector<Number> values(count, 1); // site: vector
    return std::accumulate(values.begin(), values.end(), Number{});
}
}

int main(int count, char **)
{
    double sum = 0;
    for (int i = 0; i < 6; i++)
        sum += model::step<double>(5 << 20, static_cast<size_t>(count)); // site: main
    std::printf("%.0f\n", sum);
}
