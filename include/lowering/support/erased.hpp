// An object of any type, shared by copies, for the one function that knows the type to cast back.
#pragma once

#include <memory>
#include <utility>

namespace lowering::detail {

using Erased = std::shared_ptr<const void>;

template <class Object>
void delete_as(const void* object) {
  delete static_cast<const Object*>(object);
}

/// Not std::make_shared, which compiles a control block for each type.
template <class Object>
Erased erase_type(Object object) {
  const void* copy = new Object(std::move(object));
  return {copy, &delete_as<Object>};
}

}  // namespace lowering::detail
