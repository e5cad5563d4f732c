// wire_generator SCHEMA.fbs OUT.hpp
//
// It also writes OUT.hpp.d, which tells the build tool of the schemas that this one includes.
#include <fstream>
#include <iostream>
#include <lowering/serialize/generator.hpp>

namespace {

/// In the syntax of make.
std::string escaped(const std::string& path) {
  std::string safe;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#') safe += '\\';
    safe.append(letter == '$' ? 2 : 1, letter);
  }
  return safe;
}

void write(const std::string& path, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  lowering::require(static_cast<bool>(file << content << std::flush), {"cannot write ", path});
}

}  // namespace

int main(int argc, char** argv) try {
  lowering::require(argc == 3, {"usage: wire_generator SCHEMA.fbs OUT.hpp"});
  const std::string output = argv[2];
  const auto [header, sources] = lowering::wire::generate_structs(argv[1]);
  std::string rule = escaped(output) + ":";
  for (const std::string& source : sources) rule += " " + escaped(source);
  write(output + ".d", rule + "\n");
  write(output, header);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
