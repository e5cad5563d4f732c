// The stock targets: which passes each gets, and the proof of their order.
#define LOWERING_EXTERN_BACKENDS

#include <lowering/backends/targets.hpp>
#include <lowering/compiled.hpp>
#include <lowering/convert/conversion.hpp>
#include <lowering/pt2/import.hpp>

namespace lowering {

template List<Target> stock_targets<void>();

List<Target> compiled::targets() { return stock_targets(); }

Registry compiled::registry() { return aten_registry(); }

Target compiled::target(const std::string& name, const std::filesystem::path& output) {
  return choose_target(targets(), name, output);
}

Graph compiled::import_pt2(const std::filesystem::path& archive, const Registry& operators,
                           const List<FixedDim>& dims) {
  return lowering::import_pt2(archive, operators, dims);
}

Report compiled::convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output,
                         const Target& target, const Registry& operators, const ConvertOptions& options) {
  return lowering::convert(archives, output, target, operators, options);
}

}  // namespace lowering
