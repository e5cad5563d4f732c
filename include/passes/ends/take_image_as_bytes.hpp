#pragma once

#include "../common.hpp"

namespace lowering {

/// The program's image comes as a camera gives it, in uint8 with its channels last, and is normalized in the graph.
struct TakeImageAsBytes {
  using emits = Set<Cast, Sub, Mul, Permute>;
  static constexpr bool changes_ends = true;

  PixelNormalization normalization;
  List<std::string> channels_last = {};  ///< what UseChannelsLastEnds was given, if it has run

  static bool is_wanted(const Setup& setup) { return setup.options.normalization.has_value(); }

  void set_up(const Setup& setup) {
    normalization = setup.options.normalization.value_or(normalization);
    channels_last = setup.options.channels_last;
  }

  PassResult run_on_program(Graph& graph) const {
    if (normalization.mean.empty()) return {};
    const Int image = image_of(graph);
    const std::string name = graph.input_name(image);
    const Ints order = order_for(name);
    const auto take_input = [&](Graph& changed, Int i) {
      const Type& type = graph.inputs()[i].type();
      if (i != image) return changed.add_input(graph.input_name(i), type);
      const Builder<emits> b(changed);
      const Value pixels = changed.add_input(name, {DType::UInt8, type.shape.picked(order)});
      return permute(b, cast(b, normalized(b, cast(b, pixels, DType::Float32)), type.dtype), inverse(order));
    };
    graph = detail::copy_graph(graph, {.input = take_input});
    Provenance provenance = graph.provenance();
    provenance.channels_last_inputs.erase_if([&](const std::string& each) { return each == name; });
    for (ExampleInput& example : provenance.examples) {
      if (example.name == name) example.data = as_pixels(example.data.permuted(order).load());
    }
    graph.set_provenance(std::move(provenance));
    return {true};
  }

 private:
  Ints order_for(const std::string& name) const {
    return channels_last.contains(name) || channels_last.contains("all") ? iota(4) : detail::to_channels_last(4);
  }

  Int image_of(const Graph& graph) const {
    const Int entries = normalization.mean.length();
    Ints images = iota(graph.inputs().length() - graph.states().length());
    images.erase_if([&](Int i) {
      const Value x = graph.inputs()[i];
      if (!is_float(x.dtype()) || x.rank() != 4) return true;
      return entries > 1 && x.size(order_for(graph.input_name(i)).back()) != entries;
    });
    require(images.size() == 1,
            {"--normalize needs one float input of [batch, ", entries > 1 ? std::to_string(entries) : "channels",
             ", height, width], and the program has ", images.size()});
    return images[0];
  }

  Value normalized(Builder<emits> b, Value pixels) const {
    const auto by_channel = [&](const Reals& each) {
      return b.constant(Tensor(DType::Float32, {each.length()}, each));
    };
    Reals factors = normalization.deviation;
    for (double& factor : factors) factor = 1 / factor;
    return mul(b, sub(b, pixels, by_channel(normalization.mean)), by_channel(factors));
  }

  Tensor as_pixels(const Tensor& image) const {
    Tensor pixels(DType::UInt8, image.shape());
    for (Int i = 0; i < image.count(); ++i) {
      const Int channel = i % normalization.mean.length();
      const double pixel = image.real(i) * normalization.deviation[channel] + normalization.mean[channel];
      pixels.set_integer(i, pixel > 0 ? std::lround(std::min(pixel, 255.0)) : 0);
    }
    return pixels;
  }
};

}  // namespace lowering
