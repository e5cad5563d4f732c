// A reference to something callable, for a parameter that is used only during the call.
//
// C++26 has it as std::function_ref. A std::function would allocate, and compiles a dozen functions for each lambda.
#pragma once

#include <type_traits>

namespace lowering::detail {

template <class Signature>
class Callback;

template <class Result, class... Parameters>
class Callback<Result(Parameters...)> {
 public:
  Callback() = default;

  /// `function` must outlive this.
  template <class Function>
    requires(!std::is_same_v<Function, Callback>)
  Callback(const Function& function) : function_(&function), call_(&call<Function>) {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()(Parameters... parameters) const { return call_(function_, parameters...); }

 private:
  template <class Function>
  static Result call(const void* function, Parameters... parameters) {
    return (*static_cast<const Function*>(function))(parameters...);
  }

  const void* function_ = nullptr;
  Result (*call_)(const void*, Parameters...) = nullptr;
};

}  // namespace lowering::detail
