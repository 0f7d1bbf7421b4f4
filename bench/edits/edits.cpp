// Lines that refault, and what trace advises in their place. Usage: edits [CASE [edited]]
#include <Eigen/Dense>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

constexpr int rounds = 20, side = 2400;

static double noalias(bool edited)
{
    const Eigen::MatrixXd a = Eigen::MatrixXd::Constant(side, 16, 1), b = a.transpose();
    Eigen::MatrixXd c(side, side);
    for (int i = 0; i < rounds; i++) {
        if (edited)
            c.noalias() = a * b;
        else
            c = a * b;
    }
    return c.sum();
}

static double matrix(bool edited)
{
    const Eigen::MatrixXd a = Eigen::MatrixXd::Constant(side, side, 1);
    Eigen::MatrixXd kept;
    double total = 0;
    for (int i = 0; i < rounds; i++) {
        if (edited) {
            kept = a * i + a;
            total += kept.trace();
        } else {
            const Eigen::MatrixXd c = a * i + a;
            total += c.trace();
        }
    }
    return total;
}

static double vector(bool edited)
{
    std::vector<double> kept;
    double total = 0;
    for (int i = 0; i < rounds; i++) {
        std::vector<double> fresh;
        std::vector<double> &values = edited ? kept : fresh;
        values.clear();
        for (int j = 0; j < side * side; j++)
            values.push_back(i + j);
        total += values[i];
    }
    return total;
}

int main(int count, char **words)
{
    if (count < 2)
        return std::puts("noalias matrix vector") < 0;
    const std::string name = words[1];
    const auto start = std::chrono::steady_clock::now();
    const double result = (name == "noalias" ? noalias : name == "matrix" ? matrix : vector)(count > 2);
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    std::printf("%f %g\n", spent.count(), result);
}
