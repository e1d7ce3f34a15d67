#version 450
// One pass of a radix sort in a single dispatch, after Adinets and Merrill's Onesweep: moves keys,
// and with PAIRS their values of `width` words, into the order of byte `pass`, keeping ties in order.
//
// A workgroup counts the digits of its tile and posts the counts, sorts the tile in shared memory
// (rank.glsl), learns what earlier tiles hold (look_back.glsl), and writes each digit's run.
//
// The wide variants need subgroups of 32 or more and 48 KiB of shared memory; the others 4 and 32.
// An NVIDIA core has only those 48 KiB for all its workgroups, and is fastest with one large tile.
//
// volten: variant 32_wide THREADS=256 ITEMS=38u FEWEST_LANES=32u WIDE
// volten: variant 64_wide THREADS=256 ITEMS=19u FEWEST_LANES=32u WIDE LONG
// volten: variant 32_pairs_wide THREADS=384 ITEMS=22u FEWEST_LANES=32u WIDE PAIRS
// volten: variant 64_pairs_wide THREADS=256 ITEMS=19u FEWEST_LANES=32u WIDE PAIRS LONG
// volten: variant 32 THREADS=256 ITEMS=12u FEWEST_LANES=8u
// volten: variant 64 THREADS=256 ITEMS=6u FEWEST_LANES=8u LONG
// volten: variant 32_pairs THREADS=256 ITEMS=12u FEWEST_LANES=8u PAIRS
// volten: variant 64_pairs THREADS=256 ITEMS=6u FEWEST_LANES=8u PAIRS LONG

#define SUBGROUPS
#include "../prelude.glsl"

#define TILE (ITEMS * THREADS)
#define Value uvec2
#define PARAMS uint kind; uint descending; uint pass; uint guess; uint width;

layout(binding = 0) readonly buffer Keys { Item keys[]; };
layout(binding = 1) writeonly buffer SortedKeys { Item sorted_keys[]; };
#ifdef PAIRS
layout(binding = 2) readonly buffer Values { uint values[]; };
layout(binding = 3) writeonly buffer SortedValues { uint sorted_values[]; };
#endif

#include "../group.glsl"
#include "../tiles.glsl"
#include "../order.glsl"
#include "state.glsl"

uint digit_of(Item key) { return uint(key >> 8u * pass) % DIGITS; }

#include "rank.glsl"
#include "look_back.glsl"

void main() {
    uint tile = take_tile(pass), first = tile * TILE, own_first = first + first_place();
    bool is_whole = first + TILE <= len;
    Item own[ITEMS];
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) own[i] = keys[own_first + i * LANES];
    // The first DIGITS threads each look after one digit.
    bool has_digit = THREAD < DIGITS;
    uint in_all_tiles = has_digit ? peek(totals_row(pass) + THREAD) : 0u;

    clear_counters();
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) own[i] = encode(own[i]);
    if (!is_whole) {
        // Past the end is the greatest key. A stable order puts it last, where its write is dropped.
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
            if (own_first + i * LANES >= len) own[i] = ~Item(0);
        }
    }
    uint in_this_tile = count_digits(own);
    if (has_digit) post_count(tile, OWN, in_this_tile);
    uvec2 starts = earlier_threads(uvec2(in_this_tile, in_all_tiles));
    start_counters(starts.x);

    // The check cannot tell the keys past the end from others, so they take no chances.
    bool is_guessing = guess != NO_GUESS && is_whole;
    [[dont_unroll]] while (true) {
        for_each_turn {
            if (is_own_turn) {
                if (is_guessing && !are_lumpy(own)) stage_by_guessing(own); else stage_exactly(own_first);
            }
            barrier();
        }
        if (!is_guessing || is_in_order()) break;
        rewind_counters(starts.x);
        is_guessing = false;
    }

    uint thread = gl_LocalInvocationIndex;
#ifdef PAIRS
    // The keys and then the values pass through the room unsorted, and the tags pick them out.
    uint tags[ITEMS], words[ITEMS];
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) tags[i] = uint(room[i * THREADS + thread]);
    barrier();
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) room[first_place() + i * LANES] = own[i];
    if (width == 1u) {
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) words[i] = values[first + i * THREADS + thread];
    }
#endif

    uint in_earlier_tiles = look_back(tile);
    if (has_digit) {
        post_count(tile, RUNNING, in_earlier_tiles + in_this_tile);
        shifts[THREAD] = starts.y + in_earlier_tiles - starts.x;
    }
    barrier();

#ifdef PAIRS
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
        sorted_keys[shifts[tags[i] >> 16] + i * THREADS + thread] = decode(room[tags[i] & 0xffffu]);
    }
    barrier();
    if (width == 1u) {
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) room[i * THREADS + thread] = words[i];
        barrier();
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
            uint to = shifts[tags[i] >> 16] + i * THREADS + thread;
            sorted_values[to] = uint(room[tags[i] & 0xffffu]);
        }
    } else {
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) room[i * THREADS + thread] = tags[i];
        barrier();
        // Its product with a word's place in the tile has the value's place in the high word.
        uint inverse = ~0u / width + 1u, end = min(len - first, TILE) * width;
        [[dont_unroll]] for (uint start = thread; start < end; start += BATCH * THREADS) {
            [[unroll]] for (uint i = 0u; i < BATCH; i++) {
                uint at = start + i * THREADS, place, unused;
                umulExtended(at, inverse, place, unused);
                uint tag = uint(room[place]);
                words[i] = values[(first + (tag & 0xffffu) - place) * width + at];
                tags[i] = shifts[tag >> 16] * width + at;
            }
            [[unroll]] for (uint i = 0u; i < BATCH; i++) {
                if (start + i * THREADS < end) sorted_values[tags[i]] = words[i];
            }
        }
    }
#else
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
        Item key = room[i * THREADS + thread];
        sorted_keys[shifts[digit_of(key)] + i * THREADS + thread] = decode(key);
    }
#endif
}
