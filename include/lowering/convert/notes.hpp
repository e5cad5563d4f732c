// Notes for people: few, and with what needs action first.
//
// A note may begin with a topic and a colon. "warning" comes first, "remark" needs no action, and notes with any other
// topic, such as "left in float", form a group.
#pragma once

#include <lowering/support/dictionary.hpp>
#include <lowering/support/text.hpp>

namespace lowering {

namespace detail {

/// Empty for a note that has none.
inline std::string topic_of(const std::string& note) {
  constexpr std::size_t longest = 32;
  const std::size_t colon = note.find(": ");
  return colon <= longest ? note.substr(0, colon) : "";
}

}  // namespace detail

/// Warnings, then single notes, then each group, and last the remarks.
inline List<std::string> in_order_of_need(const List<std::string>& notes) {
  detail::Dictionary<std::string, List<std::string>> by_topic;
  for (const char* first : {"warning", ""}) by_topic.insert(first, {});
  for (const std::string& note : notes) by_topic[detail::topic_of(note)].push_back(note);
  List<std::string> ordered;
  for (const auto& [topic, group] : by_topic) {
    if (topic != "remark") ordered.append(group);
  }
  return ordered + by_topic["remark"];
}

/// In that order, but with one line for each group, and no remark.
inline List<std::string> in_brief(const List<std::string>& notes) {
  detail::Dictionary<std::string, Int> counts;
  for (const std::string& note : notes) ++counts[detail::topic_of(note)];
  List<std::string> brief;
  for (const std::string& note : in_order_of_need(notes)) {
    const std::string topic = detail::topic_of(note);
    const Int count = topic.empty() || topic == "warning" ? 1 : std::exchange(counts[topic], 0);
    if (topic == "remark" || count == 0) continue;
    brief.push_back(count == 1 ? note : detail::text({note, "; and ", count - 1, " more, which --verbose lists"}));
  }
  return brief;
}

}  // namespace lowering
