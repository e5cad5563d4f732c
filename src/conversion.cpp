// From archives to a file.
#include <lowering/convert/choose_target-inl.hpp>
#include <lowering/convert/conversion-inl.hpp>
#include <lowering/convert/import_programs-inl.hpp>
#include <lowering/convert/inspect-inl.hpp>
#include <lowering/convert/lower_and_write-inl.hpp>
#include <lowering/convert/measure-inl.hpp>
#include <lowering/convert/shared_state-inl.hpp>
#include <lowering/convert/verify-inl.hpp>
#include <lowering/pt2/archive/npz-inl.hpp>
#include <lowering/pt2/archive/safetensors-inl.hpp>
#include <lowering/pt2/import-inl.hpp>
