#version 450
// Each way in which a shader pads its data. The kernel copies the last number of each to `found`.

layout(local_size_x = 1) in;

struct Inner { vec3 direction; };
struct Item { float weight; Inner inner; mat3 turn; uint _pad4; ivec2 cells[2]; };

layout(binding = 0) readonly buffer Items { Item items[]; };
layout(binding = 1) readonly buffer Points { vec3 points[]; };
layout(binding = 2) readonly buffer Fixed { float four[4]; };
layout(binding = 3) readonly buffer Pair { uint first; vec2 second; } pair;
layout(binding = 4) readonly buffer List { uint count; uint values[]; } list;
layout(binding = 5) readonly buffer Mixed { uint count; float values[]; } mixed;
layout(binding = 6) writeonly buffer Found { float found[]; };
layout(binding = 7) buffer Unused { float unused[]; };

layout(binding = 8, std140) uniform Table {
    float spaced[3];
    Inner whole;
    layout(row_major) mat2x3 rows;
    float spare;
};
layout(push_constant) uniform Push { mat3 columns; };

void main() {
    found[0] = items[1].inner.direction.z;
    found[1] = items[1].turn[2].z;
    found[2] = float(items[1].cells[1].y);
    found[3] = points[1].z;
    found[4] = four[3];
    found[5] = pair.second.y;
    found[6] = float(list.values[list.count - 1u]);
    found[7] = mixed.values[mixed.count - 1u];
    found[8] = spaced[2];
    found[9] = whole.direction.z;
    found[10] = rows[1].z;
    found[11] = columns[2].z;
}
