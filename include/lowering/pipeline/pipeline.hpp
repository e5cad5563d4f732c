// Sequences of passes. The type lists the passes, for the order check; the storage is erased, to compile quickly.
#pragma once

#include "step.hpp"

namespace lowering {

/// Passes in a row. Nothing checks their order until lower() does.
template <class... Passes>
class Pipeline {
 public:
  explicit Pipeline(detail::Steps steps) : steps_(std::move(steps)) {}

  const detail::Steps& steps() const& { return steps_; }
  detail::Steps steps() && { return std::move(steps_); }

  /// Runs the passes as they stand, unchecked. lower() gives the checked form.
  PassResult operator()(Graph& graph, const Observers& observers = {}) const {
    return detail::run_steps(steps_, graph, observers);
  }

 private:
  detail::Steps steps_;
};

namespace detail {

template <class>
inline constexpr bool is_pipeline = false;
template <class... Passes>
inline constexpr bool is_pipeline<Pipeline<Passes...>> = true;

}  // namespace detail

/// A pipeline, or a struct with a contract.
template <class T>
concept IsPass = detail::is_pipeline<T> || requires { typename T::removes; } || requires { typename T::emits; } ||
                 requires { typename T::matches; } || requires { typename T::establishes; };

namespace detail {

template <class Pass>
struct AsPipeline {
  using type = Pipeline<Pass>;
};

template <class... Passes>
struct AsPipeline<Pipeline<Passes...>> {
  using type = Pipeline<Passes...>;
};

/// The pipeline of these passes and pipelines, in order.
template <class... Parts>
using Join = boost::mp11::mp_append<Pipeline<>, typename AsPipeline<Parts>::type...>;

template <class Pass>
[[gnu::noinline, gnu::cold]] void append_steps(Steps& steps, const Pass& pass) {
  if constexpr (is_pipeline<Pass>) {
    steps.append(pass.steps());
  } else {
    steps.push_back(step_of(pass));
  }
}

}  // namespace detail

/// The passes and pipelines in the order given. For many, this compiles faster than a chain of `|`.
template <IsPass... Parts>
detail::Join<Parts...> sequence(const Parts&... parts) {
  detail::Steps steps;
  (detail::append_steps(steps, parts), ...);
  return detail::Join<Parts...>(std::move(steps));
}

/// One, and then the other.
template <IsPass First, IsPass Second>
auto operator|(const First& first, const Second& second) {
  return sequence(first, second);
}

/// Runs one pass or a pipeline, unchecked.
template <IsPass Pass>
PassResult run(const Pass& pass, Graph& graph, const Observers& observers = {}) {
  return sequence(pass)(graph, observers);
}

/// Rules that feed each other. They run together to a fixed point, under one contract.
template <class... Passes>
class Group {
 public:
  static constexpr std::string_view name = "Group";
  using parts = Set<detail::Parts<Passes>...>;
  using matches = Set<detail::Matches<Passes>...>;
  using removes = Set<detail::Removes<Passes>...>;
  using emits = Set<detail::Emits<Passes>...>;
  using needs_absent = Set<detail::NeedsAbsent<Passes>...>;
  using undone_by = Set<detail::UndoneBy<Passes>...>;
  using needs = Set<detail::Needs<Passes>...>;
  using prefers = Set<detail::Prefers<Passes>...>;
  using establishes = Set<detail::Establishes<Passes>...>;
  using clears = Set<detail::Clears<Passes>...>;
  static constexpr std::array<const Contract*, sizeof...(Passes)> members{&contract_of<Passes>...};

  explicit Group(const Pipeline<Passes...>& members) : members_(members.steps()) {}

  detail::Step erased() const { return detail::grouped(members_); }

 private:
  detail::Steps members_;
};

/// Rules that feed each other, run to a fixed point.
template <IsPass... Parts>
auto together(const Parts&... parts) {
  return Group(sequence(parts...));
}

/// A pass that an option can switch off. The order check counts on nothing that it removes or establishes.
template <class Pass>
class Optional {
 public:
  static constexpr std::string_view name = detail::pass_name<Pass>();
  using parts = detail::Parts<Pass>;
  using matches = detail::Matches<Pass>;
  using emits = detail::Emits<Pass>;
  using needs_absent = detail::NeedsAbsent<Pass>;
  using never_adds = detail::NeverAdds<Pass>;
  using undone_by = detail::UndoneBy<Pass>;
  using needs = detail::Needs<Pass>;
  using prefers = detail::Prefers<Pass>;
  using clears = detail::Clears<Pass>;
  static constexpr bool is_safeguard = detail::IsSafeguard<Pass>, changes_ends = detail::ChangesEnds<Pass>;

  Optional(bool enabled, Pass pass) : enabled_(enabled), pass_(std::move(pass)) {}

  detail::Step erased() const { return enabled_ ? detail::step_of(pass_) : detail::Step{nullptr}; }

 private:
  bool enabled_;
  Pass pass_;
};

/// A pass that runs only if `enabled`. The order check allows for both.
template <IsPass Pass>
Optional<Pass> when(bool enabled, Pass pass) {
  return {enabled, std::move(pass)};
}

/// Reports what a target cannot take. A form may explain itself with `static std::string why(const Node&)`.
template <class... Refused>
struct Refuse {
  using removes = Set<Refused...>;
  static constexpr bool refuses = true;

  PassResult operator()(Graph& graph) const {
    refuse_each(graph, detail::Flat<removes>{});
    return {};
  }

 private:
  template <class... Each>
  static void refuse_each(Graph& graph, Set<Each...>) {
    (refuse<Each>(graph), ...);
  }

  template <class One>
  static void refuse(Graph& graph) {
    for (const Node* node : detail::nodes_matching(graph, detail::item<One>())) {
      if constexpr (requires { One::why(*node); }) {
        graph.refuse(*node, One::why(*node));
      } else {
        graph.refuse(*node, detail::text({"this target has no ", detail::type_name<One>,
                                          "; choose another target, or replace it in the model"}));
      }
    }
  }
};

}  // namespace lowering
