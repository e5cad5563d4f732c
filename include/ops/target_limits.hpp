// What a device takes, as numbers. A target has `static constexpr TargetLimits limits{.stride = 2}`.
//
// The stock pipeline rewrites what is beyond the ranks, the stride and the parts of a Cat, and splits the kernels of
// convolutions. A node that is still beyond any limit is refused, or stays outside a partition.
#pragma once

#include <algorithm>
#include <lowering/ir/typed_args.hpp>

#include "forms.hpp"

namespace lowering {

/// Some dtypes, as a constant expression.
class DTypeSet {
 public:
  /// All of them.
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) : bits_(0) {
    for (const DType dtype : dtypes) bits_ |= bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }

 private:
  static constexpr unsigned bit(DType dtype) { return 1U << static_cast<unsigned>(dtype); }

  unsigned bits_ = ~0U;
};

/// The dtypes, ranks and windows that a device takes. A limit that is left out is none.
struct TargetLimits {
  static constexpr Int none = std::numeric_limits<Int>::max();

  DTypeSet dtypes = {};  ///< in which the tensors are stored, constants aside
  Int rank = none;       ///< at least 4
  Int permute_rank = rank;
  Int stride = none;
  Int kernel = none;  ///< its length times its dilation, and its padding
  Int cat_parts = none;
  Int axis = none;  ///< the length of any axis, those of constants aside

  template <Int limit, template <Int> class Beyond>
  using Unless = std::conditional_t<limit == none, Set<>, Beyond<limit>>;

  /// What a stock pass removes.
  template <class Target>
  using Forms = Set<Unless<Target::limits.rank, RankAbove>, Unless<Target::limits.permute_rank, HighRankPermute>,
                    Unless<Target::limits.stride, StrideAbove>, Unless<Target::limits.cat_parts, CatAbove>>;

  /// Empty for a node within the limits.
  std::string why_not(const Node& node) const {
    for (const Value value : node.operands() + node.results()) {
      if (std::string reason = is_constant(value) ? "" : why_not(value.type()); !reason.empty()) return reason;
    }
    const Int highest = node.is<Permute>() ? permute_rank : rank;
    if (detail::highest_rank(node) > highest) return beyond("rank", highest);
    if (node.is<Cat>() && node.operand_count() > cat_parts) return beyond("number of parts in a Cat", cat_parts);
    if (detail::long_kernel_axis(node, kernel)) return beyond("kernel or padding", kernel);
    Ints strides;
    visit_args<NhwcConvolutions, NhwcPools, NhwcTransposeConv2d>(node,
                                                                 [&](const auto& args) { strides = args.stride; });
    return !strides.empty() && std::max(strides[0], strides[1]) > stride ? beyond("stride", stride) : "";
  }

 private:
  static std::string beyond(const char* what, Int limit) {
    return detail::text({"this target has no ", what, " above ", limit});
  }

  std::string why_not(const Type& type) const {
    if (!dtypes.contains(type.storage())) return detail::text({"this target has no ", type.storage(), " tensors"});
    const auto is_too_long = [&](const Size& size) { return size.range().high > static_cast<double>(axis); };
    return axis != none && std::any_of(type.shape.begin(), type.shape.end(), is_too_long)
               ? beyond("length of an axis", axis)
               : "";
  }
};

}  // namespace lowering
