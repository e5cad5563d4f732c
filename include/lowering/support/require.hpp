// The checks that throw an Error, and how they word it.
#pragma once

#include <string>

#include "error.hpp"
#include "text.hpp"

namespace lowering {

/// The operator and the reason, and then the source line and the module if they are known.
inline std::string to_string(const Problem& problem) {
  const Source& source = problem.source;
  std::string said = detail::printable(source.op + ": " + problem.reason);
  if (!source.line.empty()) said += "\n    at " + detail::printable(source.line + ": " + source.code);
  if (!source.module.empty()) said += "\n    in " + detail::printable(source.module);
  return said;
}

namespace detail {

inline void require_no_problems(const List<Problem>& problems) {
  if (problems.empty()) return;
  const std::string headline =
      text({"cannot convert ", problems.size(), problems.size() == 1 ? " operation:" : " operations:"});
  throw Error(headline + "\n  " + join(problems, "\n  "), {problems.begin(), problems.end()});
}

template <class Kind>
[[noreturn, gnu::cold, gnu::noinline]] void fail_with(Message message) {
  throw Kind(printable(text(message)));
}

inline void require_in_reach(bool holds, Message message) {
  if (!holds) fail_with<OutOfReach>(message);
}

inline void require_usage(bool holds, Message message) {
  if (!holds) fail_with<UsageError>(message);
}

}  // namespace detail

/// Throws a Refusal.
[[noreturn]] inline void fail(detail::Message message) { detail::fail_with<Refusal>(message); }

/// Throws unless `holds`. Inside a rule, that declines the match with the message as its reason.
inline void require(bool holds, detail::Message message) {
  if (!holds) fail(message);
}

}  // namespace lowering
