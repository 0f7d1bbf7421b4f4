// Eigen: standardised copies of tables of several sizes, all under 32 MiB.
#include <Eigen/Dense>
#include <chrono>
#include <cstdio>

static Eigen::MatrixXd standardised(const Eigen::MatrixXd &table)
{
    const Eigen::MatrixXd centred = table.rowwise() - table.colwise().mean();
    const Eigen::MatrixXd squares = centred.cwiseAbs2();
    return centred.array().rowwise() / squares.colwise().mean().array().sqrt();
}

int main()
{
    const Eigen::MatrixXd all = Eigen::MatrixXd::Random(30000, 48);
    const auto start = std::chrono::steady_clock::now();
    double total = 0;
    for (int step = 0; step < 90; step++)
        total += standardised(all.topRows(12000 + step % 5 * 4500))(7, 3);
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %.6f\n", spent.count(), total);
}
