// The layout of `state` in a sort by bytes. It starts as zero.

const uint DIGITS = 256u;
// One pass for each byte of a key, lowest first.
const uint PASSES = 4u * ITEM_WORDS;

// Word `pass` counts that pass's tickets. Then come rows with a word for each digit: eight for the
// passes, and one for each tile.

// How many of all the keys have each digit in a pass.
uint totals_row(uint pass) { return (1u + pass) * DIGITS; }
// What a tile tells later tiles. All passes share it.
uint tile_row(uint tile) { return (9u + tile) * DIGITS; }
