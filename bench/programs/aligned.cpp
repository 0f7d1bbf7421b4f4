// C++: an aligned buffer for each frame, and a small record that is kept, which glibc's bug 14581 needs.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

int main()
{
    constexpr size_t bytes = 1 << 20;
    std::vector<std::unique_ptr<char[]>> records;
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (size_t frame = 0; frame < 3000; frame++) {
        char *pixels = static_cast<char *>(std::aligned_alloc(64, bytes));
        std::memset(pixels, static_cast<int>(frame), bytes);
        for (size_t size = 24; size < 120; size += 16)
            records.emplace_back(new char[size]);
        records.emplace_back(new char[200]);
        __asm__ volatile("" : : "r"(pixels) : "memory");
        total += static_cast<unsigned char>(pixels[frame]);
        std::free(pixels);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total);
}
