// Finds the arrays in the zip file.
#pragma once

#include <lowering/weights/file_storage.hpp>

#include "npy.hpp"
#include "npz.hpp"
#include "zip.hpp"

namespace lowering {

LOWERING_INLINE List<NamedTensor> read_npz(const SharedStorage& file) {
  require(file->size() >= 2 && file->read(0, 2) == Bytes{std::byte{'P'}, std::byte{'K'}},
          {"the samples are not an .npz file; write them with numpy.savez"});
  detail::Zip zip(file);
  List<NamedTensor> arrays;
  for (const std::string& name : zip.names()) {
    require(name.ends_with(".npy"),
            {"the samples hold ", name, ", which is not an array; write them with numpy.savez"});
    try {
      arrays.push_back({name.substr(0, name.size() - 4), detail::read_npy(zip.open(name))});
    } catch (const Error& error) {
      fail({"the samples in ", name, ": ", error.what()});
    }
  }
  return arrays;
}

LOWERING_INLINE List<NamedTensor> read_npz(const std::filesystem::path& path) {
  return read_npz(std::make_shared<detail::FileStorage>(path));
}

}  // namespace lowering
