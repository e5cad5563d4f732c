// The passes that round, and calibration.
#define LOWERING_EXTERN_PASSES

#include <lowering/eval/tuned_interpreter-inl.hpp>
#include <passes/quantize/all.hpp>
#include <passes/quantize/assign_quantized_types-inl.hpp>
#include <passes/quantize/calibrate-inl.hpp>
#include <passes/quantize/calibrate_to_accuracy-inl.hpp>
#include <passes/quantize/equalize_channels-inl.hpp>
#include <passes/quantize/quantize_weights-inl.hpp>
#include <passes/quantize/round_weights-inl.hpp>
