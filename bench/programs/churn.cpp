// C++: a pool of buffers of random sizes among small objects, which glibc already recycles well.
#include <chrono>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

int main()
{
    std::mt19937 random(5);
    std::vector<std::vector<char>> pool(300);
    std::map<unsigned, std::string> names;
    const auto start = std::chrono::steady_clock::now();
    size_t total = 0;
    for (int step = 0; step < 12000; step++) {
        std::vector<char> &buffer = pool[random() % pool.size()];
        const size_t scale = size_t{1} << (14 + random() % 8);
        buffer = std::vector<char>(scale + random() % scale, static_cast<char>(step));
        total += buffer.size() + static_cast<unsigned char>(buffer.back());
        for (int i = 0; i < 50; i++)
            names[random() % 4096] = std::string(20 + static_cast<size_t>(i), 'x');
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %zu\n", spent.count(), total + names.size());
}
