// The op by which a method declares that an input lies with its channels last.
#pragma once

#include "../../../ops/all.hpp"

namespace lowering {

/// An input of rank 4 with its channels last. Its bytes lie so already, and nothing else may read it.
struct ChannelsLastInput {
  using Args = UnaryArgs;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) { return Permute::infer({args.self, detail::to_channels_last(4)}); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Permute::evaluate({args.self, detail::to_channels_last(4)}, e);
  }
};

/// Whether the file declares an input so.
inline bool is_read_channels_last(Value input) {
  const Nodes users = input.node().users();
  return !users.empty() && users[0]->is<ChannelsLastInput>();
}

}  // namespace lowering
