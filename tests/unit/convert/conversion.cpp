#include <fstream>
#include <lowering/convert/conversion.hpp>
#include <lowering/support/process.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

Report converted(const char* sample, const std::filesystem::path& output, const std::string& target = {},
                 const ConvertOptions& options = {}) {
  return convert({std::filesystem::path(LOWERING_SAMPLES) / sample}, output, compiled::target(target, output),
                 compiled::registry(), options);
}

TEST_CASE("An output that ends in .h gets a C array") {
  const detail::TemporaryFolder folder;
  converted("cnn.pt2", folder.path() / "model.h");
  std::string first_line;
  std::getline(std::ifstream(folder.path() / "model.h"), first_line);
  CHECK(first_line == "#pragma once");
}

TEST_CASE("No format is written under the extension of another") {
  const detail::TemporaryFolder folder;
  for (const char* name : {"model.tflite", "model.h", "model.litertlm"})
    CHECK_THROWS_AS(converted("cnn.pt2", folder.path() / name, "tosa"), UsageError);
  CHECK_THROWS_AS(converted("cnn.pt2", folder.path() / "model.tflite", "circle"), UsageError);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("A .pte keeps its state unless that is to be explicit") {
  const detail::TemporaryFolder folder;
  const auto inputs = [&](const ConvertOptions& options) {
    return converted("streaming.pt2", folder.path() / "model.pte", {}, options).entries[0].inputs.length();
  };
  CHECK(inputs({}) == 1);
  CHECK(inputs({.explicit_state = true}) > 1);
}

}  // namespace
}  // namespace lowering
