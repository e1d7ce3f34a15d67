#version 450
// Copies the elements whose flags are not zero to the front of `kept`, in order, a tile a
// workgroup. An element is `width` words. A flag is a word, or with BYTES a byte.
//
// A team packs one row at a time in shared memory, so that it leaves in whole lines: the elements
// themselves if they are one word, and otherwise their indices. Packing the whole tile would leave
// room for only one workgroup on an NVIDIA core.
//
// volten: variant u32 SUBGROUPS
// volten: variant u8 BYTES SUBGROUPS
// volten: variant u32_portable
// volten: variant u8_portable BYTES

#include "prelude.glsl"

#ifdef SUBGROUPS
#define THREADS 256
#define QUADS 8u
#else
#define THREADS 128
#define QUADS 4u
#endif
#define TILE (4u * QUADS * THREADS)
#define Value uint
// Unless `zero_rest` is 0, the part of `kept` that no element reaches is zeroed.
#define PARAMS uint width; uint zero_rest;

layout(binding = 1) readonly buffer Flags { uint flags[]; };
layout(binding = 2) writeonly buffer Kept { uint kept[]; };
layout(binding = 3) writeonly buffer Count { uint count[]; };

#include "group.glsl"
#include "input.glsl"
#include "tiles.glsl"
#include "prefix.glsl"

shared uint staged[4u * THREADS];

uint quad_index(uint tile, uint row) {
    return tile * (TILE / 4u) + (TEAM * QUADS + row) * LANES + LANE;
}

// The flags of a quad, as four bits.
#ifdef BYTES
uint load_flags(uint at) {
    uint bytes = flags[at];
    uint tops = ((bytes & 0x7f7f7f7fu) + 0x7f7f7f7fu | bytes) & 0x80808080u;
    // The product has the four top bits side by side at its own top.
    return tops * 0x00204081u >> 28;
}

// The last word may end in bytes that are not flags.
uint load_last_flags(uint at) {
    return load_flags(at) & (1u << min(len - min(4u * at, len), 4u)) - 1u;
}
#else
layout(binding = 1) readonly buffer FlagQuads { uvec4 flag_quads[]; };

uint as_bits(uvec4 four) {
    four = min(four, 1u) << uvec4(0u, 1u, 2u, 3u);
    return four.x | four.y | four.z | four.w;
}

uint load_last_flags(uint at) {
    at *= 4u;
    return as_bits(uvec4(flags[at], flags[at + 1u], flags[at + 2u], flags[at + 3u]));
}

uint load_flags(uint at) { return as_bits(flag_quads[at]); }
#endif

uint thread_total(uint tile) {
    uint sum = 0u;
    [[dont_unroll]] for (uint row = 0u; row < QUADS; row++) {
        sum += bitCount(load_flags(quad_index(tile, row)));
    }
    return sum;
}

// Packs the chosen part of each lane's quad into this team's part of `staged`, and gives its length.
uint pack(uvec4 quad, uint chosen) {
    uint total, to = 4u * TEAM * LANES + earlier_lanes(bitCount(chosen & 15u), total);
    team_barrier();
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        if ((chosen & 1u << i) != 0u) staged[to++] = quad[i];
    }
    team_barrier();
    return total;
}

uint packed(uint at) { return staged[4u * TEAM * LANES + at]; }

void main() {
    uint tile = take_tile(0u);
    uint live = min(len - tile * TILE, TILE);
    bool is_plain = width == 1u && live == TILE;
#ifndef SUBGROUPS
    is_plain = is_plain && counting == 0u;
#endif

    uvec4 rows[QUADS];
    uint chosen = 0u;
    if (is_plain) {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) {
            chosen |= load_flags(quad_index(tile, i)) << 4u * i;
            rows[i] = load_quad(quad_index(tile, i));
        }
    } else {
        [[dont_unroll]] for (uint i = 0u; i < QUADS; i++) {
            chosen |= load_last_flags(quad_index(tile, i)) << 4u * i;
        }
    }

    uint total, to = earlier_teams(bitCount(chosen), total);
    if (!share_total(tile, total)) return;

    // This needs no prefix, so it is done while earlier tiles catch up.
    uint lengths[QUADS];
    if (is_plain) {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) {
            lengths[i] = pack(rows[i], chosen >> 4u * i);
            [[unroll]] for (uint j = 0u; j < 4u; j++) rows[i][j] = packed(j * LANES + LANE);
        }
    }
    uint prefix = find_prefix(tile);
    to += prefix;
    if (is_plain) {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) {
            // A write that is dropped costs less than a branch.
            [[unroll]] for (uint j = 0u; j < 4u; j++) {
                uint at = j * LANES + LANE;
                kept[at < lengths[i] ? to + at : ~0u] = rows[i][j];
            }
            to += lengths[i];
        }
    } else {
        [[dont_unroll]] for (uint i = 0u; i < QUADS; i++) {
            uint row_length = pack(4u * quad_index(tile, i) + uvec4(0u, 1u, 2u, 3u), chosen >> 4u * i);
            for (uint at = LANE; at < row_length * width; at += LANES) {
                kept[to * width + at] = load_item(packed(at / width) * width + at % width);
            }
            to += row_length;
        }
    }

    uint thread = gl_LocalInvocationIndex;
    if (zero_rest != 0u) {
        // Each element that is left out zeroes one place, counting from the end.
        uint dropped = live - total, start = len - (tile * TILE - prefix) - dropped;
        for (uint i = thread; i < dropped * width; i += THREADS) kept[start * width + i] = 0u;
    }
    if (thread == 0u && tile * TILE + live == len) count[0] = prefix + total;
}
