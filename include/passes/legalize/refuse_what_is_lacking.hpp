#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

template <class Target>
using RefusesMember = typename Target::refuses;

/// No pass can spell these in other ops. Sizes as values need the shapes at run time.
template <class Target>
using Irreplaceable = Set<ControlFlowOps, DataSizeOps, BitCast,
                          std::conditional_t<table_of<Target>.template accepts<ShapeOf>(), Set<>, SizeOps>>;

}  // namespace detail

/// Reports the ops that a target lacks and no pass can replace, and all that it lists in `refuses`.
template <class Target>
using RefuseWhatIsLacking = Refuse<Without<detail::Irreplaceable<Target>, typename Target::accepts>,
                                   detail::MemberOrNone<detail::RefusesMember, Target>>;

}  // namespace lowering
