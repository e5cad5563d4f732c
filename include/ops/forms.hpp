// Every op, and every form.
#pragma once

#include "all.hpp"
#include "binary_forms.hpp"
#include "dtype_forms.hpp"
#include "matmul_forms.hpp"
#include "movement_forms.hpp"
#include "normalization_forms.hpp"
#include "rank_forms.hpp"
#include "reduction_forms.hpp"
#include "unary_forms.hpp"
#include "window_forms.hpp"
