// Finds how many keys with each digit the earlier tiles hold.
//
// A tile's word for a digit has a count in its low 30 bits, and above them what it counts: the
// tile's OWN keys, or the RUNNING total up to its end. Those two bits go on rising by 2 a pass, so
// what the last pass left reads as UNKNOWN and nothing needs clearing. A tile that stays unknown is
// counted again from its keys, so nothing rests on another workgroup making progress.

const uint UNKNOWN = 0u, OWN = 1u, RUNNING = 2u;
const uint COUNT_MASK = (1u << 30) - 1u;

// How many tiles a thread asks after at once, since an answer takes as long as many tiles do.
const uint WINDOW = 4u;

// For each digit, how far its keys move from the room to the output. Until then, a late tile's counts.
shared uint shifts[DIGITS];

void post_count(uint tile, uint what, uint count) {
    post(tile_row(tile) + THREAD, what + 2u * pass << 30 | count);
}

// The count for the digit THREAD.
uint look_back(uint tile) {
    // The tiles that `sum` still lacks are those before `left`.
    uint left = THREAD < DIGITS ? tile : 0u, sum = 0u, polls = patience;
    while (true) {
        bool may_ask = true;
        while (left > 0u && may_ask) {
            // What is read from before the first tile's row is not used.
            uint words[WINDOW], at = tile_row(left - 1u) + THREAD;
            [[unroll]] for (uint i = 0u; i < WINDOW; i++) words[i] = peek(at - i * DIGITS);
            bool is_known = true;
            [[unroll]] for (uint i = 0u; i < WINDOW; i++) {
                uint word = words[i] - (2u * pass << 30);
                is_known = is_known && left > 0u && word >> 30 != UNKNOWN;
                sum += is_known ? word & COUNT_MASK : 0u;
                left = !is_known ? left : word >> 30 == RUNNING ? 0u : left - 1u;
            }
            may_ask = is_known || polls > 0u;
            polls -= uint(!is_known && may_ask);
        }

        uint late = group_max(left);
        if (late == 0u) break;
        if (THREAD < DIGITS) shifts[THREAD] = 0u;
        barrier();
        [[dont_unroll]] for (uint i = THREAD; i < TILE; i += THREADS) {
            atomicAdd(shifts[digit_of(encode(keys[(late - 1u) * TILE + i]))], 1u);
        }
        barrier();
        if (left == late) {
            sum += shifts[THREAD];
            left--;
        }
    }
    return sum;
}
