#include <lowering/convert/choose_target.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

std::string chosen(const std::string& name, const std::string& output) {
  const Target target = choose_target(compiled::targets(), name, output);
  return target.name + target.extension;
}

TEST_CASE("The name and the extension choose a target together") {
  CHECK(chosen("", "model.PTE") == "executorch.pte");
  CHECK(chosen("", "model.h") == "tflite-micro.tflite");
  CHECK(chosen("", "model.litertlm") == "tflite.tflite");
  CHECK(chosen("ethos-u55", "model.bin") == "ethos-u55.tosa");
  CHECK(chosen("ethos-u55", "model.h") == "ethos-u55.tflite");
}

TEST_CASE("A target that is not there is a mistake of usage, with a guess") {
  CHECK_THROWS_AS(chosen("", "model.bin"), UsageError);
  CHECK_THROWS_WITH(chosen("circel", "model.bin"), says("did you mean 'circle'"));
}

}  // namespace
}  // namespace lowering
