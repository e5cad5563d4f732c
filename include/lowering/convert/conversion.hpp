// From archives to a file, for any target and any registry. convert.hpp adds the stock ones.
#pragma once

#include "../pt2/archive/npz.hpp"
#include "../serialize/c_header.hpp"
#include "choose_target.hpp"
#include "import_programs.hpp"
#include "lower_and_write.hpp"

namespace lowering {

namespace detail {

/// A little less than an archive's weights tend to take, since it also holds the graph and sample inputs. Rounded
/// weights take a quarter of that, or less.
inline Int guessed_size(const Path& archive, const LoweringOptions& options) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(archive, error);
  return error ? 0 : static_cast<Int>(size) / 5 * 4 / (asks_for_rounding(options) ? 4 : 1);
}

}  // namespace detail

/// Imports, lowers and writes. Several archives become the signatures of one file, named after their files.
inline Report convert(const List<std::filesystem::path>& archives, Sink& sink, const Target& target,
                      const Registry& registry, const ConvertOptions& options = {}) {
  const auto start = std::chrono::steady_clock::now();
  if (!archives.empty()) sink.expect(detail::guessed_size(archives[0], options.lowering));
  Report report = lower_and_write(import_programs(archives, target, registry, options), sink, target, options);
  report.seconds = detail::seconds_since(start);
  return report;
}

/// The same, into a file. One whose name ends in .h gets the model as a C array, and one with the extension of another
/// format than the target's is refused.
inline Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output,
                      const Target& target, const Registry& registry, const ConvertOptions& options = {}) {
  detail::require_fitting_extension(output, target);
  detail::require_usage(!has_extension(output, ".litertlm"),
                        {"a .litertlm bundle needs a tokenizer: add --tokenizer PATH, or call litertlm::convert"});
  for (const std::filesystem::path& archive : archives) {
    std::error_code ignored;
    require(!std::filesystem::equivalent(archive, output, ignored),
            {"the output ", output.string(), " is the input; choose another name"});
  }
  if (has_extension(output, ".h")) {
    CHeaderSink header(output);
    return convert(archives, header, target, registry, options);
  }
  FileSink file(output);
  return convert(archives, file, target, registry, options);
}

}  // namespace lowering
