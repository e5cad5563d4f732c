// From archives to a file, for any target and any registry. convert.hpp adds the stock ones.
#pragma once

#include <lowering/pt2/archive/npz.hpp>
#include <lowering/pt2/archive/safetensors.hpp>
#include <lowering/serialize/c_header.hpp>

#include "choose_target.hpp"
#include "import_programs.hpp"
#include "lower_and_write.hpp"

namespace lowering {

/// Imports, lowers and writes. Several archives become the signatures of one file, named after their files.
Report convert(const List<std::filesystem::path>& archives, Sink& sink, const Target& target, const Registry& registry,
               const ConvertOptions& options = {});

/// The same, into a file. One whose name ends in .h gets the model as a C array, and one with the extension of another
/// format than the target's is refused.
Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output, const Target& target,
               const Registry& registry, const ConvertOptions& options = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "conversion-inl.hpp"
#endif
