// What a file says of its model to an app, beside the graph.
#pragma once

#include <lowering/ir/graph.hpp>
#include <lowering/types/pixel_normalization.hpp>

namespace lowering {

/// A method that takes nothing and returns numbers, as ExecuTorch's runners ask for.
struct ConstantMethod {
  std::string name;
  Ints numbers;
};

/// A .tflite holds this as its standard metadata, and a .pte as constant methods.
struct ModelMetadata {
  std::string name = {}, version = {};
  List<std::string> labels = {};                         ///< of the classes, in order
  std::optional<PixelNormalization> normalization = {};  ///< that the app must apply to the image
  List<ConstantMethod> methods = {};                     ///< only for a .pte

  bool empty() const { return name.empty() && version.empty() && labels.empty() && !normalization && methods.empty(); }
};

/// The output that labels are for: the first with a score for each, or else the first that holds numbers of classes.
inline Int labelled_output(const Graph& graph, Int labels) {
  const List<Output> outputs = graph.outputs().first(graph.outputs().length() - graph.states().length());
  List<std::string> described;
  for (const Output& output : outputs) {
    if (is_float(output.value.dtype()) && output.value.shape().contains(labels)) return described.length();
    described.push_back(detail::text({output.name, ": ", output.value.type()}));
  }
  const auto is_called_so = [](const Output& each) { return each.name == "labels" || each.name == "classes"; };
  const auto has_integers = [](const Output& each) { return is_integer(each.value.dtype()); };
  const Output* found = std::find_if(outputs.begin(), outputs.end(), is_called_so);
  if (found == outputs.end()) found = std::find_if(outputs.begin(), outputs.end(), has_integers);
  require(found != outputs.end(), {"there are ", labels, " labels, one to a line, but no output has that many scores; ",
                                   "the outputs are ", detail::join(described)});
  return found - outputs.begin();
}

}  // namespace lowering
