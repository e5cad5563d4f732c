// What the fields of a wire struct may be beside plain C++ types, and how they are walked.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <lowering/support/bytes.hpp>
#include <lowering/support/erased.hpp>
#include <lowering/support/reflect.hpp>
#include <optional>

namespace lowering::wire {

class Writer;

/// Slots that are never written.
template <int count = 1>
struct Unused {};

/// A field behind slots that are never written.
template <int count, class Field>
struct After {
  Field field = {};
};

/// Two slots: a tag, and a table, a struct or a string of the type that the tag stands for. It does not say which types
/// those are, so it cannot be read back, as a OneOf can.
class Union {
 public:
  Union() = default;
  template <class Table>
  Union(int tag, Table table);

  int tag() const { return tag_; }

 private:
  friend class Writer;
  template <class...>
  friend class OneOf;
  template <class Table>
  static std::uint32_t write_as(const Union& choice, Writer& writer);

  std::uint8_t tag_ = 0;
  detail::Erased table_;
  std::uint32_t (*write_)(const Union&, Writer&) = nullptr;
};

/// One member of a OneOf: its tag, which is a number or an enumerator, and its type.
template <auto tag_of_member, class Type>
struct Case {
  static constexpr auto tag = tag_of_member;
  using Member = Type;
};

/// A union that knows its members, so that a tag cannot be wrong. It may be empty.
template <class... Cases>
class OneOf {
 public:
  template <class Member>
  static constexpr int cases_of = (int{std::is_same_v<Member, typename Cases::Member>} + ... + 0);

  OneOf() = default;

  template <class Member>
    requires(cases_of<Member> == 1)
  OneOf(Member member)
      : choice_(((std::is_same_v<Member, typename Cases::Member> ? static_cast<int>(Cases::tag) : 0) + ...),
                std::move(member)) {}

  /// For a type that several tags stand for.
  template <auto tag, class Member>
    requires(std::is_same_v<Case<tag, Member>, Cases> || ...)
  static OneOf of(Member member) {
    OneOf made;
    made.choice_ = Union(static_cast<int>(tag), std::move(member));
    return made;
  }

  /// Whether it holds the member with that tag.
  template <class Tag>
  bool is(Tag tag) const {
    return choice_.tag() == static_cast<int>(tag);
  }

  /// Null unless it holds that type.
  template <class Member>
    requires(cases_of<Member> > 0)
  const Member* get_if() const {
    const bool holds = ((std::is_same_v<Member, typename Cases::Member> && is(Cases::tag)) || ...);
    return holds ? static_cast<const Member*>(choice_.table_.get()) : nullptr;
  }

  /// Calls `visitor` with what it holds, unless it is empty.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    ((is(Cases::tag) ? void(visitor(*get_if<typename Cases::Member>())) : void()), ...);
  }

  const Union& untyped() const { return choice_; }

 private:
  Union choice_;
};

/// A table that may be absent, where std::optional will not do since the table leads back to its owner.
template <class Table>
class Boxed {
 public:
  Boxed() = default;

  template <std::same_as<Table> Same>
  Boxed(Same table) : table_(std::make_shared<const Table>(std::move(table))) {}

  /// Null if it is absent.
  const Table* get() const { return table_.get(); }

 private:
  std::shared_ptr<const Table> table_;
};

/// A vector of numbers with a force_align.
template <std::size_t alignment, class Number>
struct Aligned {
  List<Number> numbers;
};

/// A byte vector, aligned to 16, that is small enough to hold in memory.
struct AlignedBytes {
  Bytes bytes;
};

// A blob is streamed behind the FlatBuffer. A table has its data field; or, past 2 GB, its offset and size.
/// A blob as a byte vector, while the file is below 2 GB.
struct BlobData {
  std::optional<Int> blob;
  std::optional<AlignedBytes> held = {};  ///< in place of a blob: bytes that lie inside the FlatBuffer, or were read
};
/// Where a blob lies, past 2 GB.
struct BlobOffset {
  std::optional<Int> blob;
  std::uint64_t as_read = 0;
};
/// How long a blob is, past 2 GB.
struct BlobSize {
  std::optional<Int> blob;
  std::uint64_t as_read = 0;
};

template <class Field>
concept IsNumber = std::is_arithmetic_v<Field> || std::is_enum_v<Field>;

template <class Field>
concept IsStruct = Field::is_struct;

template <class Field>
concept IsUnion = std::is_same_v<Field, Union> || requires(const Field& choice) { choice.untyped(); };

/// A union has a slot for its tag, and a vector of unions one for its tags.
template <class Field>
inline constexpr bool takes_two_slots = IsUnion<Field> || requires { requires IsUnion<typename Field::value_type>; };

/// It is generated, or comes from BOOST_HANA_DEFINE_STRUCT. Any other is taken apart by structured bindings.
template <class Table>
concept IsHanaStruct = requires { typename Table::hana_accessors_impl; };

/// A hana::basic_tuple with a pointer to each field.
template <class Table>
auto pointers_to_fields(Table& table) {
  namespace hana = boost::hana;
  if constexpr (IsHanaStruct<Table>) {
    return hana::unpack(Table::hana_accessors_impl::apply(),
                        [&](auto... member) { return hana::make_basic_tuple(&hana::second(member)(table)...); });
  } else {
    return detail::with_fields(table, hana::make_basic_tuple);
  }
}

}  // namespace lowering::wire
