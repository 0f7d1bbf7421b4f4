// C++: one size of buffer, of which a twentieth is used, and now and then all.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>

int main()
{
    constexpr size_t bytes = 40000000;
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (int message = 0; message < 200; message++) {
        const std::unique_ptr<char[]> buffer(new char[bytes]);
        std::memset(buffer.get(), 1, message % 10 ? bytes / 20 : bytes);
        __asm__ volatile("" : : "r"(buffer.get()) : "memory");
        total += static_cast<size_t>(buffer[7]);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total);
}
