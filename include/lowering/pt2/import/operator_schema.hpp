// Reads an operator's schema as PyTorch prints it: "mylib::swish(Tensor x, *, float beta=1.0) -> Tensor".
//
// An archive leaves out the arguments that a call left at their defaults, and only the schema has those.
#pragma once

#include <cmath>
#include <lowering/support/scanner.hpp>

namespace lowering::detail {

struct SchemaArgument {
  std::string name;
  std::string given_as =
      {};  ///< its default, as JSON that an archive would hold; empty if there is none that we can read
};

struct OperatorSchema {
  std::string name;  ///< with its overload
  List<SchemaArgument> arguments = {};
};

class SchemaReader {
 public:
  explicit SchemaReader(std::string_view schema) : in_(schema) {}

  OperatorSchema read() {
    OperatorSchema schema{std::string(in_.word("the operator's name", ":."))};
    if (schema.name.find('.') == std::string::npos) schema.name += ".default";
    in_.expect("(");
    while (!in_.takes(")")) {
      if (!in_.takes("*")) schema.arguments.push_back(argument());
      if (!in_.sees(")")) in_.expect(",");
    }
    in_.expect("->");
    return schema;
  }

 private:
  struct ArgumentType {
    std::string_view element;
    bool is_list = false;
    Int length = 0;  // of a list whose default may be one number for all of its places
  };

  SchemaArgument argument() {
    const ArgumentType type = argument_type();
    SchemaArgument argument{std::string(in_.word("the name of an argument"))};
    if (in_.takes("=")) argument.given_as = default_of(type);
    return argument;
  }

  ArgumentType argument_type() {
    ArgumentType type{in_.word("a type", ".")};
    while (in_.sees("(") || in_.sees("[") || in_.sees("?")) {
      if (in_.takes("(")) {
        in_.word("the name of an alias", "!|*-> ");
        in_.expect(")");
      } else if (in_.takes("[")) {
        type.is_list = true;
        if (!in_.sees("]")) type.length = in_.number<Int>();
        require(type.length >= 0 && type.length <= 1024, {"a list cannot have ", type.length, " places"});
        in_.expect("]");
      } else {
        in_.expect("?");
      }
    }
    return type;
  }

  static std::string tagged(std::string_view kind, const std::string& value) {
    return value.empty() ? "" : text({R"({"as_)", kind, R"(": )", value, "}"});
  }

  std::string default_of(const ArgumentType& type) {
    if (in_.takes("None")) return tagged("none", "true");
    const std::string_view kind = kind_of(type.element);
    if (!type.is_list) {
      const bool is_whole = in_.length_of<Int>() > 0;
      if (kind != "number") return tagged(kind, literal(kind));
      if (in_.sees("True") || in_.sees("False")) return tagged("bool", literal("bool"));
      return is_whole ? tagged("int", literal("int")) : tagged("float", literal("float"));
    }
    List<std::string> items;
    if (!in_.takes("[")) {
      items = List<std::string>::filled(std::max<Int>(type.length, 1), literal(kind));
    } else {
      while (!in_.takes("]")) {
        items.push_back(literal(kind));
        if (!in_.sees("]")) in_.expect(",");
      }
    }
    return items.contains("") ? "" : tagged(text({kind, "s"}), text({"[", join(items), "]"}));
  }

  static std::string_view kind_of(std::string_view type) {
    if (type == "int" || type == "SymInt") return "int";
    if (type == "str") return "string";
    if (type == "Scalar") return "number";
    return type == "ScalarType" ? "scalar_type" : type;
  }

  /// As JSON. Empty for what only PyTorch could resolve, such as the name of a memory format.
  std::string literal(std::string_view kind) {
    if (in_.sees("\"") || in_.sees("'")) {
      const std::string words = quoted();
      return kind == "string" ? words : "";
    }
    const std::string word(in_.word("a default", ".+-"));
    if (kind == "bool" && (word == "True" || word == "False")) return word == "True" ? "true" : "false";
    if (kind == "scalar_type") return dtype_code(word);
    Scanner number(word);
    if (kind == "int") return number.length_of<Int>() == word.size() ? word : "";
    if (kind != "float" || number.length_of<double>() != word.size()) return "";
    const auto real = number.number<double>();
    if (std::isfinite(real)) return spell(real);
    if (std::isnan(real)) return R"("NaN")";
    return real > 0 ? R"("Infinity")" : R"("-Infinity")";
  }

  /// Empty for a string with an escape, which Python and JSON read differently.
  std::string quoted() {
    const std::string_view quote = in_.sees("'") ? "'" : "\"";
    const std::string_view words = in_.between(quote);
    return words.find_first_of("\\\"\n\t") == std::string_view::npos ? text({"\"", words, "\""}) : "";
  }

  /// A schema has a dtype by its name, or by its number in c10, which is not the archive's.
  static std::string dtype_code(std::string_view word) {
    struct Names {
      int in_archive;
      std::array<std::string_view, 3> in_schema;
    };
    constexpr auto dtypes = std::to_array<Names>({{1, {"0", "uint8"}},
                                                  {2, {"1", "int8"}},
                                                  {3, {"2", "int16", "short"}},
                                                  {4, {"3", "int32", "int"}},
                                                  {5, {"4", "int64", "long"}},
                                                  {6, {"5", "float16", "half"}},
                                                  {7, {"6", "float32", "float"}},
                                                  {8, {"7", "float64", "double"}},
                                                  {12, {"11", "bool"}},
                                                  {13, {"15", "bfloat16"}}});
    if (word.starts_with("torch.")) word.remove_prefix(6);
    for (const auto& [code, names] : dtypes) {
      if (std::find(names.begin(), names.end(), word) != names.end()) return spell(code);
    }
    return "";
  }

  Scanner in_;
};

inline OperatorSchema read_operator_schema(std::string_view schema) {
  try {
    return SchemaReader(schema).read();
  } catch (const Error& error) {
    throw Error(text({"the schema '", schema, "' cannot be read: ", error.what()}));
  }
}

}  // namespace lowering::detail
