// Every way to take one pass out of a stock pipeline, or to put it elsewhere.
#pragma once

#include <lowering/pipeline/by_name.hpp>
#include <map>
#include <range/v3/algorithm/any_of.hpp>
#include <set>

namespace lowering::edits {

/// How to make a step from a stock pipeline, whatever its options.
struct Recipe {
  Int position;
  Int only_member = -1;           ///< of a group, to run alone
  std::string_view without = {};  ///< a member of a group, to leave out

  auto operator<=>(const Recipe&) const = default;

  detail::Step made_from(const detail::Steps& stock) const {
    if (only_member >= 0) return stock[position].members[only_member];
    if (without.empty()) return stock[position];
    detail::Steps members = stock[position].members;
    members.erase_if([&](const detail::Step& member) { return member.contract->name == without; });
    return detail::grouped(members);
  }
};

struct Edit {
  std::string description;
  Ints steps;  ///< positions in Edits::recipes()
  bool deletes = false;
};

class Edits {
 public:
  /// Passes with a name in `moved_elsewhere` are only deleted, since another target tries their moves.
  Edits(const detail::Steps& stock, const std::set<std::string_view>& moved_elsewhere)
      : stock_(stock), moved_elsewhere_(moved_elsewhere) {
    for (Int position = 0; position < stock.length(); ++position) unedited_.push_back(number_of({position}));
    seen_.insert(unedited_);
    std::set<std::string_view> names;
    for (Int position = 0; position < stock.length(); ++position) {
      const detail::Step& step = stock[position];
      if (step.contract->starts_stage) continue;
      add_all(label_at(position), unedited_.dropping(position), {position});
      if (step.members.empty() && names.insert(step.contract->name).second)
        add_every_run(step.contract->name, {position});
      for (Int i = 0; i < step.members.length(); ++i) {
        if (names.insert(step.members[i].contract->name).second)
          add_every_run(step.members[i].contract->name, {position, i});
      }
    }
  }

  const List<Recipe>& recipes() const { return recipes_; }
  const Ints& unedited() const { return unedited_; }
  const List<Edit>& all() const { return edits_; }

 private:
  Int number_of(const Recipe& recipe) {
    if (!recipes_.contains(recipe)) recipes_.push_back(recipe);
    return recipes_.index_of(recipe);
  }

  std::string label_at(Int position) const {
    const detail::Step& step = stock_[position];
    return detail::text({"step ", position, " (", step.members.empty() ? step.contract->name : "a group", ")"});
  }

  /// As without<Pass>() does it, followed by nothing or by one insertion.
  void add_every_run(std::string_view name, const Recipe& alone) {
    Ints others;
    for (Int position = 0; position < stock_.length(); ++position) {
      const auto is_it = [&](const detail::Step& step) { return step.contract->name == name; };
      if (!is_it(stock_[position]))
        others.push_back(number_of({position, -1, ranges::any_of(stock_[position].members, is_it) ? name : ""}));
    }
    add_all(std::string(name), others, alone);
  }

  void add_all(const std::string& what, const Ints& others, const Recipe& taken) {
    add(what + " deleted", others, true);
    if (moved_elsewhere_.contains(taken.made_from(stock_).contract->name)) return;
    for (Int place = 0; place < others.length(); ++place)
      add(what + " before " + label_at(recipes_[others[place]].position), others.inserting(place, number_of(taken)));
  }

  void add(const std::string& description, const Ints& steps, bool deletes = false) {
    if (seen_.insert(steps).second) edits_.push_back({description, steps, deletes});
  }

  detail::Steps stock_;
  std::set<std::string_view> moved_elsewhere_;
  List<Recipe> recipes_;
  Ints unedited_;
  std::set<Ints> seen_;
  List<Edit> edits_;
};

}  // namespace lowering::edits
