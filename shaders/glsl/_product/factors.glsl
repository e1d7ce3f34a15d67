// Reading the factors of a product. Each function's `is_b` and `bytes` are constants where it is called.
//
// A factor is read as 32-bit words, so no type needs a feature. What lies beyond the side of a matrix
// is read too, but reaches only sums that are not stored. What lies beyond the end of k is cut off.

#include "product.glsl"

// For each factor: the size of an element, whether one of two bytes is a bfloat16, whether k runs along
// a line, and a power of two up to 16 that divides the bytes in a line and all of its layout.
layout(constant_id = 1) const uint A_BYTES = 4;
layout(constant_id = 2) const bool A_IS_BFLOAT = false;
layout(constant_id = 3) const bool A_ALONG_K = true;
layout(constant_id = 4) const uint A_ALIGNMENT = 4;
layout(constant_id = 5) const uint B_BYTES = 4;
layout(constant_id = 6) const bool B_IS_BFLOAT = false;
layout(constant_id = 7) const bool B_ALONG_K = true;
layout(constant_id = 8) const uint B_ALIGNMENT = 4;

layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 0) readonly buffer PairsOfA { uvec2 a_pairs[]; };
layout(binding = 0) readonly buffer QuadsOfA { uvec4 a_quads[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 1) readonly buffer PairsOfB { uvec2 b_pairs[]; };
layout(binding = 1) readonly buffer QuadsOfB { uvec4 b_quads[]; };

#define BYTES(is_b) ((is_b) ? B_BYTES : A_BYTES)
#define ALONG_K(is_b) ((is_b) ? B_ALONG_K : A_ALONG_K)
#define ALIGNMENT(is_b) ((is_b) ? B_ALIGNMENT : A_ALIGNMENT)
#define STRIDE(is_b) ((is_b) ? b_layout.y : a_layout.y)
#define WORD(is_b, index) ((is_b) ? b[index] : a[index])
#define PAIR(is_b, index) ((is_b) ? b_pairs[index] : a_pairs[index])

// The bytes between neighbours along the side of a factor, and along k.
uvec2 gaps_of(bool is_b) {
    return ALONG_K(is_b) ? uvec2(STRIDE(is_b), BYTES(is_b)) : uvec2(BYTES(is_b), STRIDE(is_b));
}

uint address_of(bool is_b, uint slot, uint side, uint depth) {
    uvec3 own = is_b ? b_layout : a_layout;
    uvec2 gaps = gaps_of(is_b);
    return own.x + slot % batches * own.z + side * gaps.x + depth * gaps.y;
}

// Up to 16 bytes of a line, as they were loaded. Until they are settled, nothing waits for them.
struct Piece {
    uvec4 words;
    // The word after those, if they may start inside one.
    uint more;
};

// `bytes` is a power of two that divides the piece's place in its line.
Piece fetch(bool is_b, uint address, uint bytes) {
    uint alignment = min(ALIGNMENT(is_b), bytes), at = address / 4;
    Piece piece = Piece(uvec4(0), 0);
    if (alignment == 16) {
        piece.words = is_b ? b_quads[address / 16] : a_quads[address / 16];
    } else if (alignment == 8) {
        piece.words.xy = PAIR(is_b, address / 8);
        if (bytes > 8) piece.words.zw = PAIR(is_b, address / 8 + 1);
    } else {
        piece.words.x = WORD(is_b, at);
        if (bytes > 4) piece.words.y = WORD(is_b, at + 1);
        if (bytes > 8) piece.words.zw = uvec2(WORD(is_b, at + 2), WORD(is_b, at + 3));
        if (alignment < min(bytes, 4)) piece.more = WORD(is_b, at + max(bytes / 4, 1));
    }
    return piece;
}

// The bytes of a piece that come before its first.
uint skew_of(bool is_b, uint address, uint bytes) {
    return min(ALIGNMENT(is_b), bytes) < 4 ? address % 4 : 0;
}

uint low_bytes(int count) {
    uint half_of_bits = 4 * clamp(count, 0, 4);
    return (1u << half_of_bits << half_of_bits) - 1;
}

// Zeroes what a piece has beyond the end of k. Its first element has `left` values of k from it on.
Piece cut(bool is_b, Piece piece, uint address, uint bytes, int left) {
    if (!ALONG_K(is_b) || ALIGNMENT(is_b) >= bytes) return left > 0 ? piece : Piece(uvec4(0), 0);
    int kept = min(left, 16) * int(BYTES(is_b)) + int(skew_of(is_b, address, bytes));
    piece.words &= uvec4(low_bytes(kept), low_bytes(kept - 4), low_bytes(kept - 8), low_bytes(kept - 12));
    piece.more &= low_bytes(kept - int(max(bytes, 4)));
    return piece;
}

// A piece's bytes, from the lowest of the first word on. Only the remainder of `address` by 4 counts.
uvec4 settle(bool is_b, Piece piece, uint address, uint bytes) {
    if (min(ALIGNMENT(is_b), bytes) >= 4) return piece.words;
    uvec4 next = uvec4(piece.words.yzw, piece.more);
    if (bytes <= 8) next.y = piece.more;
    if (bytes <= 4) next.x = piece.more;
    uint shift = 8 * skew_of(is_b, address, bytes);
    return piece.words >> shift | next << 1 << 31 - shift;
}

// Four neighbours in a line, as they were loaded.
#ifdef DOUBLE
struct Four { Piece low, high; };

Four fetch_four(bool is_b, uint address) {
    return Four(fetch(is_b, address, 16), fetch(is_b, address + 16, 16));
}

Four cut_four(bool is_b, Four four, uint address, int left) {
    return Four(cut(is_b, four.low, 0, 16, left), cut(is_b, four.high, 0, 16, ALONG_K(is_b) ? left - 2 : left));
}

Quad widen(bool is_b, Four four, uint address) {
    uvec4 x = four.low.words, y = four.high.words;
    return Quad(packDouble2x32(x.xy), packDouble2x32(x.zw), packDouble2x32(y.xy), packDouble2x32(y.zw));
}

Sum element_at(bool is_b, uint address) {
    return packDouble2x32(fetch(is_b, address, 8).words.xy);
}
#else
#define Four Piece
#define fetch_four(is_b, address) fetch(is_b, address, 4 * BYTES(is_b))
#define cut_four(is_b, four, address, left) cut(is_b, four, address, 4 * BYTES(is_b), left)

Quad numbers_in(bool is_b, uvec4 words) {
#ifdef INTEGER
    return ivec4(words.xxxx << uvec4(24, 16, 8, 0)) >> 24;
#else
    if (BYTES(is_b) == 4) return uintBitsToFloat(words);
    if (is_b ? B_IS_BFLOAT : A_IS_BFLOAT) return uintBitsToFloat(words.xxyy << uvec4(16, 0, 16, 0) & 0xffff0000);
    return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
#endif
}

Quad widen(bool is_b, Four four, uint address) {
    return numbers_in(is_b, settle(is_b, four, address, 4 * BYTES(is_b)));
}

Sum element_at(bool is_b, uint address) {
    return numbers_in(is_b, settle(is_b, fetch(is_b, address, BYTES(is_b)), address, BYTES(is_b))).x;
}
#endif
