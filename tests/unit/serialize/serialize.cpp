// Blobs and the serializer. Files are read back through the flatbuffers API, by slot numbers from TFLite's schema.
#include <lowering/convert/conversion.hpp>
#include <lowering/support/process.hpp>
#include <lowering/weights/file_storage.hpp>
#include <random>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Equal constants are one blob, whatever their views") {
  const Tensor values = Random(0).tensor(DType::Float32, {20, 30});
  const LazyTensor weight(values);
  Blobs blobs;
  CHECK(blobs.add(weight) == 0);
  CHECK(blobs.add(weight.reshaped({600})) == 0);
  CHECK(blobs.add(LazyTensor(values)) == 0);
  CHECK(blobs.add(LazyTensor(values.permuted({1, 0})).permuted({1, 0})) == 0);
  CHECK(blobs.all().size() == 1);
}

TEST_CASE("Constants that differ, if only in the last element or the order, are two") {
  Tensor values = Random(0).tensor(DType::Float32, {30, 30});
  const LazyTensor weight(values);
  values.set_real(values.count() - 1, 7);
  Blobs blobs;
  CHECK(blobs.add(weight) == 0);
  CHECK(blobs.add(values) == 1);
  CHECK(blobs.add(weight.permuted({1, 0})) == 2);
}

TEST_CASE("Conversions on several threads at once share a registry and targets, and give the same bytes") {
  const Registry registry = compiled::registry();
  const List<Target> targets = float_targets();
  const List<std::string> names{"cnn", "transformer", "custom_op"};
  const auto outcome = [&](Int task) {
    const std::string path = detail::text({LOWERING_SAMPLES, "/", names[task % names.length()], ".pt2"});
    MemorySink sink;
    try {
      convert({path}, sink, targets[task % targets.length()], registry);
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string(reinterpret_cast<const char*>(sink.bytes().data()), sink.bytes().size());
  };
  auto together = List<std::string>::of_length(names.length() * targets.length());
  detail::in_parallel(together.length(), 4, [&](Int task, Int /*worker*/) { together[task] = outcome(task); });
  for (Int task = 0; task < together.length(); ++task) CHECK((together[task] == outcome(task)));
  CHECK(together[0].substr(4, 4) == "TFL3");
  CHECK(together[2].starts_with("cannot convert"));
}

/// Where each of a TFLite file's buffers lies in it.
List<ByteSpan> buffers_of(const Bytes& file) {
  const auto slot = [](flatbuffers::voffset_t index) { return flatbuffers::FieldIndexToOffset(index); };
  using Tables = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>;
  const auto* model = flatbuffers::GetRoot<flatbuffers::Table>(file.data());
  List<ByteSpan> buffers;
  for (const flatbuffers::Table* buffer : *model->GetPointer<const Tables*>(slot(4))) {
    if (const auto* data = buffer->GetPointer<const flatbuffers::Vector<std::uint8_t>*>(slot(0))) {
      buffers.push_back(std::as_bytes(std::span(data->data(), data->size())));
    } else if (const auto size = buffer->GetField<std::uint64_t>(slot(2), 0); size > 0) {
      buffers.emplace_back(file.data() + buffer->GetField<std::uint64_t>(slot(1), 0), size);
    }
  }
  return buffers;
}

Bytes file_of(const Graph& graph, const std::string& target, const WriteOptions& options = {}) {
  MemorySink sink;
  const Written written = target_called(target).write({{"serving_default", &graph}}, sink, options);
  CHECK(written.bytes == sink.bytes().length());
  CHECK(written.weights_are_external == (written.bytes >= options.largest_flatbuffer));
  return sink.bytes();
}

TEST_CASE("Weights are stored once, in their final order and aligned, inside the FlatBuffer or behind it") {
  const Tensor weight = Random(0).tensor(DType::Float32, {5, 7});
  Example g;
  g.output(g.make<Linear>({g.input({2, 5}), g.constant(LazyTensor(weight).permuted({1, 0}))}));
  g.output(g.make<Linear>({g.input({3, 5}), g.constant(weight.permuted({1, 0}))}));
  for (const WriteOptions& options : {WriteOptions{}, WriteOptions{.largest_flatbuffer = 100}}) {
    const Bytes file = file_of(g.graph(), "tflite", options);
    const List<ByteSpan> buffers = buffers_of(file);
    const bool lie_behind = options.largest_flatbuffer == 100;
    REQUIRE(buffers.size() == (lie_behind ? 3 : 2));  // metadata names the oldest runtime, and says if they lie behind
    const std::string_view content(reinterpret_cast<const char*>(file.data()), file.size());
    CHECK((content.find("buffer_location") != std::string_view::npos) == lie_behind);
    CHECK((buffers[0].data() - file.data()) % 16 == 0);
    CHECK((Bytes(buffers[0].begin(), buffers[0].end()) == to_bytes(weight.permuted({1, 0}))));
  }
}

TEST_CASE("Each format has its identifier, and the same graph gives the same bytes") {
  const Example g(testing::random_graph(3));
  for (const auto& [name, identifier] : {std::pair{"tflite", "TFL3"}, {"circle", "CIR0"}, {"tosa", "TOSA"}}) {
    const Bytes file = file_of(g.lower({target_called(name)}).graph(), name);
    CHECK(flatbuffers::BufferHasIdentifier(file.data(), identifier));
    CHECK((file == file_of(g.lower({target_called(name)}).graph(), name)));
  }
}

TEST_CASE("Two threads write what one does, and progress ends at the total") {
  Example g;
  const Value x = g.input({1});
  for (Int i = 0; i < 3; ++i)
    g.output(add(g, x, g.constant(LazyTensor(Random(0).tensor(DType::Float32, {512})).expanded({1024 + i, 512}))));
  Ints reported;
  const Progress progress = [&](Int done, Int total) { reported = {done, total}; };
  CHECK((file_of(g.graph(), "tflite", {.threads = 2, .progress = progress}) ==
         file_of(g.graph(), "tflite", {.threads = 1})));
  CHECK(reported == Ints::filled(2, Int{3} * 1025 * 512 * 4));
}

TEST_CASE("A serializer lowers nothing, and a failure leaves an earlier file as it was") {
  Example g;
  g.output(g.make<MaxPool1d>({g.make<Expm1>({g.input({2, 4})}), {2}}));
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("lowering-test-" + std::to_string(std::random_device{}()));
  const auto write = [&](const Graph& graph) {
    FileSink sink(path);
    return target_called("tflite").write({{"serving_default", &graph}}, sink, {}).bytes;
  };
  CHECK_THROWS_WITH(write(g.graph()), says("has no Expm1") && says("has no MaxPool1d"));
  CHECK_FALSE(std::filesystem::exists(path));

  const Int size = write(g.lower({target_called("tflite")}).graph());
  CHECK_THROWS_AS(write(g.graph()), Error);
  CHECK(static_cast<Int>(std::filesystem::file_size(path)) == size);
  std::filesystem::remove(path);
}

TEST_CASE("Small and large blobs reach their places, in whatever order those are") {
  Random random(0);
  Blobs blobs;
  for (Int i = 0; i < 300; ++i) blobs.add(random.tensor(DType::Int8, {i % 50 == 7 ? 70'000 : random.between(8, 3000)}));
  Ints offsets = Ints::of_length(blobs.all().length());
  Bytes wanted = Bytes::filled(8, std::byte{1});
  for (const Int index : random.permutation(offsets.length())) {
    wanted.extend_to(wanted.length() + (index % 60 == 0 ? 20'000 : random.between(0, 9)));
    offsets[index] = wanted.length();
    wanted.append(to_bytes(blobs.all()[index].load()));
  }
  MemorySink sink;
  detail::stream_file({wanted.first(8), offsets, wanted.length()}, false, blobs, sink, {});
  CHECK((sink.bytes() == wanted));
}

TEST_CASE("A file has its size, and zeros where nothing was written, whatever size was expected") {
  const detail::TemporaryFolder folder;
  for (const Int size : {100, 6 << 20}) {
    FileSink sink(folder.path() / "model");
    sink.expect(5 << 20);
    sink.open(size);
    sink.write(size - 1, Bytes{std::byte{7}});
    sink.close();
    const detail::FileStorage written(folder.path() / "model");
    REQUIRE(written.size() == size);
    CHECK((written.read(0, size) == Bytes::of_length(size).with(size - 1, std::byte{7})));
  }
}

TEST_CASE("A file never takes the place of an archive, under whatever name") {
  const detail::TemporaryFolder folder;
  const std::filesystem::path archive = folder.path() / "model.tflite";
  std::filesystem::copy_file(LOWERING_SAMPLES "/cnn.pt2", archive);
  CHECK_THROWS_WITH(FileSink(archive), says("would replace a .pt2"));
}

}  // namespace
}  // namespace lowering
