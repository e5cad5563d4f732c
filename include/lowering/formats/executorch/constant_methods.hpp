// A .pte holds its metadata as methods that take nothing and run nothing.
#pragma once

#include <lowering/serialize/model_metadata.hpp>

#include "schema.hpp"

namespace lowering::detail::executorch {

template <class Table, class Item>
ExecutionPlan method_returning(std::string name, const List<Item>& items) {
  ExecutionPlan method{.name = std::move(name), .chains = {Chain{}}, .non_const_buffer_sizes = {0}};
  for (const Item& item : items) {
    method.outputs.push_back(static_cast<int32_t>(method.values.size()));
    method.values.push_back({{Table::tag, Table{item}}});
  }
  return method;
}

template <class Deferred>
List<ExecutionPlan> constant_methods(const Graph& first_entry, const ModelMetadata& given) {
  using Words = List<std::string>;
  using Text = Dependent<StringValue, Deferred>;
  List<ExecutionPlan> methods;
  if (!given.name.empty()) methods.push_back(method_returning<Text>("get_name", Words{given.name}));
  if (!given.version.empty()) methods.push_back(method_returning<Text>("get_version", Words{given.version}));
  if (!given.labels.empty()) {
    labelled_output(first_entry, given.labels.length());  // throws unless they fit one
    methods.push_back(method_returning<Text>("get_labels", given.labels));
  }
  if (given.normalization) {
    using Real = Dependent<DoubleValue, Deferred>;
    methods.push_back(method_returning<Real>("get_mean", given.normalization->mean));
    methods.push_back(method_returning<Real>("get_std", given.normalization->deviation));
  }
  for (const auto& [name, numbers] : given.methods)
    methods.push_back(method_returning<Dependent<IntValue, Deferred>>(name, numbers));
  return methods;
}

}  // namespace lowering::detail::executorch
