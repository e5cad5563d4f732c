// One source serves two builds. By default all code is inline. The CMake target lowering::compiled defines
// LOWERING_COMPILED, and then the units in src/ hold, once:
//
//   - the bodies in each NAME-inl.hpp, which NAME.hpp otherwise includes at its end;
//   - the templates for what the macros at the end of this file list. What is not listed still works, and is compiled
//     wherever it is used.
#pragma once

#ifdef LOWERING_COMPILED

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#define LOWERING_INLINE
#define LOWERING_DETAIL_EACH(macro, ...) BOOST_PP_SEQ_FOR_EACH(macro, _, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

#else

#define LOWERING_INLINE inline
#define LOWERING_DETAIL_EACH(macro, ...)

#endif

// The unit that is to hold a kind of template defines its macro as nothing.
#ifndef LOWERING_EXTERN_CORE
#define LOWERING_EXTERN_CORE extern
#endif
#ifndef LOWERING_EXTERN_BACKENDS
#define LOWERING_EXTERN_BACKENDS extern
#endif
#ifndef LOWERING_EXTERN_PASSES
#define LOWERING_EXTERN_PASSES extern
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define LOWERING_DETAIL_OP(unused, nothing, Op)                                                                      \
  LOWERING_EXTERN_CORE template Value detail::BuilderCore::add_node<Op>(Op::Args&, const SharedQuantization&) const; \
  LOWERING_EXTERN_CORE template detail::ReadableOp detail::readable_op<Op>();
#define LOWERING_DETAIL_LIST(unused, nothing, Item) LOWERING_EXTERN_CORE template class List<Item>;
#define LOWERING_DETAIL_PASS(unused, nothing, Pass)                          \
  LOWERING_EXTERN_PASSES template detail::Step detail::step_of(const Pass&); \
  LOWERING_EXTERN_PASSES template detail::Step detail::step_for<Pass>(const Setup&);
#define LOWERING_DETAIL_BACKEND(unused, nothing, Backend)                                     \
  LOWERING_EXTERN_BACKENDS template Lowering stock_lowering<Backend>(const LoweringOptions&); \
  LOWERING_EXTERN_BACKENDS template Written serialize<Backend>(const List<EntryPoint>&, Sink&, const WriteOptions&);
// NOLINTEND(bugprone-macro-parentheses)

/// Each takes up to 64 names, inside the namespace lowering.
#define LOWERING_OPS(...) LOWERING_DETAIL_EACH(LOWERING_DETAIL_OP, __VA_ARGS__)
#define LOWERING_LISTS(...) LOWERING_DETAIL_EACH(LOWERING_DETAIL_LIST, __VA_ARGS__)
#define LOWERING_PASSES(...) LOWERING_DETAIL_EACH(LOWERING_DETAIL_PASS, __VA_ARGS__)
#define LOWERING_BACKENDS(...) LOWERING_DETAIL_EACH(LOWERING_DETAIL_BACKEND, __VA_ARGS__)
