// C++: adds to new arrays, so that each page is read before it is written.
#include <chrono>
#include <cstdio>
#include <cstdlib>

int main()
{
    constexpr size_t cells = 5000000;
    const auto start = std::chrono::steady_clock::now();
    double total = 0;
    for (int year = 0; year < 20; year++) {
        volatile double *rain = static_cast<double *>(std::malloc(cells * sizeof(double)));
        for (size_t cell = 0; cell < cells; cell++)
            rain[cell] = rain[cell] + year;
        total += rain[99];
        std::free(const_cast<double *>(rain));
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %f\n", spent.count(), total);
}
