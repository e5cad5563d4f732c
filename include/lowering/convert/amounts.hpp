// Large numbers as people read them.
#pragma once

#include <iomanip>
#include <lowering/support/ints.hpp>
#include <sstream>

namespace lowering::detail {

inline std::string in_thousands(double amount, const std::array<const char*, 5>& units) {
  std::size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < units.size(); ++unit) amount /= 1000;
  std::ostringstream out;
  out << std::fixed << std::setprecision(unit == 0 ? 0 : 1) << amount << units.at(unit);
  return out.str();
}

inline std::string size_text(Int bytes) {
  return in_thousands(static_cast<double>(bytes), {" bytes", " kB", " MB", " GB", " TB"});
}

inline std::string work_text(double work) { return in_thousands(work, {"", " k", " M", " G", " T"}); }

}  // namespace lowering::detail
