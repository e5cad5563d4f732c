// Observers that show what each pass did, and find the one that broke a value.
#pragma once

#include <chrono>
#include <lowering/eval/compare.hpp>
#include <ostream>

#include "step.hpp"

namespace lowering {

/// Prints each pass's time, and the lines that it removed from the graph's text and added to it.
class Tracer : public Observer {
 public:
  explicit Tracer(std::ostream& out) : out_(&out) {}

  void before(const Contract& /*pass*/, const Graph& graph) override {
    if (lines_.empty()) lines_ = lines_of(graph);
    start_ = Clock::now();
  }

  void after(const Contract& pass, const Graph& graph, const PassResult& result) override {
    if (pass.starts_stage) {
      *out_ << "==== Stage " << pass.name << '\n';
      return;
    }
    const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start_).count();
    *out_ << "== " << label_of(pass) << ": " << static_cast<double>(microseconds) / 1000 << " ms"
          << (result.changed ? "\n" : ", no change\n");
    if (!result.changed) return;
    const List<std::string> old = std::exchange(lines_, lines_of(graph));
    print_missing(old, lines_, '-');
    print_missing(lines_, old, '+');
  }

 private:
  using Clock = std::chrono::steady_clock;

  static List<std::string> lines_of(const Graph& graph) {
    const std::string whole = to_string(graph) + "\n";
    List<std::string> lines;
    for (std::size_t start = 0; start < whole.size(); start += lines.back().size())
      lines.push_back(whole.substr(start, whole.find('\n', start) + 1 - start));
    return lines;
  }

  void print_missing(const List<std::string>& lines, const List<std::string>& from, char sign) const {
    detail::Dictionary<std::string_view> present;
    for (const std::string& line : from) present.insert(line);
    for (const std::string& line : lines) {
      if (!present.contains(line)) *out_ << sign << line;
    }
  }

  std::ostream* out_;
  List<std::string> lines_;
  Clock::time_point start_;
};

/// Interprets the graph after each pass that changed it, and throws at the first that gives other values.
class ValueCheck : public Observer {
 public:
  ValueCheck(Tensors inputs, Tensors wanted, double tolerance)
      : inputs_(std::move(inputs)), wanted_(std::move(wanted)), tolerance_(tolerance) {}

  void after(const Contract& pass, const Graph& graph, const PassResult& result) override {
    if (!result.changed) return;
    const std::optional<std::string> wrong = difference(interpret(graph, inputs_), wanted_, tolerance_);
    if (wrong) fail({"the values change in ", label_of(pass), ": ", *wrong});
  }

 private:
  Tensors inputs_, wanted_;
  double tolerance_;
};

}  // namespace lowering
