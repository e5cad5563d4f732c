// Looks a target up, and suggests one for a misspelt name.
#pragma once

#include <algorithm>

#include "choose_target.hpp"

namespace lowering {

namespace detail {

inline Int edit_distance(std::string_view a, std::string_view b) {
  Ints row = iota(std::ssize(b) + 1);
  for (const char letter : a) {
    const int lower_case = std::tolower(static_cast<unsigned char>(letter));
    Int diagonal = row[0]++;
    for (Int j = 1; j < row.length(); ++j) {
      const Int replaced = diagonal + (lower_case == b[static_cast<std::size_t>(j - 1)] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

[[noreturn]] inline void fail_to_find(const List<Target>& targets, const std::string& name) {
  List<std::string> names;
  for (const Target& target : targets) {
    if (!names.contains(target.name)) names.push_back(target.name);
  }
  if (name.empty())
    fail_with<UsageError>({"the output's extension names no format, so give --target; the targets are ", join(names)});
  std::string guess = ";";
  Int least = 4;
  for (const std::string& each : names) {
    if (edit_distance(name, each) >= least) continue;
    least = edit_distance(name, each);
    guess = "; did you mean '" + each + "'? All";
  }
  fail_with<UsageError>({"there is no target '", name, "'", guess, " the targets are ", join(names)});
}

LOWERING_INLINE void require_fitting_extension(const std::filesystem::path& output, const Target& target) {
  bool fits = true;
  for (const std::string format : {".tflite", ".circle", ".tosa", ".pte"}) {
    if (has_extension(output, format)) fits = target.extension == format;
    if (has_extension(output, ".h") && target.extension == format) fits = format == ".tflite";
  }
  require_usage(fits, {"the target ", target.name, " writes ", target.extension, ", not ", output.string(),
                       "; change the extension or the target"});
}

}  // namespace detail

LOWERING_INLINE bool has_extension(const std::filesystem::path& path, const std::string& wanted) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension == wanted;
}

LOWERING_INLINE Target choose_target(const List<Target>& targets, std::string name,
                                     const std::filesystem::path& output) {
  const bool is_header = has_extension(output, ".h"), holds_tflite = is_header || has_extension(output, ".litertlm");
  if (name.empty() && is_header) name = "tflite-micro";
  const Target* first_of_name = nullptr;
  for (const Target& target : targets) {
    if (!name.empty() && target.name != name) continue;
    if (holds_tflite ? target.extension == ".tflite" : has_extension(output, target.extension)) return target;
    if (first_of_name == nullptr && !name.empty()) first_of_name = &target;
  }
  if (first_of_name == nullptr) detail::fail_to_find(targets, name);
  return *first_of_name;
}

}  // namespace lowering
