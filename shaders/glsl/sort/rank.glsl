// Sorts a tile by one digit into `room`: the keys themselves, or with PAIRS their tags. A tag has
// the digit in its high half, and the key's place in the tile in its low half.
//
// Each team has a run of the tile, and a counter for each digit that says where its next such key
// goes. Lanes with one digit must draw from that counter in order. Ballots ensure it. A plain atomic
// is much cheaper, and some devices serve those in the order of the lanes, but none promises to. So
// that is a guess: the tile is checked, and ranked again if it is out of order.

const uint NO_GUESS = 0u, LOWEST_LANE_FIRST = 1u, HIGHEST_LANE_FIRST = 2u;

// Small teams are too many to have a word each for every digit, so two share one, a half each.
const uint SHARERS = FEWEST_LANES < 32u ? 2u : 1u;

// Teams of 4 are too many even for that, so two have one SEAT at the counters, and draw in turn.
#ifdef WIDE
#define SEATS TEAMS
#define SEAT TEAM
#define for_each_turn
#define is_own_turn true
#else
#define LAST_TURN uint(LANES < FEWEST_LANES)
#define SEATS (TEAMS >> LAST_TURN)
#define SEAT (TEAM >> LAST_TURN)
#define for_each_turn for (uint turn = 0u; turn <= LAST_TURN; turn++)
#define is_own_turn ((TEAM & LAST_TURN) == turn)
#endif

#define ROWS (SEATS / SHARERS)
#define COUNTER(digit) counters[SEAT / SHARERS * DIGITS + (digit)]

shared uint counters[THREADS / FEWEST_LANES / SHARERS * DIGITS];
shared Item room[TILE];

// This team's part of a counter's word, and the word that has `count` there.
uint own_part(uint word) { return SHARERS == 1u ? word : word >> SEAT % 2u * 16u & 0xffffu; }
uint as_part(uint count) { return count << SEAT % SHARERS * 16u; }

// The place in the tile of this thread's first key. Its others follow LANES apart.
uint first_place() {
    return TEAM * ITEMS * LANES + (guess == HIGHEST_LANE_FIRST ? LANES - 1u - LANE : LANE);
}

// Whether a sample of this team's keys shows so many equal digits that atomics would queue.
bool are_lumpy(Item own[ITEMS]) {
    uint digit = digit_of(own[0]);
    return subgroupBallotBitCount(subgroupBallot(digit == subgroupBroadcastFirst(digit))) > LANES / 4u;
}

void clear_counters() {
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) counters[row * DIGITS + THREAD] = 0u;
    }
    barrier();
}

// How many of the tile's keys have the digit THREAD.
uint count_digits(Item own[ITEMS]) {
    [[unroll]] for (uint i = 0u; i < ITEMS; i++) atomicAdd(COUNTER(digit_of(own[i])), as_part(1u));
    barrier();
    uint sum = 0u;
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) sum += counters[row * DIGITS + THREAD];
    }
    return SHARERS == 1u ? sum : (sum & 0xffffu) + (sum >> 16);
}

// Turns the counts of the digit THREAD into ranks, which begin at `start`.
void start_counters(uint start) {
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) {
            uint word = counters[row * DIGITS + THREAD], middle = start + (word & 0xffffu);
            counters[row * DIGITS + THREAD] = SHARERS == 1u ? start : start | middle << 16;
            start = SHARERS == 1u ? start + word : middle + (word >> 16);
        }
    }
    barrier();
}

// Undoes the ranking, after which each seat's counter stands where the next seat's began.
void rewind_counters(uint start) {
    if (THREAD < DIGITS) {
        for (uint row = 0u; row < ROWS; row++) {
            uint word = counters[row * DIGITS + THREAD];
            counters[row * DIGITS + THREAD] = SHARERS == 1u ? start : start | word << 16;
            start = SHARERS == 1u ? word : word >> 16;
        }
    }
    barrier();
}

uint guess_rank(Item key) { return own_part(atomicAdd(COUNTER(digit_of(key)), as_part(1u))); }

uint count_lanes(uvec2 lanes) { return bitCount(lanes.x) + (LANES > 32u ? bitCount(lanes.y) : 0); }

uint exact_rank(Item key) {
    uint digit = digit_of(key);
    uvec2 peers = subgroupBallot(true).xy;
    [[unroll]] for (uint bit = 1u; bit < DIGITS; bit *= 2u) {
        bool is_set = (digit & bit) != 0u;
        peers &= subgroupBallot(is_set).xy ^ (is_set ? 0u : ~0u);
    }
    uint leader = LANES > 32u && peers.y != 0u ? 32 + findMSB(peers.y) : findMSB(peers.x);
    uint word = 0u;
    if (LANE == leader) word = atomicAdd(COUNTER(digit), as_part(count_lanes(peers)));
    // The next key may have another leader.
    subgroupMemoryBarrierShared();
    word = subgroupShuffle(word, leader);
    uvec4 earlier = guess == HIGHEST_LANE_FIRST ? gl_SubgroupGtMask : gl_SubgroupLtMask;
    return own_part(word) + count_lanes(peers & earlier.xy);
}

void stage(Item key, uint i, uint rank) {
#ifdef PAIRS
    room[rank] = digit_of(key) << 16 | first_place() + i * LANES;
#else
    room[rank] = key;
#endif
}

// The loads or the atomics that a thread has under way at once.
const uint BATCH = ITEMS < 8u ? ITEMS : 8u;

// It loads the keys again, a few at a time and an iteration ahead, since a copy of this code for each key
// that a thread holds takes a driver seconds to compile.
void stage_exactly(uint own_first) {
    const uint FEW = 2u;
    Item next[FEW];
    [[unroll]] for (uint i = 0u; i < FEW; i++) next[i] = keys[own_first + i * LANES];
    [[dont_unroll]] for (uint first = 0u; first < ITEMS; first += FEW) {
        [[unroll]] for (uint i = 0u; i < FEW; i++) {
            uint at = own_first + (first + i) * LANES;
            Item key = at < len ? encode(next[i]) : ~Item(0);
            next[i] = keys[at + FEW * LANES];
            if (ITEMS % FEW == 0u || first + i < ITEMS) stage(key, first + i, exact_rank(key));
        }
    }
}

// Several atomics are under way before the first answer is needed.
void stage_by_guessing(Item own[ITEMS]) {
    [[unroll]] for (uint first = 0u; first < ITEMS; first += BATCH) {
        uint ranks[BATCH], count = min(BATCH, ITEMS - first);
        [[unroll]] for (uint i = 0u; i < count; i++) ranks[i] = guess_rank(own[first + i]);
        [[unroll]] for (uint i = 0u; i < count; i++) stage(own[first + i], first + i, ranks[i]);
    }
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
    uint first = min(gl_LocalInvocationIndex * RUN, TILE - 1u - RUN);
    Item previous = room[first] << later_bits;
    bool is_wrong = false;
    [[unroll]] for (uint i = 1u; i <= RUN; i++) {
        Item next = room[first + i] << later_bits;
        is_wrong = is_wrong || next < previous;
        previous = next;
    }
    return group_max(uint(is_wrong)) == 0u;
}
