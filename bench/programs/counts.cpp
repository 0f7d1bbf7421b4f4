// C++: a direct table of counts for each document, which has few of the possible keys.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>

int main()
{
    constexpr size_t keys = 1 << 25;
    std::mt19937 random(8);
    const auto start = std::chrono::steady_clock::now();
    size_t repeats = 0;
    for (int document = 0; document < 40; document++) {
        unsigned *counts = static_cast<unsigned *>(std::calloc(keys, sizeof(unsigned)));
        for (int word = 0; word < 1500; word++)
            repeats += counts[random() % 3000 * 11177 % keys]++ > 0;
        std::free(counts);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), repeats);
}
