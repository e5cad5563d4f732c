// NumPy's files of arrays.
#include <lowering/pt2/archive/npz.hpp>

#include "zips.hpp"

namespace lowering {
namespace {

List<NamedTensor> arrays_of(const std::string& description, const std::string& fortran_order,
                            const std::string& shape) {
  const std::string header =
      detail::text({"{'descr': '", description, "', 'fortran_order': ", fortran_order, ", 'shape': ", shape, ", }"});
  const std::string array =
      "\x93NUMPY" + little_endian(1, 2) + little_endian(header.size(), 2) + header + "\1\2\3\4\5\6";
  return read_npz(storage_of(zip_of({{"x.npy", array}})));
}

TEST_CASE("An array has its name, and its elements in either order") {
  CHECK(arrays_of("|i1", "False", "(2, 3)")[0].name == "x");
  CHECK(arrays_of("|i1", "False", "(2, 3)")[0].data.load() == Tensor(DType::Int8, {2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(arrays_of("|i1", "True", "(2, 3)")[0].data.load() == Tensor(DType::Int8, {2, 3}, {1, 3, 5, 2, 4, 6}));
  CHECK(arrays_of("<i2", "False", "()")[0].data.load() == Tensor(DType::Int16, {}, {513}));
}

TEST_CASE("Unsigned arrays are widened, so that they keep their values") {
  const auto first_of = [](const std::string& description, const std::string& bytes) {
    const std::string header = "{'descr': '" + description + "', 'fortran_order': True, 'shape': (2, 2), }";
    const std::string array = "\x93NUMPY" + little_endian(1, 2) + little_endian(header.size(), 2) + header + bytes;
    return read_npz(storage_of(zip_of({{"x.npy", array}})))[0].data.load().reals();
  };
  CHECK(first_of("<u2", "\xff\xff\1\1\2\1\1\x80") == Reals{65535, 258, 257, 32769});
  CHECK(first_of("<u4", std::string(16, '\xff')) == Reals::filled(4, 4294967295));
}

TEST_CASE("An array that cannot be read is named, with the reason") {
  CHECK_THROWS_WITH(arrays_of(">f4", "False", "(1,)"), says("x.npy") && says("'>f4'"));
  CHECK_THROWS_WITH(arrays_of("|i1", "False", "(7,)"), says("cut short"));
  CHECK_THROWS_WITH(arrays_of("|i1", "False", "(a,)"), says("shape is malformed"));
  CHECK_THROWS_WITH(read_npz(storage_of("1,2,3")), says("numpy.savez"));
}

}  // namespace
}  // namespace lowering
