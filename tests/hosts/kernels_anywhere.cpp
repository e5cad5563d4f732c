// Eigen's kernels give the same bits wherever their operands lie, since addresses change from run to run.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <lowering/eval/eigen_kernels.hpp>
#include <string>
#include <vector>

namespace kernels_anywhere {
using Int = std::int64_t;
using Floats = std::vector<float>;

constexpr Int places = 16;  // the floats in the widest register

/// The same numbers for any `shift`, after that many zeros.
Floats shifted_wave(Int count, Int shift) {
  Floats values(static_cast<std::size_t>(shift));
  for (Int i = 0; i < count; ++i) values.push_back(3 * std::sin(static_cast<float>(i + 1)));
  return values;
}

Floats mapped(void (*kernel)(float*, Int), Int count, Int shift) {
  Floats values = shifted_wave(count, shift);
  kernel(values.data() + shift, count);
  return {values.begin() + shift, values.end()};
}

Floats products(Int rows, Int columns, Int depth, Int shift) {
  const Floats left = shifted_wave(rows * depth, shift), right = shifted_wave(columns * depth, shift);
  Floats sums = shifted_wave(rows * columns, shift);
  lowering::eigen_kernels().add_products({left.data() + shift, rows, depth, depth},
                                         {right.data() + shift, columns, depth, depth},
                                         {sums.data() + shift, rows, columns, columns});
  return {sums.begin() + shift, sums.end()};
}

Floats exact_products(Int rows, Int columns, Int depth) {
  const Floats wave = shifted_wave(std::max(rows, columns) * depth, 0);
  Floats sums = shifted_wave(rows * columns, 0);
  for (Int i = 0; i < rows * columns; ++i) {
    const float *left = wave.data() + i / columns * depth, *right = wave.data() + i % columns * depth;
    float& sum = sums[static_cast<std::size_t>(i)];
    for (Int k = 0; k < depth; ++k) sum += left[k] * right[k];
  }
  return sums;
}

/// `compute` takes the shift.
template <class Compute>
bool is_right_anywhere(const std::string& title, const Floats& expected, Compute compute) {
  const Floats first = compute(0);
  if (!std::ranges::equal(first, expected, [](float a, float b) { return std::abs(a - b) < 1e-3F; })) {
    std::cerr << title << " is wrong\n";
    return false;
  }
  for (Int shift = 1; shift < places; ++shift) {
    if (compute(shift) == first) continue;
    std::cerr << title << " changes when its operands move by " << shift << '\n';
    return false;
  }
  return true;
}

bool maps_alike(const std::string& name, void (*kernel)(float*, Int), float (*exact)(float)) {
  bool passed = true;
  for (const Int count : {1, 7, 16, 50, 1024}) {
    Floats expected = shifted_wave(count, 0);
    std::ranges::transform(expected, expected.begin(), exact);
    passed &= is_right_anywhere(name + " of " + std::to_string(count), expected,
                                [&](Int shift) { return mapped(kernel, count, shift); });
  }
  return passed;
}

/// Eigen has other code for one row, one column and small matrices.
bool multiplies_alike() {
  bool passed = true;
  for (const Int rows : {1, 2, 35}) {
    for (const Int columns : {1, 9, 16, 37}) {
      for (const Int depth : {1, 8, 16, 70}) {
        const std::string sizes = std::to_string(rows) + "x" + std::to_string(columns) + "x" + std::to_string(depth);
        passed &= is_right_anywhere("the product " + sizes, exact_products(rows, columns, depth),
                                    [&](Int shift) { return products(rows, columns, depth, shift); });
      }
    }
  }
  return passed;
}

}  // namespace kernels_anywhere

int main() {
  using namespace kernels_anywhere;
  const lowering::MathKernels kernels = lowering::eigen_kernels();
  bool passed = multiplies_alike();
  passed &= maps_alike("exp", kernels.exp, [](float x) { return std::exp(x); });
  passed &= maps_alike("erf", kernels.erf, [](float x) { return std::erf(x); });
  return passed ? 0 : 1;
}
