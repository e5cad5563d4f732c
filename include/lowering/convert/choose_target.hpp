// Which target a name and an output stand for, and whether the two fit.
#pragma once

#include <filesystem>
#include <lowering/backends/target.hpp>

namespace lowering {

/// Whether the path ends so, in capitals or not. `wanted` is in lower case, with the dot.
bool has_extension(const std::filesystem::path& path, const std::string& wanted);

namespace detail {

/// An extension that is no format's is the user's own choice. Of the stock formats, a C header holds only TFLite.
void require_fitting_extension(const std::filesystem::path& output, const Target& target);

}  // namespace detail

/// The target called `name`. Of several with that name, or of all if it is empty, the extension of `output` chooses.
/// A .h stands for TFLite Micro, and a .litertlm for TFLite. Throws a UsageError if there is no such target.
Target choose_target(const List<Target>& targets, std::string name, const std::filesystem::path& output);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "choose_target-inl.hpp"
#endif
