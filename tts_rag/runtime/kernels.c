/* The steps between a network's products, each as one pass over memory, for AVX-512 or AVX2.
 *
 * linear.py and attention.py have the same steps in torch. Those are the reference, and they run
 * where this file was not compiled. Arrays are contiguous, and kernels.py checks their sizes.
 */

#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX512F__
#define LANES 16 /* floats in a vector */
#define VECTOR(name) _mm512_##name##_ps
#define RECIPROCAL _mm512_rcp14_ps
#else
#define LANES 8
#define VECTOR(name) _mm256_##name##_ps
#define RECIPROCAL _mm256_rcp_ps
#endif

#define BLOCK (64 / LANES) /* vectors that one Hadamard matrix turns */
#define FILL VECTOR(set1)
#define LOAD VECTOR(loadu)
#define MAX VECTOR(max)

typedef float vector __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));

static float largest_in(vector values) {
    float largest = values[0];
    for (int lane = 1; lane < LANES; lane++) largest = values[lane] > largest ? values[lane] : largest;
    return largest;
}

/* 2 to a whole power, times a Taylor series for the rest. */
static vector exponential(vector x) {
    vector power = VECTOR(min)(MAX(x, FILL(-60)), FILL(60)) * 1.44269504f;
    vector shifted = power + 0x1.8p23f; /* its lowest bits are now the nearest whole number */
    vector r = (power - (shifted - 0x1.8p23f)) * 0.69314718f;
    vector series = 1 + r * (1 + r * (1 / 2.f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f)))));
    return (vector)((integers)series + ((integers)shifted << 23));
}

/* The tanh form. It is within 0.002 of the exact one, far less than a step of int8. */
static vector gelu(vector x) {
    return x * RECIPROCAL(1 + exponential(x * (-1.59576912f - 0.07135482f * x * x)));
}

/* Multiply 64 values by the Hadamard matrix, as butterflies within vectors and then across them. */
static void turn(vector block[BLOCK]) {
    integers lane;
    for (int at = 0; at < LANES; at++) lane[at] = at;
    for (int gap = 1; gap < LANES; gap *= 2) {
        vector sign = __builtin_convertvector(((lane & gap) != 0) | 1, vector);
        for (int at = 0; at < BLOCK; at++)
            block[at] = sign * block[at] + __builtin_shuffle(block[at], lane ^ gap);
    }
    for (int gap = 1; gap < BLOCK; gap *= 2)
        for (int at = 0; at < BLOCK; at++)
            if (at & gap) {
                vector other = block[at - gap];
                block[at - gap] = other + block[at], block[at] = other - block[at];
            }
}

void round_rows(const float *states, long rows, long width, bool activate, bool spread,
                int8_t *restrict rounded, float *scales) {
#pragma omp parallel for
    for (long row = 0; row < rows; row++) {
        vector values[width / LANES], largest = FILL(1e-12f);
        for (long first = 0; first < width / LANES; first += BLOCK) {
            vector block[BLOCK];
            for (int at = 0; at < BLOCK; at++) {
                vector value = LOAD(states + row * width + (first + at) * LANES);
                block[at] = activate ? gelu(value) : value;
            }
            if (spread) turn(block);
            for (int at = 0; at < BLOCK; at++) {
                values[first + at] = block[at];
                largest = MAX(largest, (vector)((integers)block[at] & INT32_MAX));
            }
        }
        float steps = 1 / (scales[row] = largest_in(largest) / 127), *own = (float *)values;
        int8_t *place = rounded + row * width;
#pragma omp simd
        for (long at = 0; at < width; at++) place[at] = (int32_t)rintf(own[at] * steps);
    }
}

/* Floats take the place of the sums. */
void restore_rows(int32_t *sums, long rows, long width, const float *row_scales,
                  const float *scales, const float *bias) {
#pragma omp parallel for
    for (long row = 0; row < rows; row++)
        for (long at = 0; at < width; at += LANES) {
            float *place = (float *)(sums + row * width + at);
            vector sum = __builtin_convertvector((integers)LOAD(place), vector);
            VECTOR(storeu)(place, sum * LOAD(scales + at) * row_scales[row] + LOAD(bias + at));
        }
}

/* In place. Rows have any width, so each is padded to whole vectors. */
void softmax_rows(float *scores, long rows, long width) {
    long count = (width + LANES - 1) / LANES;
#pragma omp parallel for
    for (long row = 0; row < rows; row++) {
        vector own[count], largest = FILL(-INFINITY), total = FILL(0);
        own[count - 1] = largest;
        memcpy(own, scores + row * width, width * sizeof(float));
        for (long at = 0; at < count; at++) largest = MAX(largest, own[at]);
        float peak = largest_in(largest), sum = 0;
        for (long at = 0; at < count; at++) total += own[at] = exponential(own[at] - peak);
        for (int lane = 0; lane < LANES; lane++) sum += total[lane];
        for (long at = 0; at < count; at++) own[at] *= 1 / sum;
        memcpy(scores + row * width, own, width * sizeof(float));
    }
}
