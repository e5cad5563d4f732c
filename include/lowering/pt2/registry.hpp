// How each PyTorch operator is spelled in our ops.
#pragma once

#include <string>

#include "../ir/builder.hpp"
#include "../support/dictionary.hpp"

namespace lowering {

/// How a tensor lies in memory when PyTorch runs the program, in elements.
struct Placement {
  Int offset;
  Ints strides;
};

/// The builder that a spelling gets. It also knows what the archive recorded of the results.
class Speller : public AnyBuilder {
 public:
  using ReadArguments = detail::Callback<void(const Fields&)>;

  /// It refers to its arguments, which must outlive it.
  Speller(AnyBuilder builder, const Types& recorded, ReadArguments read, detail::Callback<Placement()> placement)
      : AnyBuilder(builder), recorded_(&recorded), read_(read), placement_(placement) {}

  /// Of the first operand.
  Placement placement() const { return placement_(); }

  /// How many results the archive records. The export has guarded that number.
  Int result_count() const { return recorded_->length(); }

  /// For what the arguments do not settle, such as the default dtype. The importer compares all results with these.
  const Type& recorded(Int result = 0) const {
    require(result < recorded_->length(), {"the archive records no result ", result});
    return (*recorded_)[result];
  }

  template <class Args>
  Args arguments() const {
    Args args{};
    read_(fields_of(args));
    return args;
  }

 private:
  const Types* recorded_;
  ReadArguments read_;
  detail::Callback<Placement()> placement_;
};

/// Whether a result shares memory with the first operand, which matters once either is written to.
enum class Aliasing : std::uint8_t {
  Never,
  Always,
  EachOperand,  ///< result i is a view of tensor operand i, as in broadcast_tensors
  IfPossible,   ///< as reshape and contiguous: the recorded strides tell
};

namespace detail {

/// A spelling of any Args is stored as this type, and cast back by the one function that knows its Args.
using ErasedSpelling = void (*)();

template <class Args, class Result>
[[gnu::cold]] Values call_spelling(ErasedSpelling spell, const Speller& b) {
  return Values{reinterpret_cast<Result (*)(const Args&, const Speller&)>(spell)(b.arguments<Args>(), b)};
}

template <class Op>
Values spell_as_node(const typename Op::Args& args, const Speller& b) {
  return b.make_all<Op>(args);
}

struct Spelling {
  Values (*call)(ErasedSpelling, const Speller&) = nullptr;  ///< null for an operator that is refused
  ErasedSpelling erased = nullptr;
  Aliasing aliasing = Aliasing::Never;
  std::string refusal = {};

  Values spell(const Speller& b) const {
    require(call != nullptr, {refusal});
    return call(erased, b);
  }
};

}  // namespace detail

class Registry {
 public:
  Registry() { spellings_.reserve(1024); }  // about what the stock has
  /// `names` lists operators, such as "abs max.dim mylib::swish". A name without an overload stands for all of its
  /// overloads. In-place and `_copy` variants follow by themselves.
  template <class Args, class Result>
  void add(std::string_view names, Result (*spell)(const Args&, const Speller&), Aliasing aliasing = Aliasing::Never) {
    insert(names, &detail::call_spelling<Args, Result>, reinterpret_cast<detail::ErasedSpelling>(spell), aliasing);
  }

  /// The same, for a lambda without captures.
  template <class Lambda>
    requires std::is_class_v<Lambda>
  void add(std::string_view names, Lambda spell, Aliasing aliasing = Aliasing::Never) {
    add(names, +spell, aliasing);
  }

  /// Operators whose results share memory with their first operand.
  template <class Spell>
  void add_view(std::string_view names, Spell spell) {
    add(names, spell, Aliasing::Always);
  }

  /// An operator that is one node, whose Args has the operator's argument names.
  template <class Op>
  void add(std::string_view names) {
    add(names, &detail::spell_as_node<Op>);
  }

  /// Operators that cannot be converted, with what to tell the user.
  void refuse(std::string_view names, const std::string& reason) { insert(names, {.refusal = reason}); }

  const detail::Spelling* find(const std::string& op, const std::string& overload) const {
    const detail::Spelling* exact = spellings_.find(op + "." + overload);
    return exact != nullptr ? exact : spellings_.find(op);
  }

  /// Of the operators that it spells, sorted.
  List<std::string> names() const {
    List<std::string> all;
    for (const auto& [name, spelling] : spellings_) {
      if (spelling.call != nullptr) all.push_back(name);
    }
    std::sort(all.begin(), all.end());
    return all;
  }

 private:
  /// A name without a namespace is ATen's.
  void insert(std::string_view names, const detail::Spelling& spelling) {
    for (std::size_t start = 0; start < names.size();) {
      const std::size_t end = std::min(names.find(' ', start), names.size());
      std::string name(names.substr(start, end - start));
      const std::size_t colons = name.find("::");
      spellings_[colons == std::string::npos ? name.insert(0, "aten.") : name.replace(colons, 2, ".")] = spelling;
      start = end + 1;
    }
  }

  /// Out of line, or each of the several hundred calls would compile the making and unmaking of a Spelling.
  [[gnu::noinline]] void insert(std::string_view names, decltype(detail::Spelling::call) call,
                                detail::ErasedSpelling spell, Aliasing aliasing) {
    insert(names, {call, spell, aliasing});
  }

  detail::Dictionary<std::string, detail::Spelling> spellings_;
};

}  // namespace lowering
