// Walks this workgroup's `span` of the `len` items, which is a multiple of 16 * THREADS.
//
// The includer defines `load_item`, `load_quad`, and `visit` for an item and for a quad, each with
// the index of its first item. A thread meets its items in rising order.

void visit_span() {
    uint at = gl_WorkGroupID.x * span, end = min(at + span, len);
    for (; at + 16u * THREADS <= end; at += 16u * THREADS) {
        uint first = at / 4u + gl_LocalInvocationIndex;
        Quad loaded[4];
        [[unroll]] for (uint i = 0u; i < 4u; i++) loaded[i] = load_quad(first + i * THREADS);
        [[unroll]] for (uint i = 0u; i < 4u; i++) visit(loaded[i], 4u * (first + i * THREADS));
    }
    for (at += gl_LocalInvocationIndex; at < end; at += THREADS) visit(load_item(at), at);
}
