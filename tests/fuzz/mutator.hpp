// Changes a JSON document in ways that keep it JSON, and often keep it a program.
#pragma once

#include <rapidjson/document.h>

#include <lowering/eval/compare.hpp>
#include <lowering/pt2/archive/json.hpp>
#include <string>

namespace lowering::fuzz {

class Mutator {
 public:
  Mutator(rapidjson::Document& document, const List<std::string>& operators, unsigned seed)
      : document_(&document), operators_(&operators), random_(seed) {
    collect(document, "", 0);
  }

  void change_one_thing() {
    const Place place = any_of(random_.between(0, 1) == 0 && !arguments_.empty() ? arguments_ : places_);
    rapidjson::Value& value = *place.value;
    if (value.IsInt64()) return change_integer(value);
    if (value.IsNumber()) return void(value.SetDouble(any_of(Reals{0, -1, 0.5, 1e-30, 1e9, 1e300, -1e300})));
    if (value.IsBool()) return void(value.SetBool(!value.GetBool()));
    if (place.key == "target" && value.IsString()) return change_operator(value);
    if (value.IsArray() && !value.Empty()) return change_length(value);
    replace_with_its_like(place);
  }

 private:
  struct Place {
    rapidjson::Value* value;
    std::string_view key;
  };

  template <class Item>
  Item any_of(const List<Item>& items) {
    return items[random_.between(0, items.length() - 1)];
  }

  void collect(rapidjson::Value& value, std::string_view key, Int depth, bool in_argument = false) {
    constexpr Int deepest = 40;
    places_.push_back({&value, key});
    if (in_argument) arguments_.push_back(places_.back());
    if (value.IsArray() && depth < deepest) {
      for (rapidjson::Value& item : value.GetArray()) collect(item, key, depth + 1, in_argument);
    } else if (value.IsObject() && depth < deepest) {
      for (auto& member : value.GetObject()) {
        const std::string_view name = member.name.GetString();
        collect(member.value, name, depth + 1, name == "options" || name == "arg" || (in_argument && name != "graph"));
      }
    }
  }

  /// A size that changes everywhere at once often leaves the shapes consistent, and so reaches the passes.
  void change_integer(rapidjson::Value& value) {
    const Int old = value.GetInt64();
    const Ints extremes{INT64_MIN, -(Int{1} << 31), 255, 4096, 65536, 1 << 24, Int{1} << 31, Int{1} << 40, INT64_MAX};
    const Int number = random_.between(0, 2) == 0 ? any_of(extremes) : random_.between(-3, 9);
    value.SetInt64(number);
    if (random_.between(0, 1) == 0) return;
    for (const Place& place : places_) {
      if (place.key.starts_with("as_int") && place.value->IsInt64() && place.value->GetInt64() == old)
        place.value->SetInt64(number);
    }
  }

  void change_operator(rapidjson::Value& value) {
    const std::string name = any_of(*operators_);
    const bool has_overload = std::count(name.begin(), name.end(), '.') > 1;
    const std::string in_place = random_.between(0, 7) == 0 ? "_" : "";
    value.SetString(("torch.ops." + name + (has_overload ? "" : in_place + ".default")).c_str(),
                    document_->GetAllocator());
  }

  void change_length(rapidjson::Value& list) {
    auto* const item = list.Begin() + random_.between(0, list.Size() - 1);
    if (random_.between(0, 1) == 0) return void(list.Erase(item));
    list.PushBack(rapidjson::Value(*item, document_->GetAllocator()), document_->GetAllocator());
  }

  void replace_with_its_like(const Place& place) {
    List<Place> alike = places_;
    alike.erase_if([&](const Place& other) { return other.key != place.key; });
    *place.value = rapidjson::Value(*any_of(alike).value, document_->GetAllocator());
  }

  rapidjson::Document* document_;
  const List<std::string>* operators_;
  Random random_;
  List<Place> places_, arguments_;
};

}  // namespace lowering::fuzz
