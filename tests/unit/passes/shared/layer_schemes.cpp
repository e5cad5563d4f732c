#include <passes/shared/layer_schemes.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("a pattern names a module with all inside it") {
  CHECK(detail::names_module("blocks.1", "blocks.1.attn.qkv"));
  CHECK(!detail::names_module("blocks.1", "blocks.10.attn"));
  CHECK(detail::names_module("*.attn", "model.blocks.10.attn.qkv"));
  CHECK(detail::names_module("blocks.?.mlp", "blocks.3.mlp"));
  CHECK(!detail::names_module("attn", "blocks.1.attn"));
  CHECK(detail::names_module("*", ""));
}

TEST_CASE("the user decides by layer, and the last pattern counts") {
  using enum DType;
  const ThreeLayers net;
  const LayerSchemes layers{{"a", Scheme::Float}, {"*.delicate", Scheme::Int16}};
  CHECK(net.storages({.activations = Int8, .samples = net.samples, .layers = layers}) ==
        List<DType>{Float32, Float32, Int8, Int8, Int16, Int8});
  CHECK(net.storages({.activations = Int8, .samples = net.samples, .layers = {{"b", Scheme::DynamicInt4}}}) ==
        List<DType>{Int8, Int8, Float32, Int4, Int8, Int8});
  CHECK(net.storages({.dynamic = Int8, .layers = {{"b", Scheme::Float}}}) ==
        List<DType>{Float32, Int8, Float32, Float32, Float32, Int8});
  CHECK(net.storages({.layers = {{"b", Scheme::DynamicInt8}}}) ==
        List<DType>{Float32, Float32, Float32, Int8, Float32, Float32});
  CHECK_THROWS_AS(net.storages({.layers = layers}), Error);
}

}  // namespace
}  // namespace lowering
