#version 450
// Writes the running sums of `items`, a tile a workgroup. Each team has a run of the tile, and
// keeps it in registers as QUADS rows of one quad a lane.
//
// volten: variant u32 SUBGROUPS
// volten: variant f32 FLOAT SUBGROUPS
// volten: variant u64 LONG SUBGROUPS
// volten: variant f64 LONG FLOAT SUBGROUPS
// volten: variant u32_portable
// volten: variant f32_portable FLOAT
// volten: variant u64_portable LONG
// volten: variant f64_portable LONG FLOAT

#include "prelude.glsl"

#ifdef SUBGROUPS
#define THREADS 256
#define QUADS (8u / ITEM_WORDS)
#else
#define THREADS 128
#define QUADS (4u / ITEM_WORDS)
#endif
#define TILE (4u * QUADS * THREADS)
#define Value Item
#define PARAMS uint inclusive;

layout(binding = 1) writeonly buffer Sums { Item sums[]; };
layout(binding = 1) writeonly buffer SumQuads { Quad sum_quads[]; };

#include "group.glsl"
#include "input.glsl"
#include "tiles.glsl"
#include "prefix.glsl"

uint quad_index(uint tile, uint row) {
    return tile * (TILE / 4u) + (TEAM * QUADS + row) * LANES + LANE;
}

Item sum_of(Quad quad) { return add(add(add(quad.x, quad.y), quad.z), quad.w); }

Item thread_total(uint tile) {
    Item sum = Item(0);
    [[dont_unroll]] for (uint row = 0u; row < QUADS; row++) {
        sum = add(sum, sum_of(load_quad(quad_index(tile, row))));
    }
    return sum;
}

void main() {
    uint tile = take_tile(0u);
    bool is_whole = (tile + 1u) * TILE <= len;
    Quad rows[QUADS];
    if (is_whole) {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) rows[i] = load_quad(quad_index(tile, i));
    } else {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) rows[i] = load_last_quad(quad_index(tile, i));
    }

    // Later tiles wait for the total, so it comes first. It must round as `thread_total` does.
    Item sum = Item(0), total;
    [[unroll]] for (uint i = 0u; i < QUADS; i++) sum = add(sum, sum_of(rows[i]));
    Item before_row = earlier_teams(sum, total);
    if (!share_total(tile, total)) return;

    [[unroll]] for (uint i = 0u; i < QUADS; i++) {
        Item row_total;
        Item before = add(before_row, earlier_lanes(sum_of(rows[i]), row_total));
        before_row = add(before_row, row_total);
        [[unroll]] for (uint j = 0u; j < 4u; j++) {
            Item after = add(before, rows[i][j]);
            rows[i][j] = inclusive != 0u ? after : before;
            before = after;
        }
    }

    Item prefix = find_prefix(tile);
    if (!is_whole) {
        [[unroll]] for (uint i = 0u; i < 4u * QUADS; i++) {
            sums[4u * quad_index(tile, i / 4u) + i % 4u] = add(prefix, rows[i / 4u][i % 4u]);
        }
    } else {
        [[unroll]] for (uint i = 0u; i < QUADS; i++) {
            precise Quad quad = prefix + rows[i];
            sum_quads[quad_index(tile, i)] = quad;
        }
    }
}
