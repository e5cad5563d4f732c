#include <iostream>
#include <lowering/all.hpp>
#include <ops/all.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::cout << host::banner() << " wrote " << lowering::convert(argv[1], argv[2]).bytes << " bytes\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
