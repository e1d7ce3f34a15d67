// Finds the prefix of a tile: the sum of all tiles before it.
//
// Without SUBGROUPS, one dispatch leaves the totals in `state`, the host has them scanned, and a
// second dispatch reads the prefixes.
//
// With SUBGROUPS, one dispatch does it all, by looking back. Each tile posts its total and later
// its prefix. A prefix is always the totals of the REACH tiles before it plus the prefix of the
// first of those, each fetched by one thread. Since timing has no part in that rule, floats round
// the same in every run. What a tile waits for in vain it computes itself, with the includer's
// `thread_total`, to the same bits, so nothing rests on another workgroup making progress.

// This thread's share of the total of any tile.
Value thread_total(uint tile);

#if defined(LONG) && defined(FLOAT)
#define to_words unpackDouble2x32
#define from_words packDouble2x32
#elif defined(LONG)
#define to_words unpackUint2x32
#define from_words packUint2x32
#elif defined(FLOAT)
#define to_words(value) uvec2(floatBitsToUint(value), 0u)
#define from_words(words) uintBitsToFloat(words.x)
#else
#define to_words(value) uvec2(value, 0u)
#define from_words(words) words.x
#endif

#ifdef SUBGROUPS

// Less than THREADS.
const uint REACH = 127u;
const uint READY = 0x80000000u;

// `state` starts as zero. After the ticket counter, each tile has a slot for its total and one for
// its prefix. A slot has a word with the low 31 bits of each word of the value, and one more for
// their top bits.
const uint SLOT = 2u * ITEM_WORDS;

uint total_slot(uint tile) { return (tile + 1u) * 2u * SLOT; }
uint prefix_slot(uint tile) { return total_slot(tile) + SLOT; }

void post_value(uint slot, Value value) {
    uvec2 words = to_words(value);
    [[unroll]] for (uint i = 0u; i < ITEM_WORDS; i++) post(slot + i, words[i] | READY);
    post(slot + ITEM_WORDS, words.x >> 31 | words.y >> 31 << 1 | READY);
}

bool peek_value(uint slot, out Value value) {
    uvec2 words = uvec2(READY);
    [[unroll]] for (uint i = 0u; i < ITEM_WORDS; i++) words[i] = peek(slot + i);
    uint tops = peek(slot + ITEM_WORDS);
    bool is_ready = (words.x & words.y & tops) >= READY;
    words = words & ~READY | uvec2(tops, tops >> 1) << 31;
    value = from_words(words);
    return is_ready;
}

// Tells later tiles. Gives whether this dispatch has more to do for the tile.
bool share_total(uint tile, Value total) {
    if (THREAD == 0u) post_value(total_slot(tile), total);
    return true;
}

Value find_prefix(uint tile) {
    uint polls = patience;
    // The tile whose prefix is being found: `tile`, or one that it leans on and that is late.
    uint at = tile;
    bool has_prefix = false;
    Value prefix = Value(0);
    while (true) {
        // One thread fetches the prefix, and those before it the totals, latest first.
        bool is_last = THREAD == REACH;
        uint back = min(THREAD + 1u, REACH);
        uint slot = is_last ? prefix_slot(at - back) : total_slot(at - back);
        bool is_ready = THREAD > REACH || back > at || (is_last && has_prefix);
        Value value = is_last ? prefix : Value(0);
        bool may_ask = true;
        while (!is_ready && may_ask) {
            is_ready = peek_value(slot, value);
            may_ask = polls > 0u;
            polls -= uint(may_ask);
        }

        uint late = group_max(is_ready ? 0u : THREAD + 1u);
        if (late == REACH + 1u) {
            at -= REACH;
            continue;
        }
        while (late != 0u) {
            Value total = group_sum(thread_total(at - late));
            if (THREAD + 1u == late) {
                value = total;
                is_ready = true;
            }
            late = group_max(is_ready ? 0u : THREAD + 1u);
        }

        prefix = group_sum(value);
        if (at == tile) break;
        at += REACH;
        has_prefix = true;
    }
    if (THREAD == 0u) post_value(prefix_slot(tile), prefix);
    return prefix;
}

#else

bool share_total(uint tile, Value total) {
    if (counting != 0u && THREAD < ITEM_WORDS) {
        state[tile * ITEM_WORDS + THREAD] = to_words(total)[THREAD];
    }
    return counting == 0u;
}

Value find_prefix(uint tile) {
    uvec2 words = uvec2(state[tile * ITEM_WORDS], state[(tile + 1u) * ITEM_WORDS - 1u]);
    return from_words(words);
}

#endif
