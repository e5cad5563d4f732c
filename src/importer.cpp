#include <lowering/compiled.hpp>
#include <lowering/convert/conversion.hpp>
#include <lowering/pt2/import.hpp>

namespace lowering::compiled {

Registry registry() { return aten_registry(); }

Target target(const std::string& name, const std::filesystem::path& output) {
  return choose_target(targets(), name, output);
}

Graph import_pt2(const std::filesystem::path& archive, const Registry& operators, const List<FixedDim>& dims) {
  return lowering::import_pt2(archive, operators, dims);
}

Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output, const Target& target,
               const Registry& operators, const ConvertOptions& options) {
  return lowering::convert(archives, output, target, operators, options);
}

}  // namespace lowering::compiled
