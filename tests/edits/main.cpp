// Tests the static check: it must report every edit of a stock pipeline that changes a file of the corpus.
//
//   lowering_edits FORMAT [--all]
//
// The check is a constant expression, so it can be called on an edited pipeline without compiling that.
#include <fstream>
#include <iostream>
#include <lowering/backends/circle.hpp>
#include <lowering/backends/tosa.hpp>
#include <lowering/compiled.hpp>
#include <lowering/convert/read_graph.hpp>
#include <lowering/testing/outcome.hpp>
#include <lowering/testing/random_graph.hpp>
#include <range/v3/algorithm/count_if.hpp>
#include <sstream>

#include "trial.hpp"

namespace lowering::edits {
namespace {

enum class Report : std::uint8_t { Nothing, Warning, Error };

template <class Backend>
Report report_on(detail::Contracts passes) {
  const detail::Acceptance& backend = detail::acceptance_of<Backend>;
  const Contract& target = contract_of<detail::Requirements<Backend>>;
  if (detail::first_error(detail::items_of<SourceOps>, passes, backend.accepts, backend.rejects, target))
    return Report::Error;
  return detail::first_warning(detail::items_of<SourceOps>, passes, backend.rejects, target) ? Report::Warning
                                                                                             : Report::Nothing;
}

/// Adds a program once for each of the words float, weights, dynamic, calibrated and masked in `ways`.
void add_program(List<Program>& corpus, const std::string& name, Graph graph, const std::string& ways) {
  const Tensors inputs = random_inputs(graph, 1, 1);
  const Program plain{name, std::make_shared<const Graph>(std::move(graph)), inputs};
  List<NamedTensor> arrays;
  for (const Tensor& input : inputs) arrays.push_back({"", input.reshaped(Ints{1} + input.shape())});
  const std::map<std::string, LoweringOptions> options{
      {"float", {}},
      {"weights", {.weights = DType::Int8}},
      {"dynamic", {.dynamic = DType::Int8}},
      {"masked", {.mask_value = -120}},
      {"calibrated", {.activations = DType::Int8, .samples = Samples(arrays), .min_sqnr = std::nullopt}}};
  std::istringstream words(ways);
  for (std::string way; words >> way;)
    corpus.push_back({detail::text({name, ", ", way}), plain.graph, inputs, options.at(way)});
}

/// corpus.txt holds graphs as text, each under a line "== NAME: WAYS".
List<Program> whole_corpus() {
  List<Program> corpus;
  std::ifstream file(LOWERING_SAMPLES "/../tests/edits/corpus.txt");
  List<std::pair<std::string, std::string>> texts;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("== ")) texts.emplace_back(line.substr(3), "");
    if (!line.starts_with("== ") && !texts.empty()) texts.back().second += line + "\n";
  }
  for (const auto& [heading, text] : texts) {
    const std::size_t colon = heading.find(':');
    try {
      add_program(corpus, heading.substr(0, colon), testing::parse_with_seeded_weights(text),
                  heading.substr(colon + 1));
    } catch (const Error& error) {
      fail({heading, ": ", error.what()});
    }
  }
  for (std::uint64_t seed = 0; seed < 12; ++seed)
    add_program(corpus, detail::text({"random graph ", seed}), testing::random_graph(seed, 6), "float");
  const List<std::pair<std::string, std::string>> samples{{"cond", "float"},
                                                          {"while_loop", "float"},
                                                          {"dynamic", "float"},
                                                          {"streaming", "float"},
                                                          {"quantized_cnn", "float"},
                                                          {"cnn_core", "float"},
                                                          {"cnn", "float weights calibrated"},
                                                          {"decode", "float"},
                                                          {"transformer", "float masked"}};
  for (const auto& [name, ways] : samples)
    add_program(corpus, name, read_graph(LOWERING_SAMPLES "/" + name + ".pt2", compiled::registry()), ways);
  return corpus;
}

struct Verdict {
  Report report;
  Effect effect = Effect::None;
  std::string program = {};

  /// An error covers any effect, and a warning all but wrong values.
  bool is_missed() const { return static_cast<int>(effect) > static_cast<int>(report); }
};

List<Verdict> reports_on(const Edits& edits, const Target& target) {
  const auto report = target.name == "tosa"     ? &report_on<Tosa>
                      : target.name == "circle" ? &report_on<Circle>
                                                : &report_on<TfLite>;
  detail::Steps steps;
  for (const Recipe& recipe : edits.recipes()) steps.push_back(recipe.made_from(target.lowering({}).steps()));
  List<Verdict> verdicts;
  for (const Edit& edit : edits.all()) {
    List<const Contract*> contracts;
    for (const Int step : edit.steps) contracts.push_back(steps[step].contract);
    verdicts.push_back({report(contracts)});
  }
  return verdicts;
}

bool test(const Target& target, bool lists_all) {
  const Edits edits(target.lowering({}).steps());
  List<Verdict> verdicts = reports_on(edits, target);
  const List<Program> corpus = whole_corpus();
  for (const Program& program : corpus) {
    Trial trial(program, target, edits);
    for (Int i = 0; i < verdicts.length(); ++i) {
      Verdict& verdict = verdicts[i];
      if (verdict.effect == Effect::Wrong || (verdict.effect != Effect::None && verdict.report == Report::Error))
        continue;
      const Effect effect = trial.effect_of(edits.all()[i]);
      if (effect > verdict.effect) verdict = {verdict.report, effect, program.name};
    }
  }

  constexpr std::array effects{"changes nothing", "changes a file", "gives wrong values"},
      reports{"nothing", "a warning", "an error"};
  for (Int i = 0; i < verdicts.length(); ++i) {
    if (!lists_all && !verdicts[i].is_missed()) continue;
    std::cout << edits.all()[i].description << ": " << effects.at(static_cast<std::size_t>(verdicts[i].effect)) << " ["
              << verdicts[i].program << "]; the check reports "
              << reports.at(static_cast<std::size_t>(verdicts[i].report)) << '\n';
  }
  const auto matter = ranges::count_if(verdicts, [](const Verdict& each) { return each.effect != Effect::None; });
  const auto missed = ranges::count_if(verdicts, [](const Verdict& each) { return each.is_missed(); });
  const auto idle = ranges::count_if(
      verdicts, [](const Verdict& each) { return each.effect == Effect::None && each.report != Report::Nothing; });
  std::cout << target.name << ": " << verdicts.size() << " edits on " << corpus.size() << " programs. " << matter
            << " matter, and the check reports " << matter - missed << " of those as it should. It also reports "
            << idle << " that change nothing here.\n";
  return matter > 0 && missed == 0;
}

}  // namespace
}  // namespace lowering::edits

int main(int argc, char** argv) try {
  const lowering::List<lowering::Target> formats = lowering::compiled::targets().first(3);
  const lowering::Target* target = argc > 1 ? lowering::find_target(formats, argv[1], {}) : nullptr;
  lowering::require(target != nullptr, {"usage: lowering_edits tflite|circle|tosa [--all]"});
  return lowering::edits::test(*target, argc > 2) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
