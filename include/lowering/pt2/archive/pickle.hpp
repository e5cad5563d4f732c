// Reads the tensors out of a torch.save file, as PyTorch 2.6 to 2.8 put them in an archive.
//
// A pickle is a program for a stack machine. This one knows the few instructions and names that a dictionary of tensors
// needs. It builds plain data, and never calls anything. Of a tensor subclass, as torchao has them, it takes the
// tensors inside; what the class does with them is in the program's graph.
#pragma once

#include <algorithm>
#include <deque>
#include <lowering/weights/lazy_tensor.hpp>
#include <string>

#include "zip.hpp"

namespace lowering::detail {

/// A tensor that views a stored array. A complex one gets a last axis of 2.
inline LazyTensor stored_tensor(SharedStorage storage, DType dtype, bool is_complex, const Ints& sizes, Ints strides,
                                Int offset) {
  if (!is_complex) return {std::move(storage), dtype, sizes, strides, offset};
  for (Int& stride : strides) stride = checked_mul(stride, 2);
  return {std::move(storage), dtype, sizes + Ints{2}, strides + Ints{1}, checked_mul(offset, 2)};
}

using NamedTensors = Dictionary<std::string, LazyTensor>;

class Unpickler {
 public:
  using OpenStorage = Callback<SharedStorage(const std::string& key)>;

  Unpickler(ByteSpan program, OpenStorage open) : cursor_(program, "a pickle"), open_(open) {}

  /// The tensors of the pickled dictionary, or the one pickled tensor under an empty name. Those inside a subclass are
  /// called NAME.ATTRIBUTE.
  NamedTensors read() {
    const Object& result = run();
    require(result.kind == Kind::Tensor || result.kind == Kind::Subclass || result.kind == Kind::Dictionary,
            {"the pickled weights are not a dictionary"});
    NamedTensors tensors;
    collect(result, "", tensors);
    for (Int i = 0; result.kind == Kind::Dictionary && i + 1 < result.items.length(); i += 2)
      collect(*result.items[i + 1], result.items[i]->text, tensors);
    return tensors;
  }

  /// The tensors in pickled tuples, lists, dictionaries and records, in the order in which PyTorch flattens those.
  List<LazyTensor> read_flattened() {
    takes_records_ = true;
    List<LazyTensor> tensors;
    List<const Object*> pending{&run()};
    for (Int visits = 0; !pending.empty(); ++visits) {
      require(visits + pending.length() < limits::nodes, {"a pickle is past the limit of ", limits::nodes, " objects"});
      const Object& object = *pending.back();
      pending.pop_back();
      if (object.kind == Kind::Tensor) tensors.push_back(*object.tensor);
      for (const Object* item : object.items.reversed()) pending.push_back(item);
    }
    return tensors;
  }

 private:
  enum class Kind : std::uint8_t { Other, Integer, Text, Name, Sequence, Dictionary, Storage, Tensor, Subclass };

  struct Object {
    Kind kind = Kind::Other;
    Int number = 0;
    std::string text = {};
    List<Object*> items = {};  // for a dictionary: key, value, key, value, ...
    std::shared_ptr<const LazyTensor> tensor = {};
  };

  /// The limits keep a pickle whose objects share their parts from taking long.
  static void collect(const Object& object, const std::string& name, NamedTensors& tensors, Int depth = 0) {
    constexpr Int deepest = 3, most_attributes = 16;
    if (object.kind == Kind::Tensor) tensors.insert(name, *object.tensor);
    if (object.kind != Kind::Subclass) return;
    require(depth < deepest && object.items.length() <= 2 * most_attributes, {"a tensor subclass has too many parts"});
    for (Int i = 0; i + 1 < object.items.length(); i += 2)
      collect(*object.items[i + 1], name + "." + object.items[i]->text, tensors, depth + 1);
  }

  const Object& run() {
    for (char code = next_code(); code != '.'; code = next_code()) step(code);
    return pop();
  }

  char next_code() { return static_cast<char>(cursor_.number(1)); }

  void step(char code) {
    switch (code) {
      case '\x80': cursor_.take(1); return;  // protocol
      case '\x95': cursor_.take(8); return;  // frame
      case '(': return marks_.push_back(stack_.length());
      case 'N':
      case '\x88':
      case '\x89': return push({});
      case 'G': cursor_.take(8); return push({});
      case 'K': return push({Kind::Integer, cursor_.number(1)});
      case 'M': return push({Kind::Integer, cursor_.number(2)});
      case 'J': return push({Kind::Integer, wrap_to(DType::Int32, cursor_.number(4))});
      case '\x8a': return push({Kind::Integer, long_integer()});
      case 'X': return push({Kind::Text, 0, cursor_.string(cursor_.number(4))});
      case '\x8c': return push({Kind::Text, 0, cursor_.string(cursor_.number(1))});
      case 'c': return push({Kind::Name, 0, dotted_name()});
      case '}': return push({Kind::Dictionary});
      case ']':
      case ')': return push({Kind::Sequence});
      case '\x85':
      case '\x86':
      case '\x87': return push({Kind::Sequence, 0, {}, pop_many(code - '\x84')});
      case 't': return push({Kind::Sequence, 0, {}, pop_to_mark()});
      case 'a': return extend(pop_many(1));
      case 's': return extend(pop_many(2));
      case 'e':
      case 'u': return extend(pop_to_mark());
      case 'q': return remember(cursor_.number(1));
      case 'r': return remember(cursor_.number(4));
      case '\x94': return remember(memo_.length());
      case 'h': return recall(cursor_.number(1));
      case 'j': return recall(cursor_.number(4));
      case 'b': return set_attributes(pop_many(1));
      case 'Q': return push({Kind::Storage, 0, {}, first_items(pop(), 3)});
      case '\x81':  // a new object
      case 'R': return build(pop_many(2));
      default:
        fail({"the pickled weights use instruction ", Int{static_cast<unsigned char>(code)},
              ", which plain tensors do not need"});
    }
  }

  Int long_integer() {
    const Int length = cursor_.number(1);
    require(length <= 8, {"a pickled integer is too large"});
    const Int spare = 64 - 8 * length;
    return length == 0 ? 0 : (cursor_.number(length) << spare) >> spare;
  }

  std::string dotted_name() {
    std::string name;
    for (int line = 0; line < 2; ++line) {
      for (char letter = next_code(); letter != '\n'; letter = next_code()) name += letter;
      if (line == 0) name += '.';
    }
    return name;
  }

  void push(Object object) {
    require(std::ssize(objects_) < limits::nodes, {"a pickle is past the limit of ", limits::nodes, " objects"});
    stack_.push_back(&objects_.emplace_back(std::move(object)));
  }

  List<Object*> pop_many(Int count) {
    require(count >= 0 && count <= stack_.length(), {"the pickled weights are damaged"});
    List<Object*> popped = stack_.last(count);
    stack_.truncate(stack_.length() - count);
    return popped;
  }

  Object& pop() { return *pop_many(1)[0]; }

  Object& top() {
    stack_.push_back(&pop());
    return *stack_.back();
  }

  List<Object*> pop_to_mark() {
    require(!marks_.empty(), {"the pickled weights are damaged"});
    const Int mark = marks_.back();
    marks_.pop_back();
    return pop_many(stack_.length() - mark);
  }

  void extend(const List<Object*>& items) {
    Object& container = top();
    require(container.kind == Kind::Sequence || container.kind == Kind::Dictionary,
            {"the pickled weights are damaged"});
    container.items.append(items);
  }

  /// Only those of a record matter. A state dict has its _metadata here.
  void set_attributes(const List<Object*>& attributes) {
    if (takes_records_ && top().kind == Kind::Sequence) extend(attributes);
  }

  void remember(Int slot) { memo_[slot] = &top(); }

  void recall(Int slot) {
    require(memo_.contains(slot), {"the pickled weights are damaged"});
    stack_.push_back(memo_[slot]);
  }

  static List<Object*> first_items(const Object& sequence, Int count) {
    require(sequence.kind == Kind::Sequence && sequence.items.length() >= count, {"a pickled tensor is malformed"});
    return sequence.items.first(count);
  }

  static Ints integers(const Object& sequence) {
    Ints numbers;
    for (const Object* item : first_items(sequence, std::min(sequence.items.length(), limits::rank)))
      numbers.push_back(item->number);
    return numbers;
  }

  static DType dtype_of_storage(const std::string& name) {
    constexpr std::array<std::pair<std::string_view, DType>, 10> classes{{{"Bool", DType::Bool},
                                                                          {"Byte", DType::UInt8},
                                                                          {"Char", DType::Int8},
                                                                          {"Short", DType::Int16},
                                                                          {"Int", DType::Int32},
                                                                          {"Long", DType::Int64},
                                                                          {"Half", DType::Float16},
                                                                          {"BFloat16", DType::BFloat16},
                                                                          {"Float", DType::Float32},
                                                                          {"Double", DType::Float64}}};
    for (const auto& [prefix, dtype] : classes) {
      if (name == text({"torch.", prefix, "Storage"})) return dtype;
    }
    fail({"weights stored as ", name, " are not supported"});
  }

  /// Builds the plain data that stands for a call of a Python name with arguments.
  void build(const List<Object*>& call) {
    const std::string& name = call[0]->text;
    if (name == "collections.OrderedDict") return push({Kind::Dictionary});
    if (name == "torch._utils._rebuild_parameter" || name == "torch._utils._rebuild_parameter_with_state") {
      return stack_.push_back(first_items(*call[1], 1)[0]);
    }
    if (name == "torch._tensor._rebuild_from_type_v2") return build_subclass(first_items(*call[1], 4));
    const bool is_setting = name.starts_with("torchao.") || name == "torch.device" || name == "torch.Size" ||
                            name == "torch.serialization._get_layout";
    if (is_setting) return push({});
    if (takes_records_ && !name.starts_with("torch._")) return push({Kind::Sequence, 0, {}, call[1]->items});
    require(name == "torch._utils._rebuild_tensor_v2",
            {"the pickled weights call ", name, ", but only plain tensors are read, and nothing is ever run"});
    const List<Object*> args = first_items(*call[1], 4);  // storage, offset, sizes, strides
    require(args[0]->kind == Kind::Storage, {"a pickled tensor has no storage"});
    const List<Object*>& storage = args[0]->items;  // "storage", class, key
    std::string kind = storage[1]->text;
    const bool is_complex = kind.starts_with("torch.Complex");
    if (is_complex) kind.erase(kind.find("Complex"), std::string_view("Complex").size());
    const LazyTensor tensor = stored_tensor(open_(storage[2]->text), dtype_of_storage(kind), is_complex,
                                            integers(*args[2]), integers(*args[3]), args[1]->number);
    push({Kind::Tensor, 0, {}, {}, std::make_shared<const LazyTensor>(tensor)});
  }

  /// From a function, a class, the function's arguments, and the attributes.
  void build_subclass(const List<Object*>& args) {
    require(args[0]->text == "torch._utils._rebuild_wrapper_subclass" && args[3]->kind == Kind::Dictionary,
            {"the pickled weights have a ", args[1]->text, ", which is neither a plain tensor nor a wrapper of some"});
    push({Kind::Subclass, 0, {}, args[3]->items});
  }

  ByteCursor cursor_;
  OpenStorage open_;
  std::deque<Object> objects_;
  List<Object*> stack_;
  Ints marks_;
  Dictionary<Int, Object*> memo_;
  bool takes_records_ = false;  // whether an object of any class, such as a named tuple, stands for its fields
};

/// A torch.save file is a zip of its own: <root>/data.pkl, and the storages under <root>/data/.
inline void unpickle_saved(Zip& archive, const std::string& entry, Callback<void(Unpickler&)> read) {
  Zip zip(archive.open(entry), &archive);
  const auto pickle = std::find_if(zip.names().begin(), zip.names().end(),
                                   [](const std::string& name) { return name.ends_with("/data.pkl"); });
  require(pickle != zip.names().end(), {"the saved weights have no data.pkl"});
  const std::string folder = pickle->substr(0, pickle->rfind('/')) + "/data/";
  const SharedStorage program = zip.open(*pickle, limits::pickle_bytes);
  const auto open = [&](const std::string& key) { return zip.open(folder + key); };
  const auto bytes = program->read(0, program->size());
  Unpickler unpickler(bytes, open);
  read(unpickler);
}

inline NamedTensors read_saved_tensors(Zip& archive, const std::string& entry) {
  NamedTensors tensors;
  unpickle_saved(archive, entry, [&](Unpickler& pickle) { tensors = pickle.read(); });
  return tensors;
}

}  // namespace lowering::detail
