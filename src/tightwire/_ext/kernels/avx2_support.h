/* Finds whether AVX2 can be compiled and run, and gives its kernels their loads and stores. */
#ifndef TW_KERNELS_AVX2_SUPPORT_H
#define TW_KERNELS_AVX2_SUPPORT_H

#include "column.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define TWA_X86_64

#include <immintrin.h>

#if defined(__GNUC__) || defined(__clang__)
#define TWA_TARGET(feature) __attribute__((target(feature)))
#else
#define TWA_TARGET(feature)
#endif
#define TWA_AVX2 TWA_TARGET("avx2")

#ifdef _MSC_VER
#include <intrin.h>
TWA_TARGET("xsave") static int twa_has_avx2(void) {
    const int xsave_and_avx = 3 << 27;
    int registers[4];
    __cpuid(registers, 0);
    if (registers[0] < 7) return 0;
    __cpuid(registers, 1);
    /* The system must also save the wide registers when it switches threads. */
    if ((registers[2] & xsave_and_avx) != xsave_and_avx || (_xgetbv(0) & 6) != 6) return 0;
    __cpuidex(registers, 7, 0);
    return registers[1] >> 5 & 1;
}
#else
static int twa_has_avx2(void) { return __builtin_cpu_supports("avx2"); }
#endif

TWA_AVX2 TW_INLINE __m256i twa_load256(const void *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

TWA_AVX2 TW_INLINE void twa_store256(void *at, __m256i x) { _mm256_storeu_si256((__m256i *)at, x); }

TWA_AVX2 TW_INLINE __m256i twa_load_halves(const uint8_t *low, const uint8_t *high) {
    __m256i x = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)low));
    return _mm256_inserti128_si256(x, _mm_loadu_si128((const __m128i *)high), 1);
}

/* The second store covers what the first has to spare. */
TWA_AVX2 TW_INLINE void twa_store_halves(uint8_t *at, int low_bytes, __m256i x) {
    _mm_storeu_si128((__m128i *)at, _mm256_castsi256_si128(x));
    _mm_storeu_si128((__m128i *)(at + low_bytes), _mm256_extracti128_si256(x, 1));
}

/* A large array is seldom in the cache, and the processor's own guesses stop at each page. The
 * address is an integer because it may lie past the array; a prefetch reads nothing there. */
TWA_AVX2 TW_INLINE void twa_prefetch_ahead(const uint8_t *at) {
    _mm_prefetch((const char *)((uintptr_t)at + 1024), _MM_HINT_T0);
}

TWA_AVX2 TW_INLINE int twa_same(__m256i a, __m256i b) {
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) == -1;
}

#endif
#endif
