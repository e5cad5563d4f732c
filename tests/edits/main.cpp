// Tests the static check on each target. It deletes each pass, moves it to every other place, and converts a corpus.
//
//   lowering_edits                    prints the totals, and each edit that gives wrong values without an error
//   lowering_edits TARGET.EXTENSION   also prints every edit of that target
//
// The check is a constant expression, so it can be called on an edited pipeline without compiling that.
#include <fstream>
#include <iostream>
#include <lowering/compiled.hpp>
#include <lowering/convert/read_graph.hpp>
#include <lowering/testing/outcome.hpp>
#include <lowering/testing/random_graph.hpp>
#include <sstream>

#include "trial.hpp"

namespace lowering::edits {
namespace {

enum class Report : std::uint8_t { Nothing, Warning, Error };

Report report_on(detail::Contracts passes, const Lowering& stock) {
  const detail::Acceptance& backend = stock.backend();
  Contract target = contract_of<Set<>>;
  target.needs = stock.needs();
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

/// So that an op which is newly imported cannot go untried.
void require_every_source_op(const List<Program>& corpus) {
  List<std::string_view> missing;
  for (const detail::Item& op : detail::items_of<SourceOps>) {
    const auto has_it = [&](const Program& program) { return testing::count(*program.graph, op) > 0; };
    if (!ranges::any_of(corpus, has_it)) missing.push_back(op.name);
  }
  require(missing.empty(), {"no program of the corpus has ", detail::join(missing)});
}

struct Verdict {
  Report report;
  Effect effect = Effect::None;
  std::string program = {};
};

List<Verdict> reports_on(const Edits& edits, const Lowering& stock) {
  detail::Steps steps;
  for (const Recipe& recipe : edits.recipes()) steps.push_back(recipe.made_from(stock.steps()));
  List<Verdict> verdicts;
  for (const Edit& edit : edits.all()) {
    List<const Contract*> contracts;
    for (const Int step : edit.steps) contracts.push_back(steps[step].contract);
    verdicts.push_back({report_on(contracts, stock)});
  }
  return verdicts;
}

/// An edit that is an error is tried only until it has some effect.
void try_on_corpus(const Edits& edits, const Target& target, List<Verdict>& verdicts) {
  const List<Program> corpus = whole_corpus();
  require_every_source_op(corpus);
  for (const Program& program : corpus) {
    Trial trial(program, target, edits);
    for (Int i = 0; trial.converts_unedited() && i < verdicts.length(); ++i) {
      Verdict& verdict = verdicts[i];
      if (verdict.effect == Effect::Wrong || (verdict.effect != Effect::None && verdict.report == Report::Error))
        continue;
      const Effect effect = trial.effect_of(edits.all()[i]);
      if (effect > verdict.effect) verdict = {verdict.report, effect, program.name};
    }
  }
}

struct Tally {
  Int wrong = 0, wrong_without_error = 0;
  Int telling_moves = 0, silent_moves = 0;  // moves that change a file, and those of them that go unreported
  Int reports = 0, false_alarms = 0;        // the latter change nothing in the corpus

  void add(const Edit& edit, const Verdict& verdict) {
    const bool is_reported = verdict.report != Report::Nothing;
    if (verdict.effect == Effect::Wrong) ++wrong;
    if (verdict.effect == Effect::Wrong && verdict.report != Report::Error) ++wrong_without_error;
    if (verdict.effect == Effect::Differs && !edit.deletes) ++telling_moves;
    if (verdict.effect == Effect::Differs && !edit.deletes && !is_reported) ++silent_moves;
    if (is_reported) ++reports;
    if (is_reported && verdict.effect == Effect::None) ++false_alarms;
  }

  bool passes() const {
    constexpr double most_silent = 0.05, most_false = 0.5;
    return reports > 0 && wrong_without_error == 0 &&
           static_cast<double>(silent_moves) <= most_silent * static_cast<double>(telling_moves) &&
           static_cast<double>(false_alarms) <= most_false * static_cast<double>(reports);
  }
};

void print(const Edit& edit, const Verdict& verdict) {
  constexpr std::array effects{"changes nothing", "changes a file", "gives wrong values"};
  constexpr std::array reports{"nothing", "a warning", "an error"};
  std::cout << edit.description << ": " << effects.at(static_cast<std::size_t>(verdict.effect)) << " ["
            << verdict.program << "]; the check reports " << reports.at(static_cast<std::size_t>(verdict.report))
            << '\n';
}

/// The names of the passes that earlier targets have.
std::set<std::string_view> passes_before(const Target& target) {
  std::set<std::string_view> names;
  for (const Target& earlier : compiled::targets()) {
    if (earlier.name == target.name && earlier.extension == target.extension) break;
    const Lowering stock = earlier.lowering({});
    for (const detail::Step& step : stock.steps()) {
      names.insert(step.contract->name);
      for (const detail::Step& member : step.members) names.insert(member.contract->name);
    }
  }
  return names;
}

void test(const Target& target, bool lists_all, Tally& tally) {
  const Lowering stock = target.lowering({});
  const Edits edits(stock.steps(), passes_before(target));
  List<Verdict> verdicts = reports_on(edits, stock);
  try_on_corpus(edits, target, verdicts);
  std::cout << target.name << target.extension << ": " << verdicts.size() << " edits\n";
  for (Int i = 0; i < verdicts.length(); ++i) {
    const Int missed = tally.wrong_without_error;
    tally.add(edits.all()[i], verdicts[i]);
    if (lists_all || tally.wrong_without_error > missed) print(edits.all()[i], verdicts[i]);
  }
}

bool test_every_target(const std::string& listed) {
  Tally tally;
  for (const Target& target : compiled::targets()) test(target, listed == target.name + target.extension, tally);
  std::cout << tally.wrong << " edits give wrong values, and " << tally.wrong_without_error
            << " of those are no error. " << tally.telling_moves << " moves change a file, and " << tally.silent_moves
            << " of those go unreported. " << tally.false_alarms << " of " << tally.reports
            << " reports are of edits that change nothing in the corpus.\n";
  return tally.passes();
}

}  // namespace
}  // namespace lowering::edits

int main(int argc, char** argv) try {
  return lowering::edits::test_every_target(argc > 1 ? argv[1] : "") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
