// C++: an allocator of its own, which maps an arena for each job and unmaps it afterwards.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <sys/mman.h>

int main()
{
    constexpr size_t count = 2 << 20;
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (size_t job = 0; job < 80; job++) {
        void *arena = mmap(nullptr, count * sizeof(size_t), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        size_t *numbers = static_cast<size_t *>(arena);
        std::iota(numbers, numbers + count, job);
        total += std::accumulate(numbers, numbers + count, size_t{0});
        munmap(arena, count * sizeof(size_t));
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total);
}
