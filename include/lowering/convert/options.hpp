// What a user can ask of a conversion.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/pt2/import/fixed_dim.hpp>

namespace lowering {

/// What a user can ask of a conversion.
struct ConvertOptions {
  LoweringOptions lowering = {};
  WriteOptions write = {};
  List<FixedDim> dims = {};  ///< with several programs, an input may be named PROGRAM/INPUT
  bool verify = false;       ///< compare the lowered graph with the imported one, on the interpreter
  Observers observers = {};
  /// Updated buffers are inputs and outputs, even on a target that would keep them in variables by default.
  /// `write.state_as_variables` asks for the opposite.
  bool explicit_state = false;
  List<NamedTensor> checkpoint = {};  ///< weights to take in place of the archives' own, as from read_safetensors()
  bool chooses_scheme = false;        ///< quantize to the smallest file that keeps the floor; it needs samples
  bool describes_modules = false;     ///< fill EntryReport::modules and ::memory, as to_html() needs
};

}  // namespace lowering
