// error: UnsupportedField<ChangeTheFieldOfType<char>, InTheStruct<TagArgs>
#include <lowering/ir/builder.hpp>

namespace unsupported_field {
using namespace lowering;

struct TagArgs {
  Value self;
#ifdef MISTAKE
  char letter;
#else
  int letter;
#endif
};

struct Tag {
  using Args = TagArgs;
  static Type infer(const Args& args) { return args.self.type(); }
};

Value tagged(Builder<Tag> b, Value x) { return b.make<Tag>({x, 'a'}); }

}  // namespace unsupported_field
