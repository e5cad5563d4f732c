// ExecuTorch's C++ Module with the settings of its Android and iOS builds, behind a C interface for pte.py.
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr.h>
#include <executorch/extension/threadpool/threadpool_guard.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/platform/runtime.h>
#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <vector>

using executorch::aten::ScalarType;
using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::Error;
using executorch::runtime::EValue;

struct Array {
  void* data;
  std::int32_t dtype;
  std::int32_t rank;
  std::int32_t sizes[16];
  std::uint8_t dim_order[16];
};

using Receiver = void (*)(const Array*);

namespace {

template <class Described>
Array array_like(const Described& tensor, void* data) {
  Array array{data, static_cast<std::int32_t>(tensor.scalar_type()), static_cast<std::int32_t>(tensor.sizes().size())};
  std::copy(tensor.sizes().begin(), tensor.sizes().end(), array.sizes);
  std::copy(tensor.dim_order().begin(), tensor.dim_order().end(), array.dim_order);
  return array;
}

TensorPtr tensor_over(const Array& array) {
  const std::vector<std::int32_t> sizes(array.sizes, array.sizes + array.rank);
  const std::vector<std::uint8_t> dim_order(array.dim_order, array.dim_order + array.rank);
  return executorch::extension::make_tensor_ptr(sizes, array.data, dim_order, {}, static_cast<ScalarType>(array.dtype));
}

}  // namespace

extern "C" {

Error behave_as_on_a_phone() {
  executorch::runtime::runtime_init();
  executorch::extension::threadpool::NoThreadPoolGuard::set_enabled(true);
  mallopt(M_PERTURB, 0x7E);  // so that a float in freed memory is huge
  executorch::runtime::BackendOptions<1> options;
  options.set_option("weight_cache_enabled", true);
  return executorch::runtime::set_option("XnnpackBackend", options.view());
}

Error open_module(const char* path, Module** opened) {
  *opened = new Module(path);
  return (*opened)->load(executorch::runtime::Program::Verification::InternalConsistency);
}

Error describe_inputs(Module* module, const char* method, Receiver receive) {
  const auto meta = module->method_meta(method);
  if (!meta.ok()) return meta.error();
  for (std::size_t i = 0; i < meta->num_inputs(); ++i) {
    const auto input = meta->input_tensor_meta(i);
    if (!input.ok()) return input.error();
    const Array array = array_like(*input, nullptr);
    receive(&array);
  }
  return Error::Ok;
}

Error load_method(Module* module, const char* method) { return module->load_method(method); }

Error call_method(Module* module, const char* method, const Array* inputs, int count, Receiver receive) {
  std::vector<TensorPtr> tensors;
  std::vector<EValue> values;
  for (int i = 0; i < count; ++i) values.emplace_back(*tensors.emplace_back(tensor_over(inputs[i])));
  const auto outputs = module->execute(method, values);
  if (!outputs.ok()) return outputs.error();
  for (const EValue& output : *outputs) {
    const Array array = array_like(output.toTensor(), output.toTensor().mutable_data_ptr());
    receive(&array);
  }
  return Error::Ok;
}
}
