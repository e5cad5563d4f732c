// The small records of PyTorch's export schema: dtypes, tensor descriptions and where a node came from.
#pragma once

#include <lowering/ir/node.hpp>

#include "json.hpp"

namespace lowering::detail {

inline bool is_complex_code(Int code) { return code >= 9 && code <= 11; }

/// For a complex dtype, that of its parts.
inline DType dtype_from_schema(Int code) {
  switch (code) {
    case 1: return DType::UInt8;
    case 2: return DType::Int8;
    case 3: return DType::Int16;
    case 4: return DType::Int32;
    case 5: return DType::Int64;
    case 6: return DType::Float16;
    case 7: return DType::Float32;
    case 8: return DType::Float64;
    case 12: return DType::Bool;
    case 13: return DType::BFloat16;
    case 9: return DType::Float16;
    case 10: return DType::Float32;
    case 11: return DType::Float64;
    default:
      fail({"PyTorch's dtype number ", code,
            " (a float8 or wide unsigned type) is not supported; cast to a common dtype"});
  }
}

inline DType dtype_of(const Json& meta) {
  constexpr Int strided = 7;
  const std::optional<Json> layout = meta.find("layout");
  require(!layout || layout->integer() == strided,
          {"sparse tensors are not supported; call to_dense() before exporting"});
  return dtype_from_schema(meta["dtype"].integer());
}

inline bool is_complex(const Json& meta) { return is_complex_code(meta["dtype"].integer()); }

/// A size as it was in the example.
inline Int example_size_of(const Json& size) {
  const Json value = size.choice();
  return value.name() == "as_int" ? value.integer() : value["hint"]["as_int"].integer();
}

inline Ints example_sizes_of(const Json& sizes) {
  Ints numbers;
  for (const Json& size : sizes.items()) numbers.push_back(example_size_of(size));
  return numbers;
}

/// The innermost frame of a Python trace that is not PyTorch's own; failing that, the innermost.
inline void read_trace(std::string_view trace, Source& source) {
  std::string_view best;
  for (std::size_t at = trace.rfind("File \""); at != std::string_view::npos; at = trace.rfind("File \"")) {
    const std::string_view frame = trace.substr(at + 6);
    const std::string_view file = frame.substr(0, frame.find('"'));
    const bool is_torch = file.find("packages/torch/") != std::string_view::npos || file.starts_with("torch/");
    if (best.empty() || !is_torch) best = frame;
    if (!is_torch) break;
    trace = trace.substr(0, at);
  }
  if (best.empty()) return;
  source.line = split_off(best, "\", line ");
  std::string_view heading = split_off(best, "\n");
  source.line += ":" + std::string(split_off(heading, ","));
  best.remove_prefix(std::min(best.size(), best.find_first_not_of(' ')));
  source.code = split_off(best, "\n");
}

inline SharedSource source_of(const Json& node, std::string_view op) {
  Source source{std::string(op), {}, {}, {}};
  const std::optional<Json> metadata = node.find("metadata");
  if (const auto trace = metadata ? metadata->find("stack_trace") : std::nullopt) read_trace(trace->string(), source);
  if (const auto stack = metadata ? metadata->find("nn_module_stack") : std::nullopt) {
    std::string_view innermost = stack->string().substr(stack->string().rfind(';') + 1);  // "key,path,class"
    split_off(innermost, ",");
    source.module = split_off(innermost, ",");
  }
  return std::make_shared<const Source>(std::move(source));
}

}  // namespace lowering::detail
