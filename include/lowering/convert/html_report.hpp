// A report as one page, which has no script and loads nothing.
#pragma once

#include "amounts.hpp"
#include "notes.hpp"
#include "report.hpp"

namespace lowering {

namespace detail::html {

inline constexpr const char* head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif }
body { max-width: 76em; margin: 1.5em auto; padding: 0 1em }
h1, h2, h3 { margin: 1em 0 .3em } p, ul { margin: .3em 0 } li, .name { overflow-wrap: anywhere }
.row { display: grid; grid-template-columns: 1fr 6em 11em 12em 10em 10em; gap: .8em; border-top: 1px solid #8883 }
.step { grid-template-columns: 7em 1fr 34em } .step meter { width: 26em }
.heading { font-weight: bold; border: 0 } .row:hover { background: #8882 }
.name { padding-left: calc(var(--depth) * 1.2em) } .name::before { display: inline-block; width: 1em; content: "" }
summary { cursor: pointer; list-style: none } summary > .name::before { content: "+" }
details[open] > summary > .name::before { content: "\2212" }
meter { width: 5em; margin-right: .5em }
</style>
)";

inline std::string escaped(const std::string& raw) {
  std::string safe;
  for (const char letter : printable(raw)) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\'';
    safe += is_markup ? text({"&#", Int{letter}, ";"}) : std::string(1, letter);
  }
  return safe;
}

inline std::string element(const char* tag, const std::string& words) {
  return text({"<", tag, ">", escaped(words), "</", tag, ">\n"});
}

inline std::string gauge(double amount, double whole, const std::string& words) {
  const Int thousandths = whole > 0 ? std::lround(1000 * std::min(amount / whole, 1.0)) : 0;
  return text({"<span><meter max=1000 value=", thousandths, "></meter>", words, "</span>"});
}

inline std::string list_of(const char* heading, const List<std::string>& items) {
  std::string html;
  for (const std::string& item : items) html += element("li", item);
  return items.empty() ? "" : element("h2", heading) + "<ul>" + html + "</ul>\n";
}

/// Each module with the sums of all that is inside it.
class ModuleTree {
 public:
  explicit ModuleTree(const List<ModuleCost>& costs) {
    constexpr Int deepest = 32;
    branches_.insert("", {});
    for (const ModuleCost& cost : costs) {
      std::string path;
      add(branches_[path].sum, cost);
      std::string_view rest = cost.module;
      for (Int depth = 1; !rest.empty(); ++depth) {
        const std::string name(depth < deepest ? split_off(rest, ".") : std::exchange(rest, {}));
        const std::string inner = text({path, ".", name});
        if (branches_.insert(inner, {{name}})) branches_[path].children.push_back(inner);
        add(branches_[inner].sum, cost);
        path = inner;
      }
    }
    branches_[""].sum.module = "the whole program";
  }

  std::string html() const {
    return "<div class='row heading'><span>Module</span><span>Operators</span><span>Work</span><span>Weights</span>"
           "<span>Dtypes</span><span>Rounding noise</span></div>\n" +
           html_of("", 0);
  }

 private:
  struct Branch {
    ModuleCost sum = {};
    List<std::string> children = {};
  };

  static void add(ModuleCost& sum, const ModuleCost& part) {
    sum.operators += part.operators;
    sum.work += part.work;
    sum.bytes += part.bytes;
    sum.rounding_loss = std::max(sum.rounding_loss, part.rounding_loss);
    for (const DType dtype : part.dtypes) {
      if (!sum.dtypes.contains(dtype)) sum.dtypes.push_back(dtype);
    }
  }

  std::string cells_of(const ModuleCost& sum, Int depth) const {
    const ModuleCost& whole = branches_.begin()->item.sum;
    const std::string loss = text({static_cast<double>(std::lround(sum.rounding_loss * 1000)) / 10, "%"});
    return text({"<span class=name style='--depth:", depth, "'>", escaped(sum.module), "</span><span>", sum.operators,
                 "</span>", gauge(sum.work, whole.work, work_text(sum.work)),
                 gauge(static_cast<double>(sum.bytes), static_cast<double>(whole.bytes), size_text(sum.bytes)),
                 "<span>", join(sum.dtypes), "</span>",
                 sum.rounding_loss > 0 ? gauge(sum.rounding_loss, whole.rounding_loss, loss) : ""});
  }

  /// A branch starts open if it has much of the work.
  std::string html_of(const std::string& path, Int depth) const {
    const auto& [sum, children] = *branches_.find(path);
    if (children.empty()) return "<div class=row>" + cells_of(sum, depth) + "</div>\n";
    const bool is_open = depth == 0 || 4 * sum.work > branches_.begin()->item.sum.work;
    std::string html =
        text({is_open ? "<details open>" : "<details>", "<summary class=row>", cells_of(sum, depth), "</summary>\n"});
    for (const std::string& child : children) html += html_of(child, depth + 1);
    return html + "</details>\n";
  }

  Dictionary<std::string, Branch> branches_;
};

/// A long program gets one row for each stretch of steps, which shows the step that needs most.
inline std::string memory_table(const List<MemoryUse>& steps) {
  constexpr Int most_rows = 24;
  if (steps.empty()) return "";
  const auto needs_less = [](const MemoryUse& a, const MemoryUse& b) { return a.bytes < b.bytes; };
  const Int peak = std::max_element(steps.begin(), steps.end(), needs_less)->bytes;
  std::string html =
      "<div class='row step heading'><span>Step</span><span>Operator</span><span>Tensors in memory</span></div>\n";
  const Int stretch = ceil_quotient(steps.length(), most_rows);
  for (Int first = 0; first < steps.length(); first += stretch) {
    const MemoryUse* most =
        std::max_element(steps.begin() + first, steps.begin() + std::min(first + stretch, steps.length()), needs_less);
    html +=
        text({"<div class='row step'><span>", most - steps.begin() + 1, " of ", steps.size(), "</span>",
              element("span", most->module.empty() ? most->op : most->op + " in " + most->module),
              gauge(static_cast<double>(most->bytes), static_cast<double>(peak), size_text(most->bytes)), "</div>\n"});
  }
  return html;
}

inline std::string section_of(const EntryReport& entry) {
  std::string html = element("h2", entry.name);
  for (const TensorReport& input : entry.inputs) html += element("p", text({"Input ", input.name, ": ", input.type}));
  for (const TensorReport& output : entry.outputs)
    html += element("p", text({"Output ", output.name, ": ", output.type}));
  if (entry.sqnr_db) html += element("p", text({"Accuracy: ", *entry.sqnr_db, " dB of signal to noise at the output"}));
  html += element("h3", "Modules");
  html += element("p",
                  "Work counts multiplications, or else elements. Rounding noise is the mean error of a module's "
                  "worst tensor, as a share of its mean size.");
  return html + ModuleTree(entry.modules).html() + element("h3", "Memory over time") + memory_table(entry.memory);
}

inline bool is_about_placement(const std::string& note) {
  const std::string topic = topic_of(note);
  return topic.starts_with("outside ") || topic.starts_with("left ") || topic.ends_with(" to the CPU");
}

}  // namespace detail::html

/// The page for the file called `title`. Its conversion must have had ConvertOptions::describes_modules.
inline std::string to_html(const Report& report, const std::string& title) {
  namespace html = detail::html;
  std::string page = html::head + html::element("title", title) + html::element("h1", title);
  const std::string chosen = report.chosen_options.empty() ? "" : ", with " + report.chosen_options;
  page += html::element("p", detail::text({detail::size_text(report.bytes), " for ", report.target, chosen}));
  List<std::string> notes, placements;
  for (const std::string& note : in_order_of_need(report.notes))
    (html::is_about_placement(note) ? placements : notes).push_back(note);
  page += html::list_of("Notes", notes);
  for (const EntryReport& entry : report.entries) page += html::section_of(entry);
  return page + html::list_of("What stays off the accelerator, and why", placements) + "</html>\n";
}

}  // namespace lowering
