// The options that say how a file meets its app: names, labels, and the normalization of an image.
#pragma once

#include <lowering/bundle/folder_files.hpp>
#include <lowering/convert/options.hpp>

#include "arguments.hpp"

namespace lowering::detail::command {

inline List<Renaming> parse_renamings(const std::vector<std::string>& given) {
  List<Renaming> renamings;
  Dictionary<std::string> seen;
  for (const std::string& each : given) {
    const std::size_t equals = each.find('=');
    require_usage(equals != std::string::npos && equals > 0 && equals + 1 < each.size(),
                  {"--rename takes OLD=NEW, such as linear=logits, not '", each, "'"});
    renamings.push_back({each.substr(0, equals), each.substr(equals + 1)});
    require_usage(seen.insert(renamings.back().from), {"--rename names ", renamings.back().from, " twice"});
  }
  return renamings;
}

/// The means and then the deviations. They are shares of 255, as torchvision has them, unless one is above 1.
inline std::optional<PixelNormalization> parse_normalization(const std::string& given) {
  if (given.empty()) return std::nullopt;
  Reals numbers;
  bool is_sound = !given.ends_with(',');
  for (std::string_view rest = given; !rest.empty();) {
    const std::string word(split_off(rest, ","));
    char* end = nullptr;
    numbers.push_back(std::strtod(word.c_str(), &end));
    is_sound = is_sound && !word.empty() && *end == '\0' && std::isfinite(numbers.back());
  }
  const Int channels = numbers.length() / 2;
  const auto is_positive = [](double deviation) { return deviation > 0; };
  require_usage(
      is_sound && numbers.size() % 2 == 0 && std::all_of(numbers.begin() + channels, numbers.end(), is_positive),
      {"a normalization is MEAN,STD, or the means of the channels and then their deviations, which are above 0, ",
       "as in 0.485,0.456,0.406,0.229,0.224,0.225; not '", given, "'"});
  const double unit = *std::max_element(numbers.begin(), numbers.end()) > 1 ? 1 : 255;
  for (double& number : numbers) number *= unit;
  return PixelNormalization{numbers.first(channels), numbers.from(channels)};
}

/// One to a line, without the space around it. An empty line between two labels is a class that has no name.
inline List<std::string> read_labels(const std::filesystem::path& path) {
  constexpr const char* space = " \t\r";
  const std::string content = litertlm::detail::text_of(path);
  const char* line_end = content.find('\n') != std::string::npos ? "\n" : "\r";
  List<std::string> labels;
  for (std::string_view rest = content; !rest.empty();) {
    std::string_view line = split_off(rest, line_end);
    line.remove_prefix(std::min(line.find_first_not_of(space), line.size()));
    labels.emplace_back(line.substr(0, line.find_last_not_of(space) + 1));
  }
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  require(!labels.empty(), {path.string(), " has no labels"});
  return labels;
}

inline void set_app_options(const Arguments& arguments, ConvertOptions& options) {
  options.lowering.renamings = parse_renamings(arguments.renamings);
  options.lowering.normalization = parse_normalization(arguments.normalize);
  ModelMetadata& metadata = options.write.metadata;
  metadata.name = printable(arguments.model_name);
  metadata.version = printable(arguments.model_version);
  metadata.normalization = parse_normalization(arguments.record_normalization);
  if (!arguments.labels.empty()) metadata.labels = read_labels(arguments.labels);
}

}  // namespace lowering::detail::command
