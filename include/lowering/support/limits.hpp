// Bounds on what an input may ask of us. Each is far above what real models need.
#pragma once

#include <cstdint>

namespace lowering::limits {

/// The highest rank of any tensor.
inline constexpr std::int64_t rank = 32;
/// The most nodes in one graph.
inline constexpr std::int64_t nodes = 4'000'000;
inline constexpr std::int64_t nesting = 256;              ///< of subgraphs and size expressions
inline constexpr std::int64_t json_nesting = 4096;        ///< of objects and lists
inline constexpr std::int64_t json_bytes = 512LL << 20;   ///< of one document in an archive
inline constexpr std::int64_t pickle_bytes = 64LL << 20;  ///< not counting the tensors' data
inline constexpr std::int64_t inflated_bytes = 1LL
                                               << 30;  ///< of all compressed entries, beyond what `inflation` allows
inline constexpr std::int64_t inflation = 8;           ///< times the size of the archive
inline constexpr std::int64_t computed_bytes = 512LL << 20;  ///< of all the constants that folding and decomposing make
inline constexpr std::int64_t size_text = 1 << 14;           ///< characters of one symbolic size
inline constexpr std::int64_t tensor_elements = 1LL << 40;   ///< of any tensor
inline constexpr std::int64_t memory_elements = 1LL << 28;   ///< of a tensor that has to be held in memory
inline constexpr std::int64_t table_elements = 1LL << 24;    ///< of an index table or mask that a decomposition makes
inline constexpr std::int64_t repeated_elements = 1LL
                                                  << 28;  ///< that all weights may have beyond what the archive stores
inline constexpr std::int64_t unrolled_steps = 4096;      ///< of a loop that a decomposition spells out
inline constexpr std::int64_t steps_worth_unrolling = 4;  ///< even for a target that has loops
inline constexpr std::int64_t parts = 1 << 16;            ///< that one operator splits a tensor into
inline constexpr std::int64_t argument = 1LL << 31;  ///< the magnitude of a stride, a count or another whole argument
inline constexpr std::int64_t size_terms = 64;       ///< of one symbolic size

}  // namespace lowering::limits
