// The buffer `items`, at binding 0, by item and by quad.

layout(binding = 0) readonly buffer Items { Item items[]; };
layout(binding = 0) readonly buffer Quads { Quad quads[]; };

Item load_item(uint at) { return items[at]; }
Quad load_quad(uint at) { return quads[at]; }

// As `load_quad`, for a quad that may reach past the end.
Quad load_last_quad(uint at) {
    at *= 4u;
    return Quad(items[at], items[at + 1u], items[at + 2u], items[at + 3u]);
}
