// The CUDA twin of cpu.py. cuda.py defines the capitalised constants, from scheme.py.

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

__device__ inline i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline bool continues_character(u8 byte) { return (byte & 0xC0) == 0x80; }

// Decodes the code point at `at`, and moves `at` past it.
__device__ inline u32 next_point(const u8* __restrict__ data, i64& at) {
    u32 point = data[at++];
    if (point < 0x80) return point;
    int more = 1 + (point >= 0xE0) + (point >= 0xF0);
    point &= 0x3F >> more;
    while (more--) point = point << 6 | (data[at++] & 0x3F);
    return point;
}

__device__ inline bool joins_a_word(u32 character) { return character && !(character & STANDS_ALONE); }

// A thread for each byte. `boundaries` marks where each text starts, and where the last one ends.
extern "C" __global__ void mark_words(const u8* __restrict__ data, const bool* __restrict__ boundaries,
                                      const u32* __restrict__ characters, i64 size, bool* __restrict__ opens_word) {
    const i64 byte = thread_number();
    if (byte >= size || continues_character(data[byte])) return;
    i64 at = byte;
    const u32 character = characters[next_point(data, at)];
    bool opens = character != 0;
    if (joins_a_word(character) && !boundaries[byte]) {
        for (at = byte - 1; continues_character(data[at]); --at) {}
        opens = !joins_a_word(characters[next_point(data, at)]);
    }
    opens_word[byte] = opens;
}

// A thread for each word.
extern "C" __global__ void hash_words(const u8* __restrict__ data, const bool* __restrict__ boundaries,
                                      const u32* __restrict__ characters, const i64* __restrict__ starts, i64 count,
                                      u32* __restrict__ words) {
    const i64 word = thread_number();
    if (word >= count) return;
    i64 at = starts[word];
    u32 character = characters[next_point(data, at)];
    u64 state = (SEED ^ character) * MULTIPLIER;
    while (joins_a_word(character) && !boundaries[at]) {
        character = characters[next_point(data, at)];
        if (joins_a_word(character)) state = (state ^ character) * MULTIPLIER;
    }
    words[word] = state >> 32;
}

// A block for each tile of up to TILE shingles, so that one long text does not hold up the rest, and a thread for each
// hash function. The block hashes its shingles once, into shared memory. Every thread then reads the same four at a
// time, which is one broadcast, and keeps its function and its minimum in registers.
extern "C" __global__ void __launch_bounds__(HASHES)
    sign(const u32* __restrict__ words, const i64* __restrict__ tile_texts, const i64* __restrict__ tile_starts,
         const i64* __restrict__ tile_sizes, const u32* __restrict__ factors, const u32* __restrict__ terms,
         u32* __restrict__ minima) {
    __shared__ uint4 quads[TILE / 4];
    const u32* first_word = words + tile_starts[blockIdx.x];
    const int size = tile_sizes[blockIdx.x], quad_count = (size + 3) / 4;
    for (int i = threadIdx.x; i < 4 * quad_count; i += HASHES) {
        // The last quad is filled up with repeats, which change no minimum.
        const u32* shingle = first_word + min(i, size - 1);
        u64 state = SEED;
#pragma unroll
        for (int k = 0; k < SHINGLE_WORDS; ++k) state = (state ^ shingle[k]) * MULTIPLIER;
        reinterpret_cast<u32*>(quads)[i] = state >> 32;
    }
    __syncthreads();

    const u32 factor = factors[threadIdx.x], term = terms[threadIdx.x];
    u32 least = 0xFFFFFFFF;
#pragma unroll 4
    for (int i = 0; i < quad_count; ++i) {
        const uint4 quad = quads[i];
        least = min(least, min(min(factor * quad.x + term, factor * quad.y + term),
                               min(factor * quad.z + term, factor * quad.w + term)));
    }
    atomicMin(&minima[tile_texts[blockIdx.x] * HASHES + threadIdx.x], least);
}
