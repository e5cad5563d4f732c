// Starts Vela, and packs what it writes.
#pragma once

#include <fstream>
#include <lowering/pt2/archive/npy.hpp>
#include <lowering/serialize/serialize.hpp>
#include <lowering/support/process.hpp>
#include <lowering/weights/file_storage.hpp>

#include "vela.hpp"

namespace lowering::detail::executorch {

class EthosUPayload {
 public:
  explicit EthosUPayload(const std::filesystem::path& npz) : zip_(std::make_shared<detail::FileStorage>(npz)) {
    add_block("vela_bin_stream", {});
    add_block("cmd_data", raw("cmd_data"));
    add_block("weight_data", raw("weight_data"));
    add_block("scratch_size", as_int32({scratch_bytes()}));
    add_block("inputs", ends("input"));
    add_block("outputs", ends("output"));
    add_block("vela_end_stream", {});
  }

  const Bytes& bytes() const { return bytes_; }
  Int scratch_bytes() { return array("scratch_shape").integer(0); }

  /// The runtime copies the delegate's arguments to and from these places, one for one.
  void require_ends(const std::string& side, const Values& values) {
    const Tensor shapes = array(side + "_shape"), widths = array(side + "_elem_size");
    require(widths.count() == values.length(),
            {"Vela's output has ", widths.count(), " ", side, "s, but the region has ", values.size()});
    for (Int i = 0; i < values.length(); ++i) {
      Int bytes = widths.integer(i);
      for (const Int axis : iota(rank)) bytes *= shapes.integer(i * rank + axis);
      require(bytes == bytes_of(values[i].type().storage(), element_count(values[i].shape()).fixed()),
              {"Vela's ", side, " ", i, " has ", bytes, " bytes, but should be ", values[i].type()});
    }
  }

 private:
  static constexpr Int rank = 6, alignment = 16;

  static Bytes as_int32(const Ints& numbers) {
    wire::int32s(numbers);  // throws unless they fit
    return to_bytes(Tensor::of_integers(numbers, DType::Int32));
  }

  SharedStorage entry(const std::string& name) {
    require(zip_.names().contains(name + ".npy"), {"Vela's output has no ", name});
    return zip_.open(name + ".npy");
  }

  Tensor array(const std::string& name) { return detail::read_npy(entry(name)).load(); }

  Bytes raw(const std::string& name) {
    const SharedStorage data = detail::split_npy(entry(name)).data;
    return data->read(0, data->size());
  }

  Bytes ends(const std::string& side) {
    const Tensor shapes = array(side + "_shape"), widths = array(side + "_elem_size");
    const Tensor offsets = array(side + "_offset"), regions = array(side + "_region");
    const Int count = widths.count();
    require(shapes.count() == count * rank && offsets.count() == count && regions.count() == count,
            {"Vela's output does not describe each ", side, " by six sizes; Vela 5 does"});
    Ints fields{count};
    for (const Int i : iota(count)) {
      for (const Int axis : iota(rank)) fields.push_back(shapes.integer(i * rank + axis));
      fields.append({widths.integer(i), offsets.integer(i), regions.integer(i)});
    }
    return as_int32(fields);
  }

  /// The name, the length and the data are each filled up with zeros.
  void add_block(std::string_view name, const Bytes& data) {
    const auto letters = std::as_bytes(std::span(name));
    for (const Bytes& part : {Bytes(letters.begin(), letters.end()), as_int32({data.length()}), data}) {
      bytes_.append(part);
      bytes_.extend_to(detail::ceil_quotient(bytes_.length(), alignment) * alignment);
    }
  }

  detail::Zip zip_;
  Bytes bytes_;
};

/// The end of what a program printed, on one line.
inline std::string last_words(const std::filesystem::path& log) {
  constexpr std::size_t most = 600;
  std::ifstream file(log);
  std::string words;
  for (std::string word; file >> word;) words += " " + word;
  return words.size() > most ? " ..." + words.substr(words.size() - most) : words;
}

LOWERING_INLINE CompiledRegion compile_with_vela(const Graph& region, Callback<void(Sink&)> write_tosa,
                                                 const List<std::string>& defaults, const WriteOptions& options) {
  require(!options.vela.empty(), {"no program is given for Vela"});
  const detail::TemporaryFolder folder;
  const std::filesystem::path tosa = folder.path() / "region.tosa", log = folder.path() / "log",
                              raw = folder.path() / "region_vela.npz";
  {
    FileSink file(tosa);
    write_tosa(file);
  }
  const List<std::string> ours{"--output-format=raw", "--output-dir=" + folder.path().string(), tosa.string()};
  const auto [start, succeeded] =
      detail::run_process(options.vela.first(1) + defaults + options.vela.from(1) + ours, log);
  if (start) {
    detail::fail_with<FileError>({"cannot start ", options.vela[0], ": ", start.message(),
                                  "; install Vela with `pip install ethos-u-vela`, or give --vela PROGRAM"});
  }
  if (!succeeded || !std::filesystem::exists(raw)) detail::fail_with<FileError>({"Vela failed:", last_words(log)});
  EthosUPayload payload(raw);
  payload.require_ends("input", region.inputs());
  payload.require_ends("output", region.output_values());
  return {payload.bytes(), payload.scratch_bytes()};
}

}  // namespace lowering::detail::executorch
