// C++: a helper thread refaults its buffers, while the main thread computes for longer.
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

int main()
{
    const auto start = std::chrono::steady_clock::now();
    size_t written = 0;
    std::thread logger([&written] {
        for (int batch = 0; batch < 25; batch++)
            written += static_cast<size_t>(std::vector<char>(40000000, 1)[static_cast<size_t>(batch)]);
    });
    unsigned state = 1;
    for (long step = 0; step < 700000000; step++)
        state = state * 1664525 + (state >> 7);
    logger.join();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), written + state);
}
