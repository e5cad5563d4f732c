// What the samples show of the rows that a layer multiplies with its weight: their mean, and how their columns go
// together.
#pragma once

#include <lowering/eval/sample_runs.hpp>
#include <lowering/eval/tuned_layers.hpp>

#include "../../passes/shared/scales.hpp"

namespace lowering::detail {

/// Sums over the rows. Products are kept only within blocks of columns, so that time and memory stay linear.
class RowSums {
 public:
  RowSums() = default;

  RowSums(Int columns, bool with_products) : sums_(Reals::filled(columns, 0)), squares_(sums_) {
    constexpr Int widest = 576;
    const Int blocks = with_products ? (columns + widest - 1) / widest : 0;
    for (Int i = 0; i < blocks; ++i) {
      const Int width = columns * (i + 1) / blocks - columns * i / blocks;
      products_.emplace_back(width, width);
    }
  }

  void add(const FloatMatrix& rows) {
    const FloatMatrix columns = rows.transposed();
    for (Int c = 0; c < columns.rows(); ++c) {
      float sum = 0, squares = 0, peak = 0;
      for (const float *x = columns.row(c), *end = x + rows.rows(); x != end; ++x) {
        sum += *x;
        squares += *x * *x;
        peak = std::max(peak, std::abs(*x));
      }
      sums_[c] += sum;
      squares_[c] += squares;
      reach_ = std::max<double>(reach_, peak);
      if (!std::isfinite(squares)) reach_ = infinity;
    }
    Int first = 0;
    for (FloatMatrix& block : products_) {
      add_lower_half(columns, first, block);
      first += block.rows();
    }
    count_ += static_cast<double>(rows.rows());
  }

  double count() const { return count_; }
  double reach() const { return reach_; }  ///< the largest magnitude, or infinity if the sums are of no use
  double mean(Int column) const { return sums_[column] / count_; }
  double mean_square(Int column) const { return squares_[column] / count_; }
  Int columns() const { return sums_.length(); }
  const List<FloatMatrix>& products() const { return products_; }  ///< on and below the diagonal

 private:
  static void add_lower_half(const FloatMatrix& columns, Int first, FloatMatrix& block) {
    constexpr Int band = 144;
    for (Int top = 0; top < block.rows(); top += band) {
      const Int height = std::min(band, block.rows() - top), width = top + height;
      math_kernels.add_products(columns.part(first + top, 0, height, columns.columns()),
                                columns.part(first, 0, width, columns.columns()), block.place(top, 0, height, width));
    }
  }

  Reals sums_, squares_;
  List<FloatMatrix> products_;
  double count_ = 0, reach_ = 0;
};

/// Whether each output reads all input channels.
inline bool is_dense_layer(const Node& layer) {
  return layer.is<Linear>() || (layer.is<NhwcConv2d>() && NhwcConv2d::groups(*Match<NhwcConv2d>(layer)) == 1);
}

/// For Linear and the channels-last convolutions. The row of a convolution has all channels of each tap.
class LayerInputs {
 public:
  LayerInputs(const Graph& graph, const Samples& samples, const Nodes& layers) {
    for (const Node* layer : layers) {
      if (places_.insert(key_of(*layer), readers_.length())) readers_.push_back(layer);
    }
    sums_.extend_to(readers_.length());
    const TunedInterpreter run(graph);
    SampleCalls calls(run, samples);
    const auto look = [&](Int sample) {
      auto rows = List<FloatMatrix>::of_length(readers_.length());
      calls(sample, {}, [&](const Node& node, const Evaluation& e) {
        const Int* place = places_.find(key_of(node));
        if (place != nullptr && readers_[*place] == &node)
          rows[*place] = some_rows_of(node, e[node.operand(0)], sample);
      });
      return rows;
    };
    for_each_sample(calls, "fitting weights", look, [&](const List<FloatMatrix>& rows) {
      in_parallel(rows.length(), threads_for(samples), [&](Int i, Int /*worker*/) {
        if (rows[i].rows() == 0) return;
        if (sums_[i].count() == 0) sums_[i] = RowSums(rows[i].columns(), is_dense_layer(*readers_[i]));
        sums_[i].add(rows[i]);
      });
    });
  }

  /// The sums for one layer. Null if the samples show nothing of use.
  const RowSums* of(const Node& layer) const {
    const RowSums& sums = sums_[*places_.find(key_of(layer))];
    return sums.count() > 0 && std::isfinite(sums.reach()) ? &sums : nullptr;
  }

 private:
  /// Linear layers of one input share their sums.
  static const void* key_of(const Node& layer) { return layer.is<Linear>() ? address_of(layer.operand(0)) : &layer; }

  /// Picks rows in steps of the golden ratio, so that they follow no line of an image, and differ between samples.
  static Ints chosen_rows(Int count, Int sample) {
    constexpr Int enough = 256;
    if (count <= enough) return iota(count);
    Ints chosen;
    for (Int i = sample * enough; chosen.length() < enough; ++i)
      chosen.push_back(truncate(std::fmod(static_cast<double>(i) * std::numbers::phi, 1) * static_cast<double>(count)));
    return chosen;
  }

  static FloatMatrix some_rows_of(const Node& layer, const Tensor& input, Int sample) {
    if (input.count() == 0) return {};
    const Int channels = input.shape().back();
    if (layer.is<Linear>()) {
      const Ints chosen = chosen_rows(input.count() / channels, sample);
      FloatMatrix rows(chosen.length(), channels);
      for (Int r = 0; r < rows.rows(); ++r) {
        const Int* const cells = input.cells() + chosen[r] * channels;
        for (Int c = 0; c < channels; ++c) rows.row(r)[c] = static_cast<float>(real_at(cells, c));
      }
      return rows;
    }
    const ImageWindows windows(input, layer.args<NhwcConv2dArgs>().window());
    const Ints chosen = chosen_rows(windows.count(), sample);
    FloatMatrix rows(chosen.length(), windows.taps() * channels);
    for (Int r = 0; r < rows.rows(); ++r) windows.copy_patch(chosen[r], 0, channels, rows.row(r));
    return rows;
  }

  Nodes readers_;
  Dictionary<const void*, Int> places_;  // in readers_ and sums_
  List<RowSums> sums_;
};

}  // namespace lowering::detail
