// Include this first in a file of vector code, after defining PUSHFORWARD_SIMD_FILE as that file's
// own path. Highway then compiles the file once for each instruction set that we dispatch to.
// No include guard: the file comes back here on each pass.

#ifndef HWY_DISABLED_TARGETS
// A Pack is an array of vectors, which those of unknown size cannot form. The targets between the
// baseline and AVX2 are not worth their compile time.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE PUSHFORWARD_SIMD_FILE
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "numerics/pack-inl.hpp"
#include "numerics/simd_limit.hpp"
