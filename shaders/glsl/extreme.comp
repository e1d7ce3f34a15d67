#version 450
// Each workgroup finds the item of its span that sorts first, with NaNs last and ties to the lower
// index. It writes the item, and its index or, if `renumber`, what `origins` has at that index.
//
// volten: variant 32 SUBGROUPS
// volten: variant 64 LONG SUBGROUPS
// volten: variant 32_portable
// volten: variant 64_portable LONG

#include "prelude.glsl"

#ifdef SUBGROUPS
#define THREADS 256
#else
#define THREADS 128
#endif

layout(binding = 1) readonly buffer Origins { uint origins[]; };
layout(binding = 2) writeonly buffer Winners { Item winners[]; };
layout(binding = 3) writeonly buffer Indices { uint indices[]; };
layout(push_constant) uniform Params {
    uint len;
    uint span;
    uint kind;
    uint descending;
    uint renumber;
};

#include "input.glsl"
#include "order.glsl"
#include "team.glsl"

#ifdef LONG
const Item INFINITY = Item(0x7ff) << 52;
#else
const Item INFINITY = 0x7f800000u;
#endif

shared Item team_keys[MOST_TEAMS];
shared uint team_places[MOST_TEAMS];

// If no key is lower than this, the span's first item wins.
Item best = ~Item(0);
uint place = gl_WorkGroupID.x * span;

void visit(Item item, uint at) {
    Item key = encode(item);
    bool is_number = (item & ~SIGN) <= (kind == FLOATING ? INFINITY : ~SIGN);
    bool is_better = is_number && key < best;
    best = is_better ? key : best;
    place = is_better ? at : place;
}

void visit(Quad quad, uint at) {
    [[unroll]] for (uint i = 0u; i < 4u; i++) visit(quad[i], at + i);
}

#include "span.glsl"

void main() {
    visit_span();
#ifdef SUBGROUPS
    Item least = subgroupMin(best);
    place = subgroupMin(best == least ? place : ~0u);
    best = least;
#endif
    if (LANE == 0u) {
        team_keys[TEAM] = best;
        team_places[TEAM] = place;
    }
    for (uint pairs = TEAMS / 2u; pairs > 0u; pairs /= 2u) {
        barrier();
        if (THREAD < pairs) {
            uint own = THREAD, rival = own + pairs;
            bool is_tie = team_keys[rival] == team_keys[own];
            if (is_tie ? team_places[rival] < team_places[own] : team_keys[rival] < team_keys[own]) {
                team_keys[own] = team_keys[rival];
                team_places[own] = team_places[rival];
            }
        }
    }
    if (THREAD == 0u) {
        place = team_places[0];
        winners[gl_WorkGroupID.x] = items[place];
        indices[gl_WorkGroupID.x] = renumber != 0u ? origins[place] : place;
    }
}
