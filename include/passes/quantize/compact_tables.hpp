#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../common.hpp"

namespace lowering {

/// A table of few distinct values, such as a mask, is stored exactly in a byte for each element.
///
///     table[index]  becomes  palette[codes[index]]
struct CompactTables {
  using emits = Set<Gather, Cast>;
  using only_for = Set<Gather, GatherRows>;

  static bool is_wanted(const Setup& setup) {
    return setup.options.weights || has_kind(setup.options.layers, detail::SchemeKind::Weights);
  }

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* table : graph.nodes_of<Constant>()) {
      const std::optional<Coded> coded =
          is_only_indexed(*table) ? code(*unquantized_data(table->result())) : std::nullopt;
      if (!coded) continue;
      for (const Node* user : table->users()) {
        const Match<Gather> lookup(*user);
        const Builder<emits> b(graph, user->source());
        const Value codes = cast(b, gather(b, b.constant(coded->codes), lookup->dim, lookup->index), DType::Int32);
        graph.replace(lookup.result(), gather(b, b.constant(coded->palette), 0, codes));
        graph.erase_if_unused(*user);
      }
      result.changed = true;
    }
    return result;
  }

 private:
  struct Coded {
    LazyTensor codes, palette;
  };

  static bool is_only_indexed(const Node& table) {
    constexpr Int worth_it = 1024;  // elements
    const LazyTensor* data = unquantized_data(table.result());
    if (data == nullptr || data->dtype() != DType::Float32 || data->count() < worth_it ||
        data->count() > limits::table_elements)
      return false;
    const Nodes users = table.users();
    return users.length() == table.result().use_count() &&
           ranges::all_of(users, [](const Node* user) { return user->is<Gather>(); });
  }

  static std::optional<Coded> code(const LazyTensor& table) {
    constexpr Int most_values = 128;
    const Tensor values = table.load();
    Tensor codes(DType::Int8, table.shape());
    detail::Dictionary<Int, Int> code_of;  // by bits
    Reals palette;
    for (Int i = 0; i < values.count(); ++i) {
      if (code_of.insert(values.cells()[i], palette.length())) palette.push_back(values.real(i));
      if (palette.length() > most_values) return std::nullopt;
      codes.set_integer(i, code_of[values.cells()[i]]);
    }
    return Coded{codes, Tensor(DType::Float32, {palette.length()}, palette)};
  }
};

}  // namespace lowering
