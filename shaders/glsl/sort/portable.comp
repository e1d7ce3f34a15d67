#version 450
// One pass of a radix sort by four bits, with no subgroups and no word between workgroups.
//
// One dispatch leaves each tile's count of each digit in `state`, digit by digit. The host has
// that scanned. A second dispatch then moves the keys, of `key_width` words, and with PAIRS their
// values, of `width` words, keeping ties in order.
//
// volten: variant keys
// volten: variant pairs PAIRS

#include "../prelude.glsl"

#define THREADS 128
// Odd, which puts neighbouring threads' runs in different banks.
#define ITEMS 13u
#define TILE (ITEMS * THREADS)
#define Value uint
#define PARAMS uint kind; uint descending; uint pass; uint key_width; uint width;

layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer SortedKeys { uint sorted_keys[]; };
#ifdef PAIRS
layout(binding = 2) readonly buffer Values { uint values[]; };
layout(binding = 3) writeonly buffer SortedValues { uint sorted_values[]; };
#endif

#include "../group.glsl"
#include "../tiles.glsl"
#include "../order.glsl"

const uint DIGITS = 16u;

// First the digits in the order of the tile. Then, sorted, tags of a digit above a place in the tile.
shared uint room[TILE];
// One for each digit and thread, with a gap after every DIGITS that keeps the scan out of one bank.
shared uint counters[(DIGITS + 1u) * THREADS];

uint counter_of(uint digit, uint thread) {
    uint at = digit * THREADS + thread;
    return at + at / DIGITS;
}

uint load_digit(uint at) {
    uint top = keys[(at + 1u) * key_width - 1u], word = encode(top);
    if (pass / 8u + 1u < key_width) {
        // A low word is turned round just when the top word's low bits are.
        word = keys[at * key_width] ^ 0u - ((word ^ top) & 1u);
    }
    return (word >> pass % 8u * 4u) % DIGITS;
}

void main() {
    uint tile = take_tile(0u), tiles = (len + TILE - 1u) / TILE;
    uint first = tile * TILE, live = min(len - first, TILE);
    if (counting != 0u) {
        for (uint i = THREAD; i < live; i += THREADS) atomicAdd(room[load_digit(first + i)], 1u);
        barrier();
        if (THREAD < DIGITS) state[THREAD * tiles + tile] = room[THREAD];
        return;
    }

    // The places past the end get the last digit, and so stay past the end.
    for (uint i = THREAD; i < TILE; i += THREADS) {
        room[i] = i < live ? load_digit(first + i) : DIGITS - 1u;
    }
    barrier();
    uint digits[ITEMS], ranks[ITEMS];
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
        digits[i] = room[THREAD * ITEMS + i];
        ranks[i] = counters[counter_of(digits[i], THREAD)]++;
    }
    barrier();

    uint run = THREAD * (DIGITS + 1u), sum = 0u;
    for (uint i = run; i < run + DIGITS; i++) sum += counters[i];
    uint start = earlier_threads(sum);
    for (uint i = run; i < run + DIGITS; i++) {
        uint count = counters[i];
        counters[i] = start;
        start += count;
    }
    barrier();
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
        room[counters[counter_of(digits[i], THREAD)] + ranks[i]] = digits[i] << 16 | THREAD * ITEMS + i;
    }
    barrier();

    for (uint i = THREAD; i < live; i += THREADS) {
        uint digit = room[i] >> 16, from = first + (room[i] & 0xffffu);
        uint to = state[digit * tiles + tile] + i - counters[counter_of(digit, 0u)];
        for (uint j = 0u; j < key_width; j++) sorted_keys[to * key_width + j] = keys[from * key_width + j];
#ifdef PAIRS
        for (uint j = 0u; j < width; j++) sorted_values[to * width + j] = values[from * width + j];
#endif
    }
}
