// Sorts a tile by one digit into `room`: the keys themselves, or with PAIRS their tags. A tag has
// the digit in its high half, and the key's place in the tile in its low half.
//
// Each team has a run of the tile, and a counter for each digit that says where its next such key
// goes. Lanes with one digit must draw from that counter in order. Ballots ensure it. A plain atomic
// is much cheaper, and some devices serve those in the order of the lanes, but none promises to. So
// that is a guess: the tile is checked, and ranked again if it is out of order.

const uint NO_GUESS = 0u, LOWEST_LANE_FIRST = 1u, HIGHEST_LANE_FIRST = 2u;

// Two teams share each word, a half each.
shared uint counters[THREADS / FEWEST_LANES / 2u * DIGITS];
shared Item room[TILE];

#define ROWS (TEAMS / 2u)
#define HALF (TEAM % 2u * 16u)
#define COUNTER(digit) counters[TEAM / 2u * DIGITS + (digit)]

// The place in the tile of this thread's key `i`.
uint place_of(uint i) {
    return (TEAM * ITEMS + i) * LANES + (guess == HIGHEST_LANE_FIRST ? LANES - 1u - LANE : LANE);
}

// Whether a sample of this team's keys shows so many equal digits that atomics would queue.
bool are_lumpy(Item own[ITEMS]) {
    uint digit = digit_of(own[0]);
    return subgroupBallotBitCount(subgroupBallot(digit == subgroupBroadcastFirst(digit))) > LANES / 4u;
}

// How many of the tile's keys have the digit THREAD.
uint count_digits(Item own[ITEMS], bool is_lumpy) {
    if (is_lumpy) {
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) {
            uint digit = digit_of(own[i]);
            bool are_equal = subgroupAllEqual(digit);
            if (!are_equal || LANE == 0u) atomicAdd(COUNTER(digit), (are_equal ? LANES : 1u) << HALF);
        }
    } else {
        [[unroll]] for (uint i = 0u; i < ITEMS; i++) atomicAdd(COUNTER(digit_of(own[i])), 1u << HALF);
    }
    barrier();
    uint halves = 0u;
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) halves += counters[row * DIGITS + THREAD];
    }
    return (halves & 0xffffu) + (halves >> 16);
}

// Turns the counts of the digit THREAD into ranks, which begin at `start`.
void start_counters(uint start) {
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) {
            uint halves = counters[row * DIGITS + THREAD], middle = start + (halves & 0xffffu);
            counters[row * DIGITS + THREAD] = start | middle << 16;
            start = middle + (halves >> 16);
        }
    }
    barrier();
}

// Undoes the ranking, after which each team's counter stands where the next team's began.
void rewind_counters(uint start) {
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) {
            uint halves = counters[row * DIGITS + THREAD];
            counters[row * DIGITS + THREAD] = start | halves << 16;
            start = halves >> 16;
        }
    }
    barrier();
}

uint guess_rank(Item key) {
    return bitfieldExtract(atomicAdd(COUNTER(digit_of(key)), 1u << HALF), int(HALF), 16);
}

uint count_lanes(uvec2 lanes) { return bitCount(lanes.x) + (LANES > 32u ? bitCount(lanes.y) : 0); }

uint exact_rank(Item key) {
    uint digit = digit_of(key);
    uvec2 peers = subgroupBallot(true).xy;
    [[unroll]] for (uint bit = 1u; bit < DIGITS; bit *= 2u) {
        bool is_set = (digit & bit) != 0u;
        peers &= subgroupBallot(is_set).xy ^ (is_set ? 0u : ~0u);
    }
    uint leader = LANES > 32u && peers.y != 0u ? 32 + findMSB(peers.y) : findMSB(peers.x);
    uint halves = 0u;
    if (LANE == leader) halves = atomicAdd(COUNTER(digit), count_lanes(peers) << HALF);
    // The next key may have another leader.
    subgroupMemoryBarrierShared();
    halves = subgroupShuffle(halves, leader);
    uvec4 earlier = guess == HIGHEST_LANE_FIRST ? gl_SubgroupGtMask : gl_SubgroupLtMask;
    return bitfieldExtract(halves, int(HALF), 16) + count_lanes(peers & earlier.xy);
}

void stage(Item key, uint i, uint rank) {
#ifdef PAIRS
    room[rank] = digit_of(key) << 16 | place_of(i);
#else
    room[rank] = key;
#endif
}

// Whether the room is in order. Keys alone need only be in order of the bytes that have had their
// pass: later passes part those that differ elsewhere, and no one can tell equal ones apart.
bool is_in_order() {
#ifdef PAIRS
    const uint later_bits = 0u;
#else
    uint later_bits = 8u * (PASSES - 1u - pass);
#endif
    // An odd run puts neighbouring threads in different banks.
    const uint RUN = ITEMS | 1u;
    uint first = gl_LocalInvocationIndex * RUN;
    Item previous = room[min(first, TILE - 1u)] << later_bits;
    uint faults = 0u;
    [[unroll]] for (uint i = 1u; i <= RUN; i++) {
        Item next = room[min(first + i, TILE - 1u)] << later_bits;
        faults |= uint(next < previous);
        previous = next;
    }
    return group_max(faults) == 0u;
}
