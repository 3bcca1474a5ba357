/* The steps between a network's products, each as one pass over memory, for CPUs with AVX-512.
 *
 * linear.py and attention.py have the same steps in torch. Those are the reference, and they run
 * where this file was not compiled. Arrays are contiguous, and kernels.py checks their sizes.
 */

#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef __m512 vector;

#define LANES 16 /* floats in a vector */
#define FILL _mm512_set1_ps
#define LOAD _mm512_loadu_ps
#define STORE _mm512_storeu_ps

/* 2 to a whole power, times a Taylor series for the rest. */
static vector exponential(vector x) {
    vector power = _mm512_min_ps(_mm512_max_ps(x, FILL(-60)), FILL(60)) * 1.44269504f;
    vector whole = _mm512_roundscale_ps(power, _MM_FROUND_TO_NEAREST_INT);
    vector r = (power - whole) * 0.69314718f;
    vector series = 1 + r * (1 + r * (1 / 2.f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f)))));
    return _mm512_scalef_ps(series, whole);
}

/* The tanh form. It is within 0.0005 of the exact one, far less than a step of int8. */
static vector gelu(vector x) {
    return x * _mm512_rcp14_ps(1 + exponential(x * (-1.59576912f - 0.07135482f * x * x)));
}

/* Multiply 64 values by the Hadamard matrix, as butterflies within vectors and then across them. */
static void turn(vector block[4]) {
    const __m512i lane = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    for (int gap = 1; gap < LANES; gap *= 2) {
        __m512i bit = _mm512_set1_epi32(gap);
        vector sign = _mm512_mask_blend_ps(_mm512_test_epi32_mask(lane, bit), FILL(1), FILL(-1));
        for (int part = 0; part < 4; part++)
            block[part] = sign * block[part] + _mm512_permutexvar_ps(lane ^ bit, block[part]);
    }
    vector a = block[0] + block[1], b = block[0] - block[1];
    vector c = block[2] + block[3], d = block[2] - block[3];
    block[0] = a + c, block[1] = b + d, block[2] = a - c, block[3] = b - d;
}

void round_rows(const float *states, long rows, long width, bool activate, bool spread,
                int8_t *rounded, float *scales) {
#pragma omp parallel for
    for (long row = 0; row < rows; row++) {
        vector values[width / LANES], largest = FILL(1e-12f);
        for (long block = 0; block < width / LANES; block += 4) {
            for (long at = block; at < block + 4; at++) {
                vector value = LOAD(states + row * width + at * LANES);
                values[at] = activate ? gelu(value) : value;
            }
            if (spread) turn(values + block);
            for (long at = block; at < block + 4; at++)
                largest = _mm512_max_ps(largest, _mm512_abs_ps(values[at]));
        }
        scales[row] = _mm512_reduce_max_ps(largest) / 127;
        float steps = 1 / scales[row];
        for (long at = 0; at < width / LANES; at++)
            _mm_storeu_si128((__m128i *)(rounded + row * width + at * LANES),
                             _mm512_cvtsepi32_epi8(_mm512_cvtps_epi32(values[at] * steps)));
    }
}

/* Floats take the place of the sums. */
void restore_rows(int32_t *sums, long rows, long width, const float *row_scales,
                  const float *scales, const float *bias) {
#pragma omp parallel for
    for (long row = 0; row < rows; row++)
        for (long at = 0; at < width; at += LANES) {
            void *place = sums + row * width + at;
            vector sum = _mm512_cvtepi32_ps(_mm512_loadu_si512(place));
            STORE(place, sum * LOAD(scales + at) * row_scales[row] + LOAD(bias + at));
        }
}

/* In place. Rows have any width, so the lanes past a row's end are masked. */
void softmax_rows(float *scores, long rows, long width) {
    long last = (width - 1) / LANES * LANES;
    __mmask16 real = (1 << (width - last)) - 1;
#pragma omp parallel for
    for (long row = 0; row < rows; row++) {
        float *own = scores + row * width;
        vector tail = _mm512_mask_loadu_ps(FILL(-INFINITY), real, own + last), largest = tail;
        for (long at = 0; at < last; at += LANES) largest = _mm512_max_ps(largest, LOAD(own + at));
        float peak = _mm512_reduce_max_ps(largest);
        vector total = tail = _mm512_maskz_mov_ps(real, exponential(tail - peak));
        for (long at = 0; at < last; at += LANES) {
            vector weight = exponential(LOAD(own + at) - peak);
            STORE(own + at, weight);
            total += weight;
        }
        float share = 1 / _mm512_reduce_add_ps(total);
        for (long at = 0; at < last; at += LANES) STORE(own + at, LOAD(own + at) * share);
        _mm512_mask_storeu_ps(own + last, real, tail * share);
    }
}
