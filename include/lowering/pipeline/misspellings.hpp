// Every member of a pass or a target is optional, so one that is misspelt would be passed over in silence. C++ cannot
// list the members of a struct, so this looks for the likely slips by name.
#pragma once

#include "../../ops/target_limits.hpp"

namespace lowering::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define LOWERING_DETAIL_SLIP(slip, meant) \
  static_assert(                          \
      !requires { typename Declarer::slip; }, "rename the member `" #slip "` to `" #meant "`")
#define LOWERING_DETAIL_FLAG_SLIP(slip, meant) \
  static_assert(                               \
      !requires { requires Declarer::slip; }, "rename the member `" #slip "` to `" #meant "`")
// NOLINTEND(bugprone-macro-parentheses)

/// `Declarer` is a pass or a target.
template <class Declarer>
consteval bool is_spelt_right() {
  if constexpr (is_of_a_host<Declarer>) {
    LOWERING_DETAIL_SLIP(need, needs);
    LOWERING_DETAIL_SLIP(require, needs);
    LOWERING_DETAIL_SLIP(prefer, prefers);
    LOWERING_DETAIL_SLIP(establish, establishes);
    LOWERING_DETAIL_SLIP(establishs, establishes);
    LOWERING_DETAIL_SLIP(clear, clears);
    LOWERING_DETAIL_SLIP(emit, emits);
    LOWERING_DETAIL_SLIP(remove, removes);
    LOWERING_DETAIL_SLIP(match, matches);
    LOWERING_DETAIL_SLIP(matchs, matches);
    LOWERING_DETAIL_SLIP(need_absent, needs_absent);
    LOWERING_DETAIL_SLIP(never_add, never_adds);
    LOWERING_DETAIL_SLIP(only_if, only_for);
    LOWERING_DETAIL_SLIP(accept, accepts);
    LOWERING_DETAIL_SLIP(reject, rejects);
    LOWERING_DETAIL_SLIP(avoid, avoids);
    LOWERING_DETAIL_SLIP(refuse, refuses);
    LOWERING_DETAIL_SLIP(quirk, quirks);
    LOWERING_DETAIL_SLIP(skip, skips);
    LOWERING_DETAIL_SLIP(clamp_after, clamps_after);
    LOWERING_DETAIL_SLIP(need_elements, needs_elements);
    LOWERING_DETAIL_SLIP(needs_element, needs_elements);
    LOWERING_DETAIL_FLAG_SLIP(compute_in_half, computes_in_half);
    LOWERING_DETAIL_FLAG_SLIP(safeguard, is_safeguard);
    LOWERING_DETAIL_FLAG_SLIP(handle_quantized_types, handles_quantized_types);
    LOWERING_DETAIL_FLAG_SLIP(handles_quantized, handles_quantized_types);
    static_assert(
        !requires { Declarer::limit.permute_rank; }, "rename the member `limit` to `limits`");
  }
  return true;
}

#undef LOWERING_DETAIL_SLIP
#undef LOWERING_DETAIL_FLAG_SLIP

}  // namespace lowering::detail
