// Maps the bits of a key to an unsigned number that rises in the wanted order, and back. Floats get
// IEEE 754's total order. The includer has the parameters `kind` and `descending`.

const uint UNSIGNED = 0u, SIGNED = 1u, FLOATING = 2u;
const Item SIGN = Item(1) << (32u * ITEM_WORDS - 1u);

// Turns round the magnitude of a negative float, which leaves a signed integer.
Item fold(Item bits) {
    Item is_negative = Item(0) - (bits >> (32u * ITEM_WORDS - 1u));
    return bits ^ (is_negative & (kind == FLOATING ? ~SIGN : Item(0)));
}

Item flipped_bits() {
    return (kind == UNSIGNED ? Item(0) : SIGN) ^ (descending != 0u ? ~Item(0) : Item(0));
}

Item encode(Item bits) { return fold(bits) ^ flipped_bits(); }
Item decode(Item key) { return fold(key ^ flipped_bits()); }
