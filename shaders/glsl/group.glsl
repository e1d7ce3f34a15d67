// Sums over a workgroup of THREADS threads, which is split into teams of LANES.
//
// With SUBGROUPS a team is a full subgroup of 4 to 64 threads. Without, it is one thread. Either
// way the additions are made in a fixed order. The includer defines `Value`.

#include "team.glsl"

// A driver may not regroup these, so two copies of a sum round alike.
Value add(Value a, Value b) {
    precise Value sum = a + b;
    return sum;
}

shared Value team_totals[MOST_TEAMS];

#ifdef SUBGROUPS

// The sum of `value` over the earlier lanes of this team, and over all of them.
// NVIDIA's own scan is a call, which cannot overlap with others as these shuffles do.
Value earlier_lanes(Value value, out Value total) {
    [[unroll]] for (uint reach = 1u; reach < 64u; reach *= 2u) {
        if (reach >= LANES) break;
        Value before = subgroupShuffle(value, (LANE - reach) % LANES);
        if (LANE >= reach) value = add(before, value);
    }
    total = subgroupShuffle(value, LANES - 1u);
    Value earlier = subgroupShuffle(value, (LANE - 1u) % LANES);
    return LANE > 0u ? earlier : Value(0);
}

// The sum of `value` over the earlier teams, and over all of them. Every thread must call it.
Value earlier_teams(Value value, out Value total) {
    Value own = subgroupAdd(value);
    if (LANE == 0u) team_totals[TEAM] = own;
    barrier();
    Value earlier = Value(0), sum = Value(0);
    for (uint first = 0u; first < TEAMS; first += LANES) {
        uint team = first + LANE;
        if (team < TEAMS) sum = add(sum, team_totals[team]);
        if (team < TEAM) earlier = sum;
    }
    barrier();
    total = subgroupAdd(sum);
    return subgroupAdd(earlier);
}

#else

Value earlier_lanes(Value value, out Value total) {
    total = value;
    return Value(0);
}

Value earlier_teams(Value value, out Value total) {
    team_totals[TEAM] = value;
    barrier();
    for (uint reach = 1u; reach < TEAMS; reach *= 2u) {
        if (TEAM >= reach) value = add(team_totals[TEAM - reach], value);
        barrier();
        team_totals[TEAM] = value;
        barrier();
    }
    total = team_totals[TEAMS - 1u];
    Value earlier = TEAM > 0u ? team_totals[TEAM - 1u] : Value(0);
    barrier();
    return earlier;
}

#endif

Value group_sum(Value value) {
    Value total;
    earlier_teams(value, total);
    return total;
}

// The sum of `value` over the threads with a lower THREAD.
Value earlier_threads(Value value) {
    Value unused;
    return add(earlier_teams(value, unused), earlier_lanes(value, unused));
}
