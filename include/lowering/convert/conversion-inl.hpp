// Chooses the sink, and joins the two halves of a conversion.
#pragma once

#include "conversion.hpp"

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

LOWERING_INLINE Report convert(const List<std::filesystem::path>& archives, Sink& sink, const Target& target,
                               const Registry& registry, const ConvertOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  if (!archives.empty()) sink.expect(detail::guessed_size(archives[0], options.lowering));
  Report report = lower_and_write(import_programs(archives, target, registry, options), sink, target, options);
  report.seconds = detail::seconds_since(start);
  return report;
}

LOWERING_INLINE Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output,
                               const Target& target, const Registry& registry, const ConvertOptions& options) {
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
