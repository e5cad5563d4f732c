// Recognises the files that people mistake for a .pt2, to tell them what they have and what to do.
#pragma once

#include <algorithm>
#include <string>

#include "zip.hpp"

namespace lowering::detail {

[[noreturn]] inline void fail_as_foreign(const std::string& what) {
  throw Error("this is " + what +
              ", not a .pt2 archive. To make one from a torch.nn.Module:\n"
              "    program = torch.export.export(model.eval(), example_inputs)\n"
              "    torch.export.save(program, \"model.pt2\")");
}

/// Throws unless the file starts as a zip does.
inline void require_zip(const Storage& file) {
  const Bytes bytes = file.read(0, std::min<Int>(file.size(), 64));
  const std::string start = ByteCursor(bytes, "the file").string(bytes.length());
  const auto has_at = [&](std::size_t offset, std::string_view mark) {
    return start.size() >= offset && start.substr(offset).starts_with(mark);
  };
  if (has_at(0, "PK")) return;
  if (start.empty()) fail_as_foreign("an empty file");
  if (has_at(0, "version https://git-lfs")) fail_as_foreign("a Git LFS pointer (`git lfs pull` fetches the real file)");
  if (has_at(8, "{\"")) fail_as_foreign("a safetensors file, which holds weights but no program");
  if (has_at(4, "ET")) fail_as_foreign("an ExecuTorch .pte file");
  if (has_at(4, "TFL3") || has_at(4, "CIR0") || has_at(4, "TOSA")) fail_as_foreign("a model that is already converted");
  if (has_at(0, "GGUF")) fail_as_foreign("a GGUF file");
  if (has_at(0, "\x80")) fail_as_foreign("a pickle or an old torch.save checkpoint");
  if (has_at(0, "\x08") && (has_at(2, "\x12") || has_at(2, ":"))) fail_as_foreign("an ONNX model");
  if (has_at(0, "<")) fail_as_foreign("a web page, perhaps from a failed download");
  fail_as_foreign("a file of an unknown kind");
}

/// Throws an Error that says what this zip holds in place of an exported program.
[[noreturn]] inline void fail_as_foreign(const Zip& zip) {
  const auto has = [&](std::string_view part) {
    return std::any_of(zip.names().begin(), zip.names().end(),
                       [&](const std::string& name) { return name.find(part) != std::string::npos; });
  };
  if (has("/constants.pkl")) fail_as_foreign("a TorchScript archive");
  if (has("/data.pkl")) fail_as_foreign("a torch.save checkpoint, which holds weights but no program");
  if (has("/aotinductor/")) fail_as_foreign("an AOTInductor package, which holds compiled code");
  fail_as_foreign("a zip file with no exported program in it");
}

}  // namespace lowering::detail
