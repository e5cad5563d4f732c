#pragma once

#include <lowering/support/erased.hpp>

#include "contract.hpp"

namespace lowering::detail {

/// What contract_of<Group<...>> says, made at run time, so that a program need not hold each list once more for every
/// group.
class GroupContract {
 public:
  explicit GroupContract(List<const Contract*> members)
      : members_(std::move(members)),
        contract_{.name = "Group",
                  .parts = joined(&Contract::parts),
                  .matches = joined(&Contract::matches),
                  .removes = joined(&Contract::removes),
                  .emits = joined(&Contract::emits),
                  .needs_absent = joined(&Contract::needs_absent),
                  .never_adds = {},
                  .undone_by = joined(&Contract::undone_by),
                  .needs = joined(&Contract::needs),
                  .prefers = joined(&Contract::prefers),
                  .establishes = joined(&Contract::establishes),
                  .clears = joined(&Contract::clears),
                  .members = members_} {}
  GroupContract(const GroupContract&) = delete;
  GroupContract& operator=(const GroupContract&) = delete;

  const Contract& contract() const { return contract_; }

 private:
  template <class Entry>
  Span<Entry> joined(Span<Entry> Contract::*list) {
    Int length = 0;
    for (const Contract* member : members_) length += std::ssize(member->*list);
    if (length == 0) return {};
    List<Entry> entries;
    entries.reserve(length);
    for (const Contract* member : members_) entries.append((member->*list).data(), std::ssize(member->*list));
    lists_.push_back(erase_type(std::move(entries)));
    return *static_cast<const List<Entry>*>(lists_.back().get());
  }

  List<const Contract*> members_;
  List<Erased> lists_;
  Contract contract_;
};

}  // namespace lowering::detail
