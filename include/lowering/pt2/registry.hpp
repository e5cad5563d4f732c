// How each PyTorch operator is spelled in our ops.
#pragma once

#include <lowering/support/dictionary.hpp>
#include <string>

#include "../../ops/checks.hpp"
#include "../../ops/unary.hpp"
#include "import/open_size.hpp"

namespace lowering {

/// How a tensor lies in memory when PyTorch runs the program, in elements.
struct Placement {
  Size offset;
  Shape strides;
};

/// The builder that a spelling gets. It also knows what the archive recorded of the results.
class Speller : public AnyBuilder {
 public:
  using ReadArguments = detail::Callback<void(const Fields&)>;

  /// It refers to its arguments, which must outlive it.
  Speller(AnyBuilder builder, const Types& recorded, ReadArguments read, detail::Callback<Placement()> placement,
          ReadArguments read_imaginary = {})
      : AnyBuilder(builder),
        recorded_(&recorded),
        read_(read),
        read_imaginary_(read_imaginary),
        placement_(placement) {}

  /// How the first operand lies in memory.
  Placement placement() const { return placement_(); }

  /// How many results the archive records. The export has guarded that number.
  Int result_count() const { return recorded_->length(); }

  /// The recorded type of a result, for what the arguments do not settle, such as the default dtype.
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

  /// For a complex spelling: the arguments again, with the imaginary part of each tensor. That of a real one is zero.
  template <class Args>
  Args imaginary_arguments() const {
    Args args{};
    read_imaginary_(fields_of(args));
    return args;
  }

  /// The size that is `count` at run time, an integer of rank 0 that is at most `bound`. `recorded` is PyTorch's name
  /// for that size, from recorded().
  Size size_from(Value count, const Size& recorded, const Size& bound) const {
    if (!detail::is_open(recorded)) return recorded;
    const double most = std::min(recorded.range().high, bound.range().high);
    // A least size of 2 may only have spared the tracer the cases 0 and 1.
    const double least = recorded.range().low == 2 ? 0 : std::clamp(recorded.range().low, 0.0, most);
    const Int in_example = detail::truncate(std::clamp(static_cast<double>(bound.in_example()), least, most));
    Size size = Size::symbol(detail::name_of_open(recorded), in_example, {least, most});
    if (least > 0) fail_outside(*this, count, {least, infinity}, "a size is below the bound that the program states");
    const bool is_only_stated = detail::is_open(bound) || most < bound.range().high;
    if (is_only_stated)
      fail_outside(*this, count, {-infinity, most}, "a size is past the bound that the program states");
    make<DefineSize>({cast(*this, count, DType::Int32), size});
    return size;
  }

 private:
  const Types* recorded_;
  ReadArguments read_, read_imaginary_;
  detail::Callback<Placement()> placement_;
};

/// Whether a result shares memory with the first operand, which matters once either is written to.
enum class Aliasing : std::uint8_t {
  Never,
  Always,
  EachOperand,  ///< result i is a view of tensor operand i, as in broadcast_tensors
  IfPossible,   ///< as reshape and contiguous: the recorded strides tell
  Unfollowed,   ///< it does, but after a write to either, the other cannot be read
};

namespace detail {

/// A spelling of any Args is stored as this type, and cast back by the one function that knows its Args.
using ErasedSpelling = void (*)();

template <class Args, class Result>
[[gnu::cold]] Values call_spelling(ErasedSpelling spell, const Speller& b) {
  return Values{reinterpret_cast<Result (*)(const Args&, const Speller&)>(spell)(b.arguments<Args>(), b)};
}

template <class Args>
[[gnu::cold]] Values call_complex_spelling(ErasedSpelling spell, const Speller& b) {
  const auto real = b.arguments<Args>();
  return reinterpret_cast<Values (*)(const Args&, const Args&, const Speller&)>(spell)(
      real, b.imaginary_arguments<Args>(), b);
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
  bool is_by_parts = false;  ///< of a complex one: whether the real spelling does, for each part in turn
  std::string schema = {};
  bool initializers_are_defaults = false;
  std::string written = {};  ///< the argument that it writes to, if that is not the first

  Values spell(const Speller& b) const {
    require(call != nullptr, {refusal});
    return call(erased, b);
  }
};

}  // namespace detail

/// The PyTorch operators that can be imported, by name.
class Registry {
 public:
  Registry() { spellings_.reserve(1024); }  // about what the stock has
  /// `names` lists operators, such as "abs max.dim mylib::swish". A name without an overload stands for all of its
  /// overloads. In-place and `_copy` variants follow by themselves.
  ///
  /// It may instead be one operator's schema, such as "mylib::swish(Tensor x, float beta=1.0) -> Tensor". An archive
  /// leaves out the arguments that are at their defaults, so without a schema such a call is refused.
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

  /// How to spell operators where an operand or a result is complex. `spell` gets the arguments with the real parts,
  /// and with the imaginary ones. It returns one value for each real result, and two for each complex one.
  template <class Args>
  void add_complex(std::string_view names, Values (*spell)(const Args& real, const Args& imaginary, const Speller&),
                   Aliasing aliasing = Aliasing::Never) {
    insert(complex_, names,
           {&detail::call_complex_spelling<Args>, reinterpret_cast<detail::ErasedSpelling>(spell), aliasing});
  }

  /// Operators that do to each part of a complex tensor what they do to a real one, as views and sums do.
  void add_by_parts(std::string_view names) { insert(complex_, names, {.is_by_parts = true}); }

  /// Says that an operator which was added writes to one of its tensors. Its spelling gives that tensor's new value
  /// first, and then its results.
  void declare_written(std::string_view name, const std::string& argument);

  /// Operators that cannot be converted, with what to tell the user.
  void refuse(std::string_view names, const std::string& reason) { insert(spellings_, names, {.refusal = reason}); }

  /// Vouches that, for each operator that was added so far, the initializers of its Args are PyTorch's defaults.
  void take_initializers_as_defaults();

  const detail::Spelling* find(const std::string& op, const std::string& overload, bool is_complex = false) const;

  /// The sorted names of the operators that it can import.
  List<std::string> names() const;

 private:
  using Spellings = detail::Dictionary<std::string, detail::Spelling>;

  /// A name without a namespace is ATen's.
  static void insert(Spellings& all, std::string_view names, detail::Spelling spelling);

  /// Out of line, or each of the several hundred calls would compile the making and unmaking of a Spelling.
  void insert(std::string_view names, decltype(detail::Spelling::call) call, detail::ErasedSpelling spell,
              Aliasing aliasing);

  Spellings spellings_, complex_;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "registry-inl.hpp"
#endif
