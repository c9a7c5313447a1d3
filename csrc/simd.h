/* Run-time choice of vector instructions. */
#ifndef AVHEADD_SIMD_H
#define AVHEADD_SIMD_H

/* A KERNEL function is compiled once per x86 level, and the loader binds the best that the CPU has.
 * 64-bit Arm always has NEON, so one copy serves. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__)
#define KERNEL __attribute__((target_clones("avx2", "default")))
#else
#define KERNEL
#endif

/* A helper must be inlined into its KERNEL to get that copy's instructions. */
#define INLINE static inline __attribute__((always_inline))

#endif
