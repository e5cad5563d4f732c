// The library's one exception type, and the checks that throw it.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "text.hpp"

namespace lowering {

/// Where a node came from. It survives every rewrite.
struct Source {
  std::string op;      ///< the PyTorch operator, such as "aten.conv2d.default"
  std::string line;    ///< "model.py:12"
  std::string code;    ///< the text of that line
  std::string module;  ///< "encoder.layers.3.attention"
};

/// One thing that stands in the way of a conversion.
struct Problem {
  Source source;
  std::string reason;
};

inline std::string to_string(const Problem& problem) {
  const Source& source = problem.source;
  std::string said = detail::printable(source.op + ": " + problem.reason);
  if (!source.line.empty()) said += "\n    at " + detail::printable(source.line + ": " + source.code);
  if (!source.module.empty()) said += "\n    in " + detail::printable(source.module);
  return said;
}

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  Error(const std::string& headline, List<Problem> problems)
      : std::runtime_error(headline + "\n  " + detail::join(problems, "\n  ")),
        problems_(std::make_shared<const List<Problem>>(std::move(problems))) {}

  /// The offending nodes, if the error is about nodes.
  List<Problem> problems() const { return problems_ ? *problems_ : List<Problem>{}; }

 private:
  std::shared_ptr<const List<Problem>> problems_;
};

namespace detail {

inline void require_no_problems(const List<Problem>& problems) {
  if (problems.empty()) return;
  throw Error(text({"cannot convert ", problems.size(), problems.size() == 1 ? " operation:" : " operations:"}),
              problems);
}

}  // namespace detail

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(detail::Message message) {
  throw Error(detail::printable(detail::text(message)));
}

inline void detail::fail_out_of_range(Int index, Int length) {
  fail({"its ranks or arguments do not fit together: position ", index, " is asked of a list of ", length});
}

/// Throws unless `holds`. Inside a rule, that declines the match with the message as its reason.
inline void require(bool holds, detail::Message message) {
  if (!holds) fail(message);
}

}  // namespace lowering
