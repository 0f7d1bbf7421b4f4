// Eigen: the forward pass of a small network, with each layer's output returned by value.
#include <Eigen/Dense>
#include <chrono>
#include <cstdio>

static Eigen::MatrixXf layer(const Eigen::MatrixXf &input, const Eigen::MatrixXf &weights)
{
    const Eigen::MatrixXf sums = weights * input;
    return sums.cwiseMax(0.0F);
}

int main()
{
    const Eigen::MatrixXf batch = Eigen::MatrixXf::Random(8, 200000);
    const Eigen::MatrixXf up = Eigen::MatrixXf::Random(64, 8), down = Eigen::MatrixXf::Random(8, 64);
    const auto start = std::chrono::steady_clock::now();
    double total = 0;
    for (int step = 0; step < 12; step++)
        total += layer(layer(batch * static_cast<float>(step), up), down).cast<double>().mean();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %.3f\n", spent.count(), total);
}
