// The library's exceptions, which all are an Error. It includes nothing of ours, since even a List throws one.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "linkage.hpp"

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

/// Anything that keeps the library from doing what it was asked.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  Error(const std::string& message, std::vector<Problem> problems)
      : std::runtime_error(message), problems_(std::make_shared<const std::vector<Problem>>(std::move(problems))) {}

  /// The offending nodes, if the error is about nodes.
  std::vector<Problem> problems() const { return problems_ ? *problems_ : std::vector<Problem>{}; }

 private:
  std::shared_ptr<const std::vector<Problem>> problems_;  // shared, so that copying an Error cannot throw
};

/// Something cannot be done, for a reason that was foreseen. It is the one Error that makes a rule decline.
class Refusal : public Error {
 public:
  using Error::Error;
};

/// The options do not go together, whatever the program is. The command ends with status 2 for it.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, or its bytes are damaged.
class FileError : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// The refusal of a node that is well formed, but dynamic or too large. A rule cannot know that before it makes one.
class OutOfReach : public Refusal {
 public:
  using Refusal::Refusal;
};

}  // namespace detail

}  // namespace lowering
