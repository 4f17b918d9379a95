// Solves (1 + k) D(p) - sum of w(p, q) D(q) over p's eight neighbours = k raw(p), where k is 1 for a reading.
// The matrix is not symmetric, so the method is BiCGSTAB, preconditioned with its incomplete LU factors.
#include "cpu/pixels/reference_fill.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.h"
#include "plan/pixels/depth_job.h"

namespace dusknet::cpu {
namespace {

using Vector = std::vector<double>;

// One row of the matrix: the 3x3 neighbours in raster order, so 0..3 are below the diagonal and 5..8 above it.
using Stencil = std::array<double, 9>;
constexpr int centre = 4;

// The unknowns have a border of zeros one pixel wide, so no neighbour needs a test.
struct System {
    int stride = 0, first = 0, end = 0;  // of the rows that are not wholly border
    std::vector<Stencil> rows;
    Vector known;

    int neighbour(int row, int k) const { return row + (k / 3 - 1) * stride + k % 3 - 1; }
};

Stencil affinities(const Image<double>& grey, int x, int y) {
    Stencil squares;
    squares.fill(INFINITY);
    double count = 1, sum = 0, sum_of_squares = 0;
    for (int k = 0; k < 9; ++k) {
        const int column = x + k % 3 - 1, row = y + k / 3 - 1;
        if (k == centre || column < 0 || column >= grey.width || row < 0 || row >= grey.height) continue;
        const double difference = *grey.at(column, row) - *grey.at(x, y);
        squares[k] = difference * difference;
        count += 1, sum += difference, sum_of_squares += squares[k];
    }
    const double variance = (sum_of_squares - sum * sum / count) / count;
    const double sigma = std::max({0.6 * variance, std::ranges::min(squares) / std::log(100), 2e-6});
    Stencil weights;
    std::ranges::transform(squares, weights.begin(), [&](double square) { return std::exp(-square / sigma); });
    const double total = std::reduce(weights.begin(), weights.end());
    for (double& weight : weights) weight /= total;
    return weights;
}

System make_system(const Frame& frame) {
    const int width = frame.depth.width, height = frame.depth.height, stride = width + 2;
    const pixels::DepthJob job(frame, true, false);
    Image<double> grey(width, height, 1);
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) *grey.at(x, y) = luma(guide_at(job.fill, x, y)) / 255;

    const size_t size = size_t(stride) * (height + 2);
    System system{stride, stride + 1, stride * (height + 1) - 1, {size, Stencil{0, 0, 0, 0, 1}}, Vector(size)};
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const int row = (y + 1) * stride + x + 1;
            const float metres = *frame.depth.at(x, y);
            const bool is_known = metres > 0 && metres != 10;  // the Kinect's limit
            std::ranges::transform(affinities(grey, x, y), system.rows[row].begin(), std::negate());
            system.rows[row][centre] = is_known ? 2 : 1;
            system.known[row] = is_known ? metres : 0;
        }
    return system;
}

// Gaussian elimination that keeps only the stencil's entries. The diagonal is stored inverted.
std::vector<Stencil> factorise(const System& system) {
    std::vector<Stencil> factors = system.rows;
    for (int row = system.first; row < system.end; ++row) {
        Stencil& own = factors[row];
        for (int k = 0; k < centre; ++k) {
            const Stencil& pivot = factors[system.neighbour(row, k)];
            own[k] *= pivot[centre];
            for (int m = centre + 1; m < 9; ++m) {
                const int x = k % 3 + m % 3 - 1, y = k / 3 + m / 3 - 1;
                if (x >= 0 && x < 3) own[3 * y + x] -= own[k] * pivot[m];
            }
        }
        own[centre] = 1 / std::max(own[centre], 1e-12);  // a patch of one colour can be all but cut off
    }
    return factors;
}

// Sets `guess` to the factors' solution for `residual`, and `product` to the matrix times that.
void step_along(const System& system, const std::vector<Stencil>& factors, const Vector& residual, Vector& guess,
                Vector& product) {
    for (int row = system.first; row < system.end; ++row) {
        double value = residual[row];
        for (int k = 0; k < centre; ++k) value -= factors[row][k] * guess[system.neighbour(row, k)];
        guess[row] = value;
    }
    for (int row = system.end - 1; row >= system.first; --row) {
        double value = guess[row];
        for (int k = 8; k > centre; --k) value -= factors[row][k] * guess[system.neighbour(row, k)];
        guess[row] = value * factors[row][centre];
    }
    for (int row = system.first; row < system.end; ++row) {
        double value = 0;
        for (int k = 0; k < 9; ++k) value += system.rows[row][k] * guess[system.neighbour(row, k)];
        product[row] = value;
    }
}

double dot(const Vector& a, const Vector& b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0); }

void add(Vector& to, double factor, const Vector& other) {
    for (size_t i = 0; i < to.size(); ++i) to[i] += factor * other[i];
}

Vector solve(const System& system) {
    constexpr int most_steps = 5000;
    const std::vector<Stencil> factors = factorise(system);
    const size_t size = system.known.size();
    const double enough = 1e-20 * dot(system.known, system.known);
    Vector solution(size), residual = system.known, direction = residual, guess(size), along(size), across(size);
    // The readings alone would be a poor shadow, as the residual there vanishes long before it does in the holes.
    const Vector shadow(size, 1);
    double rho = dot(shadow, residual);
    for (int step = 0; step < most_steps; ++step) {
        step_along(system, factors, direction, guess, along);
        const double alpha = rho / dot(shadow, along);
        add(solution, alpha, guess);
        add(residual, -alpha, along);
        if (dot(residual, residual) <= enough) return solution;
        step_along(system, factors, residual, guess, across);
        const double omega = dot(across, residual) / dot(across, across);
        add(solution, omega, guess);
        add(residual, -omega, across);
        if (dot(residual, residual) <= enough) return solution;
        const double next_rho = dot(shadow, residual), beta = next_rho / rho * alpha / omega;
        if (!std::isfinite(beta)) break;
        rho = next_rho;
        for (size_t i = 0; i < size; ++i) direction[i] = residual[i] + beta * (direction[i] - omega * along[i]);
    }
    fail("the reference fill found no solution for this frame; leave out -reference for the network's fill");
}

}  // namespace

DepthMap reference_fill(const Frame& frame) {
    DepthMap filled = frame.depth;
    if (filled.pixels.size() == 1) return filled;
    const System system = make_system(frame);
    if (dot(system.known, system.known) == 0) return filled;
    const Vector solution = solve(system);
    for (int y = 0; y < filled.height; ++y)
        for (int x = 0; x < filled.width; ++x)
            *filled.at(x, y) = std::max(solution[(y + 1) * system.stride + x + 1], 0.0);
    return filled;
}

}  // namespace dusknet::cpu
