// What a user can ask of a conversion.
#pragma once

#include "../backends/target.hpp"
#include "../pt2/import/fixed_dim.hpp"

namespace lowering {

/// What a user can ask of a conversion.
struct ConvertOptions {
  LoweringOptions lowering = {};
  WriteOptions write = {};
  List<FixedDim> dims = {};              ///< with several programs, an input may be named PROGRAM/INPUT
  List<std::string> channels_last = {};  ///< see UseChannelsLastEnds
  bool verify = false;                   ///< compare the lowered graph with the imported one, on the interpreter
  Observers observers = {};
  bool pads_to_bounds = false;  ///< see PadToBounds
  /// State becomes variables if the target `keeps_state`, unless programs share it: an app may give each its own
  /// memory.
  bool lets_target_keep_state = false;
};

}  // namespace lowering
