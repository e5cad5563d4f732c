// Converts as a host would, so that a test can compare the file with the command's.
//
//   convert_in_cpp IN.pt2 OUT TARGET
#include <iostream>
#include <lowering/compiled.hpp>

int main(int argc, char** argv) try {
  lowering::require(argc == 4, {"usage: convert_in_cpp IN.pt2 OUT TARGET"});
  lowering::compiled::convert({argv[1]}, argv[2], lowering::compiled::target(argv[3], argv[2]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
