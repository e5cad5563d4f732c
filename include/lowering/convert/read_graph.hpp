// A graph from a file that is either an archive or a text.
#pragma once

#include <lowering/ir/parse.hpp>
#include <lowering/weights/file_storage.hpp>

#include "../../ops/all.hpp"
#include "import_programs.hpp"

namespace lowering {

namespace detail {

template <class Deferred>
Graph read_graph(const Path& path, const Registry& registry, const List<FixedDim>& dims, const List<ReadableOp>& ops) {
  if (path.extension() == ".pt2") return import_whole(path, registry, dims);
  require(dims.empty(), {"sizes can be fixed only in an archive; edit the text instead"});
  const FileStorage file(path);
  const Bytes bytes = file.read(0, file.size());
  try {
    return parse_among<Deferred>({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, ops, {});
  } catch (const Error& error) {
    fail({path.string(), ": ", error.what()});
  }
}

}  // namespace detail

/// A file whose name ends in .pt2 is imported. Any other is parsed, with `Ops` for the ops that it may name.
template <class Ops = AllOps>
Graph read_graph(const std::filesystem::path& path, const Registry& registry, const List<FixedDim>& dims = {}) {
  return detail::read_graph<detail::Dependent<void, Ops>>(path, registry, dims,
                                                          detail::readable_ops(detail::Flat<Set<Ops, Constant>>{}));
}

}  // namespace lowering
