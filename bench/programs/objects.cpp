// C++: a table of short strings, built for each query and dropped again, so that the heap is trimmed.
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

int main()
{
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (int query = 0; query < 150; query++) {
        std::vector<std::string> lines;
        lines.reserve(3000);
        for (size_t i = 0; i < 3000; i++)
            lines.emplace_back(1500 + i % 7 * 400, static_cast<char>('a' + query % 26));
        for (const std::string &line : lines)
            total += static_cast<unsigned char>(line[line.size() / 2]);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total);
}
