// What every test needs. It is precompiled, so it includes no pass: editing one rebuilds only the tests that use it.
#pragma once

#include <lowering/compiled.hpp>
#include <lowering/testing.hpp>

#include "catch.hpp"

namespace lowering {

using testing::Example;

inline constexpr testing::Checks exactly{.tolerance = 0};

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The stock targets that take any float program.
inline List<Target> float_targets() {
  List<Target> targets = compiled::targets();
  targets.erase_if(
      [](const Target& target) { return target.name.starts_with("ethos") || target.name == "tflite-micro"; });
  return targets;
}

inline Target target_called(const std::string& name) {
  for (const Target& target : compiled::targets()) {
    if (target.name == name) return target;
  }
  fail({"there is no target ", name});
}

}  // namespace lowering
