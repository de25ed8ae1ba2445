/* The kernels in AVX2. Only their functions are compiled for it, and they run only where it is. */
#ifndef TW_KERNELS_AVX2_H
#define TW_KERNELS_AVX2_H

#include "avx2_floats.h"
#include "avx2_integers.h"

#ifdef TWA_X86_64

static const twa_kernels *twa_avx2_kernels(void) {
    static const twa_kernels kernels = {
        twa_pack16_avx2,     twa_pack32_avx2,     twa_unpack16_avx2,
        twa_unpack32_avx2,   twa_narrow_avx2,     twa_quantise_avx2,
        twa_dequantise_avx2, twa_pack_reals_avx2, twa_unpack_reals_avx2,
    };
    return twa_has_avx2() ? &kernels : NULL;
}

#else

static const twa_kernels *twa_avx2_kernels(void) { return NULL; }

#endif
#endif
