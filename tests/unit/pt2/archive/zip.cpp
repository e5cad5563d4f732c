// The zip reader, and the files that people mistake for an archive.
#include <lowering/pt2/archive/foreign_files.hpp>

#include "zips.hpp"

namespace lowering {
namespace {

detail::Zip opened_zip(const List<ZipEntry>& entries) { return detail::Zip(storage_of(zip_of(entries))); }

TEST_CASE("A zip lists its entries in order, and opens each once") {
  detail::Zip zip = opened_zip({{"b/second", "22"}, {"a\\first", "1"}, {"empty", ""}});
  CHECK(zip.names() == List<std::string>{"b/second", "a/first", "empty"});
  CHECK(content_of(zip.open("b/second")) == "22");
  CHECK(content_of(zip.open("a/first")) == "1");
  CHECK(zip.open("empty")->size() == 0);
  CHECK(zip.open("a/first") == zip.open("a/first"));
}

TEST_CASE("A zip says why it cannot open an entry") {
  detail::Zip zip = opened_zip({{"long", "12345"}, {"lzma", "x", 14}, {"secret", "x", 0, 1}});
  CHECK_THROWS_WITH(zip.open("other"), says("no entry other"));
  CHECK_THROWS_WITH(zip.open("long", 4), says("past the limit of 4"));
  CHECK_THROWS_WITH(zip.open("lzma"), says("method 14"));
  CHECK_THROWS_WITH(zip.open("secret"), says("encrypted"));
}

TEST_CASE("A zip that is cut short anywhere, or has a byte of an entry changed, is refused") {
  std::string file = zip_of({{"name", "content"}});
  for (std::size_t length = 0; length < file.size(); ++length)
    CHECK_THROWS_WITH(detail::Zip(storage_of(file.substr(0, length))), says("truncated"));
  file[file.find("content")] = 'C';
  CHECK_THROWS_WITH(content_of(detail::Zip(storage_of(file)).open("name")), says("checksum is wrong"));
}

TEST_CASE("A file of another kind is called what it is") {
  CHECK_THROWS_WITH(detail::require_zip(*storage_of("GGUF....")), says("a GGUF file"));
  CHECK_THROWS_WITH(detail::require_zip(*storage_of("")), says("an empty file"));
  CHECK_THROWS_WITH(detail::fail_as_foreign(opened_zip({{"model/data.pkl", "."}})), says("a torch.save checkpoint"));
}

}  // namespace
}  // namespace lowering
