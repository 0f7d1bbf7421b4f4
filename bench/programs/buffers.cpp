// C++: a buffer of 1 MB for each of many connections, of which a line or two is ever used.
#include <chrono>
#include <cstdio>
#include <memory>
#include <vector>

int main()
{
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (int wave = 0; wave < 60; wave++) {
        std::vector<std::unique_ptr<char[]>> buffers;
        for (int i = 0; i < 900; i++) {
            buffers.emplace_back(new char[1000000]);
            total += static_cast<size_t>(std::sprintf(buffers.back().get(), "GET /%d/%d", wave, i));
        }
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total);
}
